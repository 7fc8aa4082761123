"""One object of any kind, together with its pods. What differs by kind is asked of `kinds`."""
