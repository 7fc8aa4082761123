"""All that is special about each built-in kind, in a file of its own. `table.py` lists them."""
