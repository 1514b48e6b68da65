"""The steps of a repair, one a file. `catalog` puts them in order."""
