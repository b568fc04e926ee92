"""Rows that are drawn for labelling, and their way back as a stratified sample."""
