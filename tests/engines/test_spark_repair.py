"""`fix` on Spark DataFrames, and stored repairs applied to them."""

from collections import Counter
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fitgate
from fitgate import FitgateError
from tests.engines.helpers import close_to, jobs_run, leaves, sorted_rows

pytestmark = pytest.mark.xdist_group("engines")

ROWS, GAPPY = 900, "b.`x` y"


@pytest.fixture(scope="module")
def truth():
    rng = np.random.default_rng(0)
    a, c, noise = rng.normal(size=(3, ROWS))
    return pd.DataFrame(
        {
            "id": np.arange(ROWS),
            "a": a,
            "twin": np.exp(a) + rng.normal(size=ROWS) / 10,
            GAPPY: 10 + a + c + noise,
            "c": c,
            "shop": rng.choice(["north", "south"], ROWS),
            "y": rng.choice(["no", "yes", "maybe"], ROWS, p=[0.7, 0.2, 0.1]),
        }
    )


@pytest.fixture(scope="module")
def faulty(truth):
    row = truth["id"]
    gaps = {GAPPY: row % 12 == 0, "c": row == 401, "shop": row % 50 == 1, "y": row % 100 == 2}
    return truth.assign(**{name: truth[name].mask(where) for name, where in gaps.items()})


def on_spark(spark, frame):
    return spark.createDataFrame(pa.Table.from_pandas(frame, preserve_index=False))


def by_id(frame):
    return frame.toArrow().to_pandas().sort_values("id", ignore_index=True)


def test_a_recorded_repair_with_means_is_the_one_made_on_pandas(cluster, store, faulty):
    options = {"ids": ["id"], "impute": "mean", "rebalance": "weights", "indicators": True}
    frame = on_spark(cluster, faulty)
    result = fitgate.fix(frame, "y", **options)
    expected = fitgate.fix(faulty, "y", track=False, **options)

    assert result.passed and not result.before.passed and result.recording_error is None
    pd.testing.assert_frame_equal(by_id(result.data), expected.data.reset_index(drop=True))
    assert result.class_weights == expected.class_weights
    reasons = [decision.reason for decision in result.decisions]
    (note,) = set(reasons).difference(decision.reason for decision in expected.decisions)
    assert "of 891 rows (seed 0)" in note and len(reasons) == len(expected.decisions) + 1

    assert store.get_run(result.run_id).info.status == "FINISHED"
    replayed = by_id(fitgate.load(result.run_id).transform(frame))
    pd.testing.assert_frame_equal(replayed, expected.transform(faulty))


