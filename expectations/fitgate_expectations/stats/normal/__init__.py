"""Normal scores, and the multivariate normal model of a table with gaps."""
