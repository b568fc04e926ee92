"""evaluate, choose and compare, and their results."""
