"""Tables for every engine, and the ways to put them there."""

from contextlib import contextmanager
from decimal import Decimal
from uuid import uuid4

import great_expectations as gx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy as sa

SAMPLE_SETTING, SAMPLE_ROWS = "spark.fitgate.sampleRows", 150

LENGTH, DEPTH, FLIPPER, MASS = "bill.length mm", 'bill "depth"', "flipper's `%s` 100%", "Mass (g)"
SQL_TYPES = {
    "int": sa.BigInteger,
    "double": sa.Double,
    "decimal": sa.Numeric,
    "bool": sa.Boolean,
    "date": sa.Date,
}


def penguins_table(folder):
    """The penguins with awkward names, decimals, and gaps as null, NaN, infinity and text."""
    frame = pd.read_csv(folder / "penguins.csv")
    frame = pd.concat([frame, frame.iloc[::9].assign(species="Adelie")], ignore_index=True)
    rng = np.random.default_rng(0)

    def spoiled(name, *gaps, held=lambda cell: cell):
        cells = [None if pd.isna(cell) else held(cell) for cell in frame[name]]
        for position, row in enumerate(rng.choice(len(cells), 30, replace=False)):
            cells[row] = gaps[position % len(gaps)]
        return cells

    return pa.table(
        {
            "species": frame["species"].tolist(),
            "island": frame["island"].tolist(),
            LENGTH: spoiled("bill_length_mm", None, np.nan, np.inf),
            DEPTH: spoiled("bill_depth_mm", None, held=lambda cell: Decimal(f"{cell:.1f}")),
            FLIPPER: spoiled("flipper_length_mm", None, held=int),
            MASS: spoiled("body_mass_g", None, "?", " NA", "", held=lambda cell: f"{cell:.0f}"),
            "sex": spoiled("sex", None, " ? ", "None"),
            "year": frame["year"].tolist(),
            "seen": ["field"] * len(frame),
        }
    )


def stored(url, table):
    """Write an Arrow table to the database, and return its name there."""
    columns = []
    for at, field in enumerate(table.schema):
        held = next(
            (t for word, t in SQL_TYPES.items() if str(field.type).startswith(word)), sa.Text
        )
        columns.append(sa.Column(field.name, held, key=f"c{at}"))
    made = sa.Table(f"t_{uuid4().hex}", sa.MetaData(), *columns)
    keyed = table.rename_columns([column.key for column in columns])
    with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
        made.create(connection)
        if len(table):
            connection.execute(made.insert(), keyed.to_pylist())
    return made.name


def sql_batch(url, table=None, query=None):
    sources = gx.get_context(mode="ephemeral").data_sources
    add = sources.add_sqlite if url.startswith("sqlite") else sources.add_postgres
    source = add("database", connection_string=url)
    if query:
        asset = source.add_query_asset("asset", query=query)
    else:
        asset = source.add_table_asset("asset", table_name=stored(url, table))
    return asset.add_batch_definition_whole_table("all").get_batch()


def frame_batch(frame):
    sources = gx.get_context(mode="ephemeral").data_sources
    is_local = isinstance(frame, pd.DataFrame)
    source = (
        sources.add_pandas("frames") if is_local else sources.add_spark("frames", persist=False)
    )
    whole = source.add_dataframe_asset("asset").add_batch_definition_whole_dataframe("all")
    return whole.get_batch({"dataframe": frame})


def validate(batch, expectations):
    """The results in the order of the Expectations."""
    for position, expectation in enumerate(expectations):
        expectation.meta = {"position": position}
    results = batch.validate(gx.ExpectationSuite("suite", expectations)).results
    return sorted(results, key=lambda result: result.expectation_config.meta["position"])


def leaves(value, path=()):
    """A nested value as one flat dict."""
    if not isinstance(value, dict | list | tuple):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, item in items for at, leaf in leaves(item, (*path, key)).items()}


def close_to(expected, rel=1e-9):
    """Equals a nested value whose `leaves` are the same, but for rounding."""
    return {
        at: pytest.approx(leaf, rel=rel, nan_ok=True) if isinstance(leaf, float) else leaf
        for at, leaf in leaves(expected).items()
    }


def sorted_rows(frame):
    """A Spark DataFrame's rows, in an order that depends on their cells alone."""
    return sorted(frame.collect(), key=repr)


@contextmanager
def jobs_run(spark):
    """Gives a function that counts the Spark jobs started since."""
    group, context = uuid4().hex, spark.sparkContext
    context.setLocalProperty("spark.jobGroup.id", group)
    try:
        yield lambda: len(context.statusTracker().getJobIdsForGroup(group))
    finally:
        context.setLocalProperty("spark.jobGroup.id", None)
