"""The only code that knows what a secret looks like. Every output goes through it."""
