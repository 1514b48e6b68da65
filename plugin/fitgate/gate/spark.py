"""Opens a Spark DataFrame as a table, and reads its target in Spark's own expressions."""

import re
from dataclasses import replace

from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, functions, types

from fitgate.core.settings import Settings
from fitgate.gate.opening import declared_kinds, numeric_target
from fitgate_expectations.engines.spark.profile import SparkProfile
from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.table import gaps
from fitgate_expectations.table.columns import ORDERED, Column
from fitgate_expectations.table.conventions import Conventions


def spark_profile(frame: DataFrame, settings: Settings, conventions: Conventions) -> SparkProfile:
    """The profile of the table that the gate judges."""
    target = numeric_target(settings.target, conventions) if settings.target else None
    rows = with_yes_no_target(Rows.of(frame), target, settings.positive_above)
    seed = settings.seed
    return SparkProfile(rows.keyed(seed), declared_kinds(settings), seed, conventions)


def is_gap(rows: Rows, column: Column) -> Expression:
    """Whether a cell is null or infinite, or spells a gap."""
    field = rows.field(column.name)
    cell = functions.col(field.name)
    gap = cell.isNull()
    if isinstance(field.dataType, types.FloatType | types.DoubleType):
        gap |= functions.isnan(cell) | (functions.abs(cell) == float("inf"))
    if isinstance(field.dataType, types.NumericType):
        declared = gaps.as_numbers(column.style.gaps)
        return gap | cell.isin(declared) if declared else gap
    if not isinstance(field.dataType, types.StringType):
        return gap
    words = "|".join(map(re.escape, sorted(column.gap_words)))
    if column.kind in ORDERED:
        words += f"|(?i:{'|'.join(map(re.escape, gaps.VALUE_GAPS))}|[+-]?inf(inity)?)"
    return gap | cell.rlike(rf"(?U)^\s*({words})\s*$")


def with_yes_no_target(rows: Rows, column: Column | None, positive_above: float | None) -> Rows:
    """The rows with their target, if present, as whether it is above `positive_above`."""
    if positive_above is None or column is None or (target := column.name) not in rows.aliases:
        return rows
    field, observed = rows.field(target), ~is_gap(rows, column)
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
