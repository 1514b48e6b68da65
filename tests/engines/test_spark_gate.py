"""`check` on Spark DataFrames that are larger than the reference sample."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fitgate
import fitgate.expectations as fxe
from fitgate import FitgateError
from fitgate_expectations.stats.collinearity.vif import inflate
from tests.engines.helpers import SAMPLE_SETTING, frame_batch, jobs_run, validate

pytestmark = pytest.mark.xdist_group("engines")


def profile_of(spark, table):
    from fitgate_expectations.engines.spark.profile import SparkProfile
    from fitgate_expectations.engines.spark.rows import Rows

    return SparkProfile(Rows.of(spark.createDataFrame(pa.table(table))).keyed(0), None, 0)


def test_the_number_of_jobs_does_not_grow_with_the_columns(cluster):
    def jobs(width):
        rng = np.random.default_rng(0)
        table = {"y": rng.integers(0, 2, 600)}
        for at in range(width):
            table[f"number {at}"] = rng.normal(size=600)
            table[f"level {at}"] = rng.choice(["a", "b", None], 600)
            table[f"name {at}"] = [f"{at}-{row}" for row in range(600)]
        frame = cluster.createDataFrame(pa.table(table))
        with jobs_run(cluster) as count:
            report = fitgate.check(frame, "y", track=False)
            assert [n for n in report.not_assessed if n.cause == "error"] == []
            return count()

    assert 0 < jobs(20) <= jobs(2)


@pytest.mark.parametrize("method", ["spearman", "pearson"])
def test_correlations_use_every_row_that_a_pair_shares(cluster, monkeypatch, method):
    monkeypatch.setattr("fitgate_expectations.engines.spark.spearman._BUCKET_CELLS", 300)
    monkeypatch.setattr("fitgate_expectations.engines.spark.spearman._MOST_COUNTS", 10_000)
    rng = np.random.default_rng(1)
    base, late = rng.normal(size=2_000), np.arange(2_000) >= 1_900
    table = pd.DataFrame(
        {
            "smooth": base,
            "gappy": np.where(base > 1, np.nan, np.exp(base + rng.normal(size=2_000))),
            "mostly zero": np.where(base > 0.9, rng.integers(1, 9, 2_000), 0),
            "tied": np.where(rng.random(2_000) < 0.2, np.nan, np.round(base * 2)),
            "shifted": rng.normal(size=2_000) + 1e6 * late,
            "late": np.where(late, rng.normal(size=2_000), np.nan),
        }
    )
    found = profile_of(cluster, table).correlations(list(table), method)
    observed = table.notna().to_numpy(int)
    assert found.matrix == pytest.approx(table.corr(method).to_numpy(), abs=1e-9)
    assert (found.shared == observed.T @ observed).all()


def test_a_dependence_is_exact_only_if_every_row_bears_it_out(cluster):
    rng = np.random.default_rng(2)
    table = pd.DataFrame(rng.normal(size=(3_000, 4)), columns=list("abcd"))
    table["exact"], table["nearly"] = table["a"] + table["b"], table["c"] - table["d"]
    table.loc[1_234, "nearly"] += 5
    table.loc[:5, "a"] = np.nan
    (result,) = validate(
        frame_batch(cluster.createDataFrame(pa.table(table))),
        [fxe.ExpectVarianceInflationToBeBelow()],
    )
    vifs = result.result["details"]["vif"]
    assert {name for name, vif in vifs.items() if vif == np.inf} == {"a", "b", "exact"}
    complete = table[["b", "c", "d", "nearly"]]
    assert vifs["nearly"] == pytest.approx(np.linalg.inv(complete.corr())[3, 3], rel=0.01)


def test_vif_takes_as_many_jobs_however_slow_em_is(cluster):
    rng, counts = np.random.default_rng(4), []
    whole = pd.DataFrame(rng.normal(size=(3_000, 1)) + 0.5 * rng.normal(size=(3_000, 4)))
    for share in (0.02, 0.4):
        table = whole.mask(rng.random(whole.shape) < share).set_axis(list("abcd"), axis=1)
        profile = profile_of(cluster, table)
        with jobs_run(cluster) as count:
            vifs = inflate(profile.moments(list(table))).vifs
            counts.append(count())
        assert vifs == pytest.approx(fitgate.vif(table), rel=0.01)
    assert counts[0] == counts[1]


def test_vif_is_misled_by_neither_a_wild_value_nor_a_column_that_the_sample_lacks(cluster):
    rng = np.random.default_rng(5)
    table = pd.DataFrame(rng.normal(size=(6_000, 4)), columns=list("abcd"))
    table["a"] += table["b"]
    table["sparse"] = (table["c"] + table["d"] + 0.3 * rng.normal(size=6_000))[:60]
    table.loc[1_234, ["a", "b"]] = np.nan, 9_999
    vifs = inflate(profile_of(cluster, table).moments(list(table))).vifs
    assert vifs == pytest.approx(np.linalg.inv(table.dropna().corr()).diagonal(), rel=0.35)


def test_spearman_runs_where_the_number_of_partitions_is_automatic(cluster, monkeypatch):
    """A mock of Databricks, whose value for the setting plain Spark refuses."""
    conf, setting = type(cluster.conf), "spark.sql.shuffle.partitions"
    get = conf.get
    monkeypatch.setattr(
        conf, "get", lambda self, key, *rest: "auto" if key == setting else get(self, key, *rest)
    )
    table = pd.DataFrame(np.random.default_rng(6).normal(size=(600, 2)), columns=["a", "b"])
    found = profile_of(cluster, table).correlations(["a", "b"], "spearman")
    assert found.matrix == pytest.approx(table.corr("spearman").to_numpy())


def test_kinds_are_those_of_the_table_and_not_of_its_sample(cluster):
    rng, rows = np.random.default_rng(3), np.arange(3_000)
    once = rows == 777
    table = {
        "rarely set": once.astype(int),
        "rarely seven": np.where(once, 7, rows % 2),
        "rarely other": np.where(once, "other", "usual"),
        "rarely seen": pa.array(np.full(3_000, "x"), mask=~once),
        "constant": np.full(3_000, 2.5),
        "zip": [f"z{row % 900}" for row in rows],
        "name": [f"n{row}" for row in rows],
        "shop_id": rows % 1_500,
        "order_id": rng.permutation(3_000) * 1_000,
        "index": rows * 2,
        "counter": rows + 1,
        "size": rng.permutation(3_000) + 500,
        "day": [date(2020, 1, 1) + timedelta(int(row)) for row in rows],
    }
    expected = fitgate.check(pa.table(table), track=False).kinds
    assert len(set(expected.values())) == 6
    found = profile_of(cluster, table).columns(list(table))
    assert {column.name: column.kind for column in found} == expected


def test_bad_input_is_refused_with_the_next_step(cluster):
    cells = ["oops" if row == 77 else str(row % 50) for row in range(3_000)]
    frame = cluster.createDataFrame(pa.table({"a": cells, "b": np.arange(3_000.0) ** 0.5}))
    worst = fitgate.check(frame, kinds={"a": "number"}, track=False).findings[0]
    assert (worst.check, worst.severity) == ("unreadable", "critical") and "'oops'" in worst.quote
    with pytest.raises(FitgateError, match="no rows"):
        fitgate.check(frame.limit(0), track=False)
    with pytest.raises(FitgateError, match="More than one column is named 'b'"):
        fitgate.check(frame.toDF("b", "b"), track=False)
    cluster.conf.set(SAMPLE_SETTING, "many")
    with pytest.raises(FitgateError, match="Use a whole number"):
        fitgate.check(frame, track=False)
