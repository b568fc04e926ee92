"""Text, plots and pages, from plain tables and arrays."""
