"""A table's statistics, on pandas, Spark and SQL."""
