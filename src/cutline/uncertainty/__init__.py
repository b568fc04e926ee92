"""Intervals, guarantees and paired tests."""
