"""What the columns say about the target."""
