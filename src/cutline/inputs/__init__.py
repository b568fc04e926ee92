"""Any array-like to checked NumPy arrays, and labels to integer codes."""
