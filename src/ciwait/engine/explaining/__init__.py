"""Reads what a fault's warning, a diagnosis and the evidence need."""
