"""`python -m benchmarks.spark_spearman [ROWS]`: Spearman's rho on Spark, beside MLlib's."""

import sys

import numpy as np
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.stat import Correlation
from pyspark.sql import DataFrame

from benchmarks.markdown import verdict
from benchmarks.spark_tables import correlated_table, session
from benchmarks.timing import watched
from fitgate.core.settings import Settings
from fitgate.gate.opening import open_table


def ours(table: DataFrame) -> np.ndarray:
    """From the DataFrame on, so counting the rows and drawing the sample are included."""
    profile = open_table(table, Settings()).profile
    return profile.correlations(profile.names, "spearman").matrix


def mllib(table: DataFrame) -> np.ndarray:
    vectors = VectorAssembler(inputCols=table.columns, outputCol="all").transform(table)
    return Correlation.corr(vectors.select("all"), "all", "spearman").head()[0].toArray()


def main(rows: int) -> None:
    with session("local[*]", {"spark.driver.memory": "8g"}) as (spark, folder):
        warm_up = correlated_table(spark, folder / "small", 100_000, 30)
        ours(warm_up), mllib(warm_up)
        table = correlated_table(spark, folder / "table", rows, 30)
        first, second = watched(lambda: ours(table)), watched(lambda: mllib(table))
    ratio = second.seconds / first.seconds
    print(f"{rows:,} x 30: fitgate {first.seconds:.1f} s, MLlib {second.seconds:.1f} s")
    print(f"Faster by {ratio:.1f}x (2x {verdict(ratio >= 2)})")
    print(f"Largest difference: {np.abs(first.answer - second.answer).max():.1e}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2_000_000)
