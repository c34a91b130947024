"""Tuning and fitting the boosted trees."""
