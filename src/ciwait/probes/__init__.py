"""Asking an app: a GET from this machine, through the API server's proxy or by a port-forward."""
