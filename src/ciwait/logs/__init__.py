"""Container logs: reading, following, searching, and choosing the lines that tell most."""
