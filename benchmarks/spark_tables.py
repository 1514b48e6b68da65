"""A Spark session on loopback, and seeded tables that its executors write as Parquet."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark.sql import DataFrame, SparkSession

_ROWS_PER_FILE = 500_000


@contextmanager
def session(master: str, settings: dict[str, str]) -> Iterator[tuple[SparkSession, Path]]:
    """A session, and a temporary folder for its tables."""
    with TemporaryDirectory(prefix="fitgate-") as folder:
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        quiet = {
            "spark.driver.host": "127.0.0.1",
            "spark.local.dir": folder,
            "spark.log.level": "ERROR",
            "spark.sql.warehouse.dir": folder,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        with (
            SparkSession.builder.master(master).config(map=quiet | settings).getOrCreate() as spark
        ):
            yield spark, Path(folder)


def correlated_table(
    spark: SparkSession, path: Path, rows: int, columns: int, *, messy: bool = False
) -> DataFrame:
    """Floats driven by a few factors; every third column is skewed, and some pairs pass 0.7.

    If `messy`, every number has 5% gaps, and a category `kind` and a target `label` are added.
    """
    count = max(2, columns // 5)
    factors = [f"randn({seed * 1_000}) AS f{seed}" for seed in range(count)]
    cells = []
    for at in range(columns):
        loading, seed = 0.3 + 0.65 * at / columns, (count + at) * 1_000
        value = f"{loading}D * f{at % count} + {(1 - loading**2) ** 0.5}D * randn({seed})"
        value = f"exp(({value}) / 2)" if at % 3 == 2 else value
        value = f"IF(rand({-seed}) < 0.05, NULL, {value})" if messy else value
        cells.append(f"{value} AS x{at}")
    if messy:
        cells += ["concat('kind ', id % 7) AS kind", "f0 + randn(-1) > 1.5 AS label"]
    numbers = spark.range(rows, numPartitions=max(2, rows // _ROWS_PER_FILE))
    numbers.selectExpr("id", *factors).selectExpr(*cells).write.parquet(str(path))
    return spark.read.parquet(str(path))
