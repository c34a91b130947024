"""The model folder, its trees, and decoding."""
