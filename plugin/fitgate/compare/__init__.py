"""The `compare` experiments, which show how each remedy does on the user's own table."""
