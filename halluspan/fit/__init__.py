"""Measuring a model on a user's own labels, and fitting it to them, with the base install alone."""
