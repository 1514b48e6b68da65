"""The profile of a Spark DataFrame. Executors summarise, and only summaries reach the driver."""
