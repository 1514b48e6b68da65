"""Spark and SQL read text by the grammar that reads a frame."""

from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import oracle

import fitgate.expectations as fxe
from fitgate_expectations.engines.sql.profile import SqlProfile
from tests.engines.helpers import frame_batch, sql_batch, validate
from tests.samples import fix, found

pytestmark = pytest.mark.xdist_group("engines")

ROWS = 300


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    prices = [f"${price:.2f}" for price in rng.normal(50, 5, ROWS)]
    prices[7] = "ERROR"
    days = pd.to_datetime(19_800 + rng.integers(0, 300, ROWS), unit="D")
    return pa.table(
        {
            "key": range(ROWS),
            "price": prices,
            "day": days.strftime("%d/%m/%Y").tolist(),
            "pdays": np.where(np.arange(ROWS) % 10, rng.integers(1, 30, ROWS), 999),
            "colour": rng.permutation(["red", "blue", "NA", "None"] * 75),
            "region": rng.choice(["EU", "NA", "AS"], ROWS),
            "ticked": rng.choice([1, None], ROWS).tolist(),
            "y": ["Cat ", *rng.permutation(["cat"] * 199 + ["dog"] * 100)],
        }
    )


def test_a_database_finds_the_gaps_and_strays_that_pandas_does(database, table):
    for batch in (sql_batch(database, table), frame_batch(table.to_pandas())):
        suite = [
            fxe.ExpectMissingnessToBeBelow(gaps=["pdays=999"]),
            fxe.ExpectCellsToBeReadable(),
            fxe.ExpectClassImbalanceToBeBelow(column="y"),
        ]
        gaps, strays, classes = (result.result["details"] for result in validate(batch, suite))
        assert gaps["shares"] == {"price": 1 / ROWS, "pdays": 0.1, "colour": 0.25}
        assert strays["cells"] == {"price": 1} and "'ERROR'" in strays["findings"][0]["quote"]
        assert classes["class_counts"] == {"cat": 200, "dog": 100}


@pytest.mark.filterwarnings("ignore::fitgate.NewDataWarning")
def test_spark_repairs_and_transforms_as_pandas_does(cluster, table):
    def collected(frame):
        return frame.toPandas().sort_values("key", ignore_index=True)

    options = {"ids": ["key"], "gaps": ["pdays=999"], "impute": "mean", "select": False}
    frame = cluster.createDataFrame(table)
    ours, theirs = fix(frame, "y", **options), fix(table, "y", **options)
    assert found(ours.after, "unreadable", "critical")[0].value == 1
    for data in (ours.data, theirs.transform(frame)):
        pd.testing.assert_frame_equal(collected(data), theirs.data, check_dtype=False)
    wrong = table.slice(0, 1).set_column(2, "day", [["07/23/2024"]])
    with pytest.raises(Exception, match="'day' should hold dates in %d/%m/%Y"):
        theirs.transform(cluster.createDataFrame(wrong, frame.schema)).collect()


def test_compute_that_refuses_to_persist_gives_the_same_correlations(cluster, monkeypatch):
    """Serverless Databricks is stood in for by a `persist` that raises as it does."""
    from pyspark.errors import AnalysisException

    def refuse(*_):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] PERSIST TABLE is not supported")

    pairs = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), columns=["a", "b"])
    frame = cluster.createDataFrame(pairs)
    monkeypatch.setattr(type(frame), "persist", refuse)
    (result,) = validate(frame_batch(frame), [fxe.ExpectCorrelationToBeBelow()])
    assert result.result["observed_value"] == pytest.approx(abs(pairs.corr("spearman").iloc[0, 1]))


def test_oracle_is_asked_for_its_own_names_and_for_text_of_a_length():
    """No server: the driver is a stand-in that, like Snowflake's, has `AGE` for the key `age`."""
    statements = []

    class Result(list):
        dialect, cursor = oracle.dialect(), SimpleNamespace(description=[("AGE", None)])

        def keys(self):
            return ["age"]

    @contextmanager
    def execute(query):
        statements.append(str(query.compile(dialect=Result.dialect)))
        yield Result([(1, 0, 0, 0)] if "CASE" in statements[-1] else [(100,)])

    @contextmanager
    def connect():
        yield SimpleNamespace(execute=execute)

    assert SqlProfile(sa.table("people"), connect).gap_counts(["age"]) == {"age": 1}
    assert 'CAST("AGE" AS VARCHAR2(4000 CHAR))' in statements[1] and '"age"' not in statements[1]
