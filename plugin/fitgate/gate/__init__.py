"""Opens a table, and runs the checks on it."""
