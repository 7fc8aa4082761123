"""The lines of a log that tell why its container failed."""
