"""What a column is: its kind, and how its cells become floats and back."""
