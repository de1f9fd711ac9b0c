"""Every feedback method, old and new, on the same queries."""
