"""One wait against the objects that it matches."""
