"""`check`, `fix` and `transform` on Spark DataFrames. Imported only when one is passed."""
