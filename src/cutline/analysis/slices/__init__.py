"""What evaluate and compare share of slices: their gaps, order, tables and charts."""
