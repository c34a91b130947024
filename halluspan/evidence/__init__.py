"""Finding and choosing the text that an answer is checked against."""
