"""The table that the trees read: one row per word."""
