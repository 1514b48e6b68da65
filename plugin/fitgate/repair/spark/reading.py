"""Gives the columns of a Spark DataFrame the types that their training columns had."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace

import pandas as pd
import pyarrow as pa
from pyspark.sql import functions, types
from pyspark.sql.pandas.types import to_arrow_type

from fitgate.gate.spark import is_gap
from fitgate_expectations.engines.spark.jobs import Batches, as_pandas, tables
from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.table.columns import Column, Kind


def conformed(
    rows: Rows,
    columns: Sequence[Column],
    lenient: Collection[str],
    conform: Callable[[Column, pd.Series], pd.Series],
) -> Rows:
    """The rows with `conform` applied to each column that needs it. Others never leave Spark."""
    converted: dict[Column, types.DataType] = {}
    masked = {}
    for column in (column for column in columns if column.name in rows.aliases):
        field = rows.field(column.name)
        wanted = _wanted_type(column, field.dataType)
        is_respelled = column.name in lenient or column.tick_box or column.style.any_case
        if wanted != field.dataType or is_respelled:
            converted[column] = wanted
        elif column.style.gaps:
            masked[field.name] = functions.when(~is_gap(rows, column), functions.col(field.name))
    if masked:
        rows = replace(rows, frame=rows.frame.withColumns(masked))
    return _converted(rows, converted, conform) if converted else rows


def _wanted_type(column: Column, held: types.DataType) -> types.DataType:
    is_text = isinstance(held, types.StringType | types.NullType)
    if column.kind is Kind.DATE:
        is_time = held.typeName().startswith(("date", "timestamp", "daytime"))
        if is_time or not column.dtype:
            return held
        if column.dtype.startswith("timedelta"):
            return types.DayTimeIntervalType()
        return types.TimestampType() if "," in column.dtype else types.TimestampNTZType()
    if column.levels and not column.dtype and isinstance(column.levels[0], str):
        is_atomic = isinstance(held, types.NumericType | types.BooleanType | types.NullType)
        is_decimal = isinstance(held, types.DecimalType) and held.scale
        return types.StringType() if is_atomic and not is_decimal else held
    if column.kind is Kind.CATEGORY or (is_text and not column.dtype):
        return held
    if is_text:
        exact = column.origin or (column.kind is Kind.FLAG and column.dtype[:5] != "float")
        return types.LongType() if exact else types.DoubleType()
    return types.DoubleType() if isinstance(held, types.IntegralType) and not column.step else held


def _converted(
    rows: Rows,
    wanted: dict[Column, types.DataType],
    conform: Callable[[Column, pd.Series], pd.Series],
) -> Rows:
    names = [column.name for column in wanted]
    given = rows.measured(names, "*")
    new = {
        rows.aliases[column.name]: (column, to_arrow_type(held)) for column, held in wanted.items()
    }
    fields = [
        types.StructField(field.name, wanted[new[field.name][0]]) if field.name in new else field
        for field in rows.frame.schema
    ]

    def convert(batches: Iterable[pa.RecordBatch]) -> Batches:
        for table in tables(iter(batches)):
            frame = as_pandas(table, names)
            result = table.select(range(len(names), table.num_columns))
            for alias, (column, held) in new.items():
                values = pa.array(conform(column, frame[column.name])).cast(held)
                result = result.set_column(result.column_names.index(alias), alias, values)
            yield from result.to_batches()

    return replace(rows, frame=given.mapInArrow(convert, types.StructType(fields)))
