"""Training pairs: a supported answer, and the same with one fact changed."""
