"""Tuning the backbone for the support judge."""
