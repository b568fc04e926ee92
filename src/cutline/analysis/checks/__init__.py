"""Requirements, and a saved cut's promises, held against the rows."""
