"""How the objects of a release fit together. `check.py` is the way in."""
