"""HTTP to one server: proxies, TLS, pooled connections, and failures in plain words."""
