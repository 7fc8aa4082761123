"""Lists and watches, kept going through trouble on threads of their own."""
