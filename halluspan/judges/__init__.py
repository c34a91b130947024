"""Judges: a Doc to a probability for each word, and a score."""
