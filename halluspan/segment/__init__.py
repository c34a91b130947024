"""Segmenters: an answer to its blocks and claims."""
