"""Where the gaps are, and whether they fall at random."""
