"""The servers that tests start on loopback."""
