"""Counts that need rows to be grouped: values, patterns of gaps and twins."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import functions

from fitgate_expectations.engines.spark.jobs import Batches, as_pandas, encode, fetched, tables
from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.engines.tallies import ValueCounts
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.rows.duplicates import Duplicates, mix
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import Column, Kind

_BITS_BEYOND_A_FLOAT = 11


def value_counts(rows: Rows, name: str, limit: int) -> ValueCounts:
    """Up to `limit` of a column's distinct cells, nulls apart, with their numbers of rows."""
    counts = rows.measured([name]).where("m0 IS NOT NULL").groupBy("m0").count()
    table = fetched(counts.orderBy("m0").limit(limit))
    return ValueCounts(as_pandas(table, [name])[name], table["count"].to_pandas())


def distinct_counts(rows: Rows, names: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Each column's numbers of distinct cells and of all cells, nulls apart."""
    hashes = ", ".join(f"nvl2(m{at}, xxhash64(m{at}), NULL)" for at in range(len(names)))
    stacked = rows.measured(names).selectExpr(f"posexplode(array({hashes}))")
    counts = stacked.groupBy("pos").agg(functions.count_distinct("col"), functions.count("col"))
    found = (row.values() for row in fetched(counts).to_pylist())
    return {names[at]: (distinct, observed) for at, distinct, observed in found}


def gap_patterns(
    rows: Rows, columns: Sequence[Column], most: int
) -> list[tuple[tuple[str, ...], int]]:
    """As `Profile.gap_patterns` gives them."""
    names = np.array([column.name for column in columns], dtype=object)

    def tally(batches: Iterable[pa.RecordBatch]) -> Batches:
        for table in tables(iter(batches)):
            packed = np.ascontiguousarray(np.packbits(np.isnan(encode(table, columns)), axis=1))
            found, counts = np.unique(packed.view(f"V{packed.shape[1]}"), return_counts=True)
            yield pa.record_batch({"gaps": pa.array(found.tolist(), pa.binary()), "n": counts})

    tallies = rows.measured(names.tolist()).mapInArrow(tally, "gaps binary, n long")
    totals = tallies.groupBy("gaps").agg(functions.sum("n").alias("n"))
    patterns = []
    for found in fetched(totals.orderBy(functions.desc("n"), "gaps").limit(most)).to_pylist():
        missing = np.unpackbits(np.frombuffer(found["gaps"], np.uint8), count=len(names))
        patterns.append((tuple(names[missing == 1]), found["n"]))
    return patterns


def duplicates(rows: Rows, columns: Sequence[Column], target: Column | None) -> Duplicates:
    """As `Profile.duplicates` gives them. Only a hash and a label per row are shuffled."""
    names = [column.name for column in [*columns, *filter(None, [target])]]

    def hashed(batches: Iterable[pa.RecordBatch]) -> Batches:
        for table in tables(iter(batches)):
            frame, hashes = as_pandas(table, names), np.zeros(len(table), np.uint64)
            for column in columns:
                hashes = mix(hashes, _told_apart(column, frame[column.name]))
            labels = _told_apart(target, frame[target.name]) if target else np.zeros(len(table))
            label = pa.array(labels + 0.0, from_pandas=True)
            yield pa.record_batch({"cells": hashes.view(np.int64), "label": label})

    hashes = rows.measured(names).mapInArrow(hashed, "cells long, label double")
    twins = hashes.groupBy("cells").agg(
        functions.expr("count(*) AS n"), functions.expr("min(label) < max(label) AS disagree")
    )
    totals = twins.selectExpr("sum(n - 1) AS repeated", "sum(IF(disagree, n, 0)) AS conflicting")
    return Duplicates(*fetched(totals).to_pylist()[0].values())


def _told_apart(column: Column, series: pd.Series) -> Floats:
    """Encoded cells. A level is hashed, since those that the sample lacks all have one code."""
    values = column.encode(series)
    if column.kind is not Kind.CATEGORY:
        return values
    codes, found = cells.distinct(series)
    hashes = pd.util.hash_array(found.astype(str).to_numpy(object)) >> _BITS_BEYOND_A_FLOAT
    return np.where(np.isnan(values), np.nan, cells.spread(hashes.astype(float), codes))
