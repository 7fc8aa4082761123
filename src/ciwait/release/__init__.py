"""What was deployed, as an explicit set of objects. `members.py` is the interface."""
