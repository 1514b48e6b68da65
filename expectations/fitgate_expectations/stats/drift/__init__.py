"""Whether a column, or its relation to the others, differs between two tables."""
