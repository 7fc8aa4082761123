"""Seeded deploys on the virtual clock: what is shipped, how it is gated, and what goes wrong."""
