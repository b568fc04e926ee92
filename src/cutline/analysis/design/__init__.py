"""Which rows to label: a guess at the truth, strata from it, and the draw."""
