"""The keys of a wait: the table of them, and how each is read and where it applies."""
