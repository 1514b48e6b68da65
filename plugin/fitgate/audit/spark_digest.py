"""A fingerprint of a Spark DataFrame."""

import hashlib

from pyspark.sql import DataFrame

from fitgate_expectations.engines.spark.rows import Rows


def spark_digest(frame: DataFrame) -> str:
    """A hex digest of the names, the types and every row, whatever their order or partitioning."""
    rows = Rows.of(frame)
    sums = (f"sum(CAST({rows.hash(seed)} AS DECIMAL(38)))" for seed in range(2))
    (totals,) = rows.frame.selectExpr("count(*)", *sums).collect()
    return hashlib.sha256(repr((frame.dtypes, [str(t) for t in totals])).encode()).hexdigest()
