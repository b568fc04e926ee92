"""The rows that a model gets most wrong, or that a candidate broke and fixed."""
