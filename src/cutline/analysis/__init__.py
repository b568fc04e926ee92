"""evaluate, choose, compare and sample, and their results."""
