"""Summaries and drift give the same counts on pandas, in a database and on Spark."""

import json
from pathlib import Path

import great_expectations as gx
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import sqlalchemy as sa

import fitgate
from fitgate.expectations import ExpectColumnsToMatchReference
from fitgate_expectations.engines.batch import count_like
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.sql import histograms
from fitgate_expectations.engines.sql.profile import SqlProfile
from fitgate_expectations.engines.summarising import summarise
from fitgate_expectations.table.frames import as_frame
from tests.engines.helpers import FLIPPER, frame_batch, sql_batch, stored, validate
from tests.samples import check, independent

pytestmark = pytest.mark.xdist_group("engines")


@pytest.fixture
def converted(penguins):
    at = penguins.column_names.index(FLIPPER)
    return penguins.set_column(at, FLIPPER, pc.divide(penguins[FLIPPER].cast(pa.float64()), 1000))


def assert_counts_every_row(summary, table):
    again = count_like(FrameProfile(as_frame(table)), list(summary.columns.values()))
    assert summary.rows == len(table) > summary.sampled_rows and len(again) == len(table.columns)
    for one, local in zip(summary.columns.values(), again, strict=True):
        assert one.histogram.counts.tolist() == local.histogram.counts.tolist(), one.column.name
        assert one.histogram.gaps == local.histogram.gaps, one.column.name


def assert_same_verdict(batch, reference, table):
    there, here = (
        validate(one, [ExpectColumnsToMatchReference(reference=as_frame(reference))])[0].result
        for one in (batch, frame_batch(as_frame(table)))
    )
    assert [(f["code"], *f["columns"]) for f in there["details"]["findings"]] == [
        ("units", FLIPPER)
    ]
    for figures in ("distances", "gap_shares", "shares"):
        assert there["details"][figures] == here["details"][figures]


def test_a_database_counts_every_row(database, penguins, converted, monkeypatch):
    monkeypatch.setattr(histograms, "SAMPLE_ROWS", 150)
    engine = sa.create_engine(database, poolclass=sa.NullPool)
    profile = SqlProfile(sa.table(stored(database, penguins)), engine.connect)
    assert_counts_every_row(summarise(profile), penguins)
    assert_same_verdict(sql_batch(database, converted), penguins, converted)


def test_spark_counts_every_row(cluster, penguins, converted):
    report = check(cluster.createDataFrame(penguins), against=as_frame(penguins))
    assert report.passed
    assert_counts_every_row(report.summary, penguins)
    assert_same_verdict(frame_batch(cluster.createDataFrame(converted)), penguins, converted)


def test_a_stored_suite_carries_or_names_its_reference(store):
    old, new = independent(500) + 10, independent(200, seed=1) + 10
    old.to_csv("old.csv", index=False)
    result = fitgate.check(old)
    for reference, carried in ((result, True), (result.run_id, False), (Path("old.csv"), False)):
        suite = gx.ExpectationSuite("next", [ExpectColumnsToMatchReference(reference=reference)])
        Path("suite.json").write_text(text := json.dumps(suite.to_json_dict()))
        assert ("cuts" in text) == carried
        assert check(new, suite="suite.json") and not check(new * 100, suite="suite.json")
    assert [found.code for found in check(old[:200], suite="suite.json").findings] == [
        "shared_rows"
    ]


def test_the_expectation_s_fields_narrow_and_tighten_it():
    old, new = independent(500), independent(500, seed=1)

    def passes(table, **fields):
        expectation = ExpectColumnsToMatchReference(reference=old, **fields)
        return validate(frame_batch(table), [expectation])[0].success

    moved, short = new.assign(a=new["a"] + 0.6), new.drop(columns="a")
    assert passes(moved) and not passes(moved, fail_on="warning")
    assert passes(moved, fail_on="warning", threshold=2)
    assert not passes(short) and passes(short, exclude=["a"]) and passes(short, target="a")
