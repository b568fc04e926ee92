"""Searching the other columns for slices where a model does worse than elsewhere."""
