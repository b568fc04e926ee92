"""Rows that do not fit in memory, kept in temporary files."""
