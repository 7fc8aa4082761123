"""When a wait ends: patience with faults, and deadlines."""
