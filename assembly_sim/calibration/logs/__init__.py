"""Read exports into a history, and condition readings into series."""
