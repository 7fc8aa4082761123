"""Ready is the app's own word. Worse than before is red, odd is a warning, as before is silent."""
