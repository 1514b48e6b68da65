"""What is asked of a database, and what is kept of the asking."""

import logging
import re
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

import great_expectations as gx
import numpy as np
import pyarrow as pa
import pytest
import sqlalchemy as sa

import fitgate.expectations as fxe
from fitgate_expectations.engines.sql import profile
from tests.engines.helpers import DEPTH, FLIPPER, frame_batch, sql_batch, stored, validate
from tests.servers import artifacts

pytestmark = pytest.mark.xdist_group("engines")


@contextmanager
def statements_run():
    statements = []

    def note(connection, cursor, statement, *_):
        statements.append(statement)

    sa.event.listen(sa.Engine, "before_cursor_execute", note)
    try:
        yield statements
    finally:
        sa.event.remove(sa.Engine, "before_cursor_execute", note)


def error_of(result):
    return result.exception_info["exception_message"]


def test_counts_run_in_the_database_and_the_rest_stops_at_the_limit(
    database, penguins, monkeypatch
):
    monkeypatch.setattr(profile, "MAX_CELLS", 2 * len(penguins) - 1)
    missingness, imbalance, correlation = validate(
        sql_batch(database, penguins),
        [
            fxe.ExpectMissingnessToBeBelow(),
            fxe.ExpectClassImbalanceToBeBelow(column="species"),
            fxe.ExpectCorrelationToBeBelow(columns=[DEPTH, FLIPPER]),
        ],
    )
    shares, species = missingness.result["details"]["shares"], penguins["species"].to_pandas()
    assert shares[DEPTH] == penguins[DEPTH].null_count / len(penguins)
    assert imbalance.result["details"]["class_counts"] == species.value_counts().to_dict()
    assert not correlation.success
    assert re.search(r"766 cells .* limit is 765\. Name fewer `columns`", error_of(correlation))


def test_only_the_named_columns_are_read_once_and_in_batches(database, monkeypatch):
    monkeypatch.setattr(profile, "_BATCH_CELLS", 40)
    rng, early = np.random.default_rng(0), np.arange(200) < 50
    a = rng.normal(size=200)
    table = pa.table(
        {
            "a": a,
            "late": pa.array((a * 9 + rng.normal(size=200)).astype(int), mask=early),
            "flag": pa.array(a > 0, mask=early),
            "day": pa.array([date(2020, 1, 1) + timedelta(int(n * 30)) for n in a], mask=early),
            "unwanted": a,
        }
    )

    def suite():
        return [
            fxe.ExpectCorrelationToBeBelow(exclude=["unwanted"]),
            fxe.ExpectVarianceInflationToBeBelow(exclude=["unwanted"]),
        ]

    batch = sql_batch(database, table)
    with statements_run() as statements:
        results = validate(batch, suite())
    assert sum('"late"' in statement for statement in statements) == 1
    assert not any("unwanted" in statement for statement in statements)
    expected = validate(frame_batch(table.to_pandas()), suite())
    vifs = expected[1].result["details"]["vif"]
    assert len(vifs) == 4 and results[1].result["details"]["vif"] == pytest.approx(vifs)
    assert results[0].result["observed_value"] == pytest.approx(
        expected[0].result["observed_value"]
    )


def test_names_that_look_like_sql_stay_names(database):
    names = ["select", 'a" FROM b; --', "it's", ":bound", "%(x)s", "?", "UPPER", "v0", "größe"]
    table = pa.table(
        {
            name: [None if row <= at else row % 3 for row in range(40)]
            for at, name in enumerate(names)
        }
    )
    missingness, correlation, *imbalances = validate(
        sql_batch(database, table),
        [
            fxe.ExpectMissingnessToBeBelow(),
            fxe.ExpectCorrelationToBeBelow(),
            *(fxe.ExpectClassImbalanceToBeBelow(column=name) for name in names),
        ],
    )
    shares = {name: (at + 1) / 40 for at, name in enumerate(names)}
    assert missingness.result["details"]["shares"] == shares
    assert set(correlation.result["details"]["columns"]) == set(names)
    labelled = [sum(result.result["details"]["class_counts"].values()) for result in imbalances]
    assert labelled == list(range(39, 30, -1))


def test_a_wide_table_is_counted_within_the_limits_of_a_query(database):
    table = pa.table({f"c{at}": [1.5, None, None if at % 2 else 2.5] for at in range(800)})
    (result,) = validate(sql_batch(database, table), [fxe.ExpectMissingnessToBeBelow()])
    details = result.result["details"]
    assert list(details["shares"].values()) == [1 / 3, 2 / 3] * 400
    assert sorted(len(pattern["columns"]) for pattern in details["patterns"]) == [0, 400, 800]


def test_no_password_reaches_a_log_or_a_run(postgresql, penguins, store, store_file, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    context = gx.get_context(mode="ephemeral")
    source = context.data_sources.add_postgres("database", connection_string=postgresql)
    name = stored(postgresql, penguins)
    assets = [
        source.add_table_asset("sound", table_name=name),
        source.add_query_asset("broken", f"SELECT species, 1 / (year - 2009) AS x FROM {name}"),
    ]
    suite = context.suites.add(fxe.default_suite("species"))
    definitions = [
        context.validation_definitions.add(
            gx.ValidationDefinition(
                name=asset.name, data=asset.add_batch_definition_whole_table("all"), suite=suite
            )
        )
        for asset in assets
    ]
    checkpoint = gx.Checkpoint(
        name="nightly", validation_definitions=definitions, actions=[fxe.MLflowAction()]
    )
    results = list(context.checkpoints.add(checkpoint).run().run_results.values())

    runs = [result.meta["fitgate_check"]["run_id"] for result in results]
    files = [path for run in runs for path in artifacts(run).rglob("*") if path.is_file()]
    recorded = b"".join(map(Path.read_bytes, [*files, *store_file.parent.glob("mlflow.db*")]))
    assert store.get_run(runs[0]).data.metrics["missingness"] > 0
    assert b"The database refused a query: division by zero" in recorded
    shown = "".join([caplog.text, *capfd.readouterr(), *map(str, results)])
    assert sa.make_url(postgresql).password.encode() not in recorded + shown.encode()
