"""Asking apps: a GET from the runner or through the API server, and a search of a log."""
