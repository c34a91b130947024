"""Which arithmetic an answer's number should come from, and whether it does."""
