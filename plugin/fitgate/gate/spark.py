"""Opens a Spark DataFrame as a table, and reads its target in Spark's own expressions."""

import re
from dataclasses import replace

from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, functions, types

from fitgate.core.settings import Settings
from fitgate.gate.opening import declared_kinds
from fitgate_expectations.engines.spark.profile import SparkProfile
from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.engines.tallies import DOUBTFUL_WORDS
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.table.cells import BLANKS
from fitgate_expectations.table.columns import ORDERED, Column, Kind


def spark_profile(frame: DataFrame, settings: Settings) -> SparkProfile:
    """The profile of the table that the gate judges."""
    rows = with_yes_no_target(Rows.of(frame), settings.target, settings.positive_above)
    return SparkProfile(rows.keyed(settings.seed), declared_kinds(settings), settings.seed)


def is_gap(rows: Rows, column: Column) -> Expression:
    """Whether a cell is one that `column` encodes as a gap."""
    field = rows.field(column.name)
    cell = functions.col(field.name)
    if isinstance(field.dataType, types.FloatType | types.DoubleType):
        return cell.isNull() | functions.isnan(cell) | (functions.abs(cell) == float("inf"))
    if not isinstance(field.dataType, types.StringType):
        return cell.isNull()
    words = (*BLANKS, *(DOUBTFUL_WORDS if column.kind in ORDERED else ()))
    return cell.isNull() | cell.rlike(rf"(?iU)^\s*({'|'.join(map(re.escape, words))})\s*$")


def with_yes_no_target(rows: Rows, target: str | None, positive_above: float | None) -> Rows:
    """The rows with their target, if present, as whether it is above `positive_above`."""
    if positive_above is None or target is None or target not in rows.aliases:
        return rows
    field, observed = rows.field(target), ~is_gap(rows, Column(target, Kind.NUMBER))
    cell = functions.col(field.name)
    if not isinstance(field.dataType, types.NumericType | types.BooleanType):
        cell = cell.cast("string")
        wrong = rows.frame.where(observed & cell.try_cast("double").isNull()).select(cell).first()
        if wrong:
            raise FitgateError(
                f"positive_above needs numbers, but {target!r} has {wrong[0][:60]!r}. "
                "Correct that cell, or empty it to make it a gap."
            )
    above = functions.when(observed, cell.try_cast("double") > positive_above)
    return replace(rows, frame=rows.frame.withColumn(field.name, above))
