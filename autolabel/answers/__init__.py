"""Whole training answers, right and wrong, from model-written templates and generated listings."""