def test_a_bayesian_repair_does_not_depend_on_partitioning(cluster, truth, faulty):
    frame = on_spark(cluster, faulty)
    result, again = (
        fitgate.fix(table, "y", ids=["id"], rebalance="over", ratio=0.5, track=False)
        for table in (frame.coalesce(1), on_spark(cluster, faulty[::-1]))
    )
    assert sorted_rows(result.data) == sorted_rows(again.data)
    assert leaves(result.to_dict()) == close_to(again.to_dict())

    data = result.row_origin.toArrow().to_pandas()
    largest = int((faulty["y"] == "no").sum())
    assert Counter(data["y"]) == {"no": largest, "yes": largest // 2, "maybe": largest // 2}
    assert (data["id"].isna() == (data["origin"] == "copy")).all()
    real = data.dropna().astype({"id": int}).set_index("id").sort_index()
    assert list(real.index) == list(faulty.dropna(subset="y").index)
    assert set(data[GAPPY]) == set(real[GAPPY]) and result.passed
    missing = faulty[GAPPY].isna()[real.index]
    errors = real[GAPPY] - truth[GAPPY][real.index]
    assert not errors[~missing].any()
    assert errors[missing].std() < 0.75 * truth[GAPPY].std()


def test_every_type_keeps_its_cells_through_filling_and_undersampling(spark):
    rng, rows = np.random.default_rng(1), range(120)

    def column(cell, held=None, gap=None):
        draws, gaps = rng.integers(0, 40, 120).tolist(), rng.random(120) < 0.1
        return pa.array(
            [gap if lost else cell(n) for n, lost in zip(draws, gaps, strict=True)], held
        )

    filled = {
        "short": column(int, pa.int16()),
        "long": column(lambda n: 2**60 + n),
        "float": column(lambda n: n / 7, pa.float32(), np.nan),
        "infinite": column(lambda n: n / 7, gap=np.inf),
        "money": column(lambda n: Decimal(n) / 4 + Decimal("1e-20"), pa.decimal128(30, 20)),
        "flag": column(lambda n: n > 20),
        "day": column(lambda n: date(2021, 1, 1) + timedelta(n)),
        "moment": column(lambda n: datetime(2021, 1, 1, tzinfo=UTC) + timedelta(minutes=n)),
        "wait": column(lambda n: timedelta(hours=n)),
        "digits": column(str, gap="?"),
        "word": column(lambda n: "xyz"[n % 3], gap=" "),
    }
    carried = {
        "id": pa.array(rows),
        "tags": column(lambda n: [("n", n)], pa.map_(pa.string(), pa.int64())),
        "bytes": column(lambda n: bytes([n + 200])),
    }
    table = pa.table({**carried, **filled, "bugs": [row % 4 // 3 * 2.0 for row in rows]})
    frame = spark.createDataFrame(table)
    options = {"ids": list(carried), "positive_above": 0, "rebalance": "under", "track": False}
    data = fitgate.fix(frame, "bugs", **options).data

    assert data.dtypes == [*frame.dtypes[:-1], ("bugs", "boolean")]
    given, repaired = {row.id: row for row in frame.collect()}, data.collect()
    assert Counter(row.bugs for row in repaired) == {True: 30, False: 30}
    assert len({row.id for row in repaired}) == 60

    def is_gap(cell):
        return cell in (None, np.inf, "?", " ") or cell != cell

    for row in repaired:
        assert not any(is_gap(row[name]) for name in filled)
        kept = [*carried, *(name for name in filled if not is_gap(given[row.id][name]))]
        assert [row[name] for name in kept] == [given[row.id][name] for name in kept]


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize("impute", ["bayesian", "knn"])
def test_a_repair_stored_from_pandas_transforms_spark_lazily(spark, faulty, impute):
    recipe = fitgate.load(fitgate.fix(faulty[:600], "y", ids=["id"], impute=impute).run_id)
    new = faulty[600:].drop(columns="y").reset_index(drop=True)
    frame = on_spark(spark, new[new.columns[::-1]]).repartition(3)
    with jobs_run(spark) as count:
        transformed = recipe.transform(frame)
        assert count() == 0
    pd.testing.assert_frame_equal(by_id(transformed), recipe.transform(new))
    with pytest.raises(FitgateError, match="lacks 'c'"):
        recipe.transform(frame.drop("c"))


def test_residuals_and_numeric_output_are_the_same_on_spark(cluster, faulty):
    near = faulty["a"] + np.random.default_rng(2).normal(size=ROWS) / 3
    table = faulty.assign(
        twin=near.mask(faulty["id"] % 30 == 7), y=near - faulty["a"] + faulty["c"] / 9
    )
    table["y"] += np.random.default_rng(3).normal(size=ROWS) / 5 + table[GAPPY].isna()
    frame = on_spark(cluster, table)
    result = fitgate.fix(frame, "y", ids=["id"], track=False)
    (residual,) = (name for name in result.data.columns if "_given_" in name)
    assert result.passed and not [one for one in result.after.findings if one.check == "signal"]
    expected = result.transform(table)
    np.testing.assert_allclose(by_id(result.transform(frame))[residual], expected[residual])
    np.testing.assert_allclose(by_id(result.data)[residual], expected[residual][table["y"].notna()])

    marked = by_id(result.transform(frame))[f"{GAPPY}_was_missing"]
    np.testing.assert_array_equal(marked, table[GAPPY].isna())

    recipe = (
        fitgate.Repair(output="numeric").fit(table.drop(columns=["id", "y"]), table["y"]).recipe_
    )
    ours, theirs = recipe.transform(table), recipe.transform(frame).toPandas()
    assert list(ours) == list(theirs) and ours.filter(like="shop=").shape[1] == 2
    np.testing.assert_allclose(np.sort(theirs, axis=0), np.sort(ours, axis=0))


@pytest.mark.parametrize(
    ("options", "alternative"),
    [
        ({"impute": "knn"}, 'Use impute="bayesian" or "mean"'),
        ({"neighbors": 5}, "Leave it at 0"),
        ({"rebalance": "smote"}, 'Use rebalance="weights", "over" or "under"'),
        ({"method": "kendall"}, 'Use method="spearman"'),
    ],
)
def test_what_cannot_scale_is_refused_with_the_alternative(cluster, faulty, options, alternative):
    with pytest.raises(FitgateError, match=alternative):
        fitgate.fix(on_spark(cluster, faulty), "y", track=False, **options)


@pytest.mark.usefixtures("store")
def test_a_recorded_check_is_verified_whatever_the_order_of_the_rows(spark, faulty):
    report = fitgate.check(on_spark(spark, faulty), "y", ids=["id"])
    expected = fitgate.check(faulty, "y", ids=["id"], track=False)
    assert report.findings and report.kinds == expected.kinds
    assert [f.message for f in report.findings] == [f.message for f in expected.findings]
    assert fitgate.verify(report.run_id, on_spark(spark, faulty[::-1]))
    assert not fitgate.verify(report.run_id, on_spark(spark, faulty.fillna({"c": 0})))
