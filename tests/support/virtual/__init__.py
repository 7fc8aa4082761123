"""A cluster in memory on a virtual clock. tests/engine/conftest.py has its fixtures."""
