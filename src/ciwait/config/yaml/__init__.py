"""From bytes to documents that know their lines."""
