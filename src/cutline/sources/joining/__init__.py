"""Bringing the same rows of several tables together."""
