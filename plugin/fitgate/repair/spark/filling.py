"""Fills a Spark DataFrame partition by partition, with a fitted imputer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from pyspark.sql import functions, types

from fitgate_expectations.engines.spark.jobs import Batches, as_pandas, tables
from fitgate_expectations.engines.spark.rows import Rows

if TYPE_CHECKING:
    from fitgate.remedies.impute.base import Imputer


def filled(rows: Rows, imputer: Imputer, wanted: Sequence[str]) -> Rows:
    """The rows with the gaps of the `wanted` columns filled, and with the imputer's indicators.

    Python returns only the fills, and Spark lays them over the cells, which thus keep their type
    and every digit.
    """
    known = [column.name for column in imputer.columns_]
    to_fill = {*wanted}.intersection(imputer.fill_columns or known)
    positions = {name: at for at, name in enumerate(known) if name in to_fill}
    indicators = list(imputer.get_feature_names_out()[imputer.n_features_in_ :])
    given = rows.measured(known, "*")
    carried, measured = given.schema.fields[len(known) :], given.schema.fields

    def fill(batches: Iterable[pa.RecordBatch]) -> Batches:
        for table in tables(iter(batches)):
            frame = as_pandas(table, known)
            gaps, completed = imputer.filled_cells(frame), imputer.transform(frame)
            result = table.select(range(len(known), table.num_columns))
            for name, at in positions.items():
                at_gaps = pa.array(np.arange(len(frame)), mask=~gaps[name].to_numpy())
                fills = pa.array(completed[name]).take(at_gaps)
                result = result.append_column(f"f{at}", fills.cast(table.field(at).type))
            for at, name in enumerate(indicators):
                result = result.append_column(f"i{at}", pa.array(completed[name], pa.int8()))
            yield from result.to_batches()

    schema = types.StructType(
        [
            *carried,
            *(types.StructField(f"f{at}", measured[at].dataType) for at in positions.values()),
            *(types.StructField(f"i{at}", types.ByteType()) for at in range(len(indicators))),
        ]
    )
    cells = {field.name: functions.col(field.name) for field in carried}
    for name, at in positions.items():
        field = rows.field(name)
        fills = functions.col(f"f{at}")
        if not isinstance(field.dataType, types.NullType):
            fills = fills.cast(field.dataType)
        overlaid = functions.coalesce(fills, cells[field.name])
        cells[field.name] = overlaid.alias(field.name, metadata=field.metadata)
    added = {name: f"i{at}" for at, name in enumerate(indicators)}
    result = given.mapInArrow(fill, schema).select(*cells.values(), *added.values())
    return Rows(result, {**rows.aliases, **added})
