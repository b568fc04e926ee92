"""Each metric, written once."""
