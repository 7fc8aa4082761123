"""One file for each sort of wait. `goal.py` has what they share."""
