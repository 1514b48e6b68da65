"""Runs Python on the executors, and brings back one merged summary.

Arrays travel as opaque parcels, a few megabytes each, which Spark moves far faster than cells.
"""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import groupby
from operator import add, itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame

from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table.columns import Column
from fitgate_expectations.table.frames import as_frame

Batches = Iterator[pa.RecordBatch]
#: Anything that pickles, and the address that a shuffle delivers it to.
Parcel = tuple[int, Any]

_BLOCK_CELLS = 1_000_000
_PARCELS = "address long, parcel binary"


def as_pandas(table: pa.Table, names: Sequence[str]) -> pd.DataFrame:
    """The leading columns of an Arrow table, under these names."""
    return as_frame(table.select(range(len(names)))).set_axis(list(names), axis=1)


def tables(batches: Batches, most_rows: int | None = None) -> Iterator[pa.Table]:
    """A partition's rows in blocks of a bounded size."""
    pending = None
    for batch in batches:
        size = max(1, min(_BLOCK_CELLS // batch.num_columns, most_rows or _BLOCK_CELLS))
        pending = pa.concat_tables([*([pending] if pending else []), pa.table(batch)])
        while len(pending) >= size:
            yield pending[:size]
            pending = pending[size:]
    if pending:
        yield pending


def encode(table: pa.Table, columns: Sequence[Column]) -> Floats:
    """The column-major matrix of a block of measured columns."""
    frame = as_pandas(table, [column.name for column in columns])
    return np.array([column.encode(frame[column.name]) for column in columns]).T


def sent(frame: DataFrame, work: Callable[[Batches], Iterable[Parcel]]) -> DataFrame:
    """The parcels that `work` makes of each partition."""

    def pack(batches: Iterable[pa.RecordBatch]) -> Batches:
        for address, content in work(iter(batches)):
            parcel = pa.array([pickle.dumps(content, pickle.HIGHEST_PROTOCOL)], pa.binary())
            yield pa.record_batch({"address": pa.array([address], pa.int64()), "parcel": parcel})

    return frame.mapInArrow(pack, _PARCELS)


def opened(batches: Batches) -> Iterator[Parcel]:
    """The parcels in a partition."""
    for batch in batches:
        for address, parcel in zip(batch["address"].to_pylist(), batch["parcel"], strict=True):
            yield address, pickle.loads(parcel.as_buffer())


def shuffled(parcels: DataFrame, partitions: int) -> DataFrame:
    """The parcels, with those for one address side by side."""
    return parcels.repartition(partitions, "address").sortWithinPartitions("address")


def delivered(batches: Batches) -> Iterator[tuple[int, list[Any]]]:
    """Each address in a partition of shuffled parcels, with all that was sent to it."""
    for address, parcels in groupby(opened(batches), itemgetter(0)):
        yield address, [content for _, content in parcels]


def total(frame: DataFrame, summarise: Callable[[Batches], Iterable[Any]]) -> Any:
    """The sum of all partitions' summaries. An executor adds them, so the driver gets only one."""

    def summed(summaries: Iterable[Any]) -> Iterator[Parcel]:
        summaries = iter(summaries)
        for first in summaries:
            yield 0, reduce(add, summaries, first)

    partial = sent(frame, lambda batches: summed(summarise(batches)))
    # Adding in a fixed order gives the same rounding on every run.
    ordered = partial.selectExpr("CAST(spark_partition_id() AS long) AS address", "parcel")
    gathered = ordered.repartition(1).sortWithinPartitions("address")
    whole = sent(gathered, lambda batches: summed(content for _, content in opened(batches)))
    return pickle.loads(fetched(whole)["parcel"][0].as_buffer())


def fetched(frame: DataFrame) -> pa.Table:
    """A frame of bounded size, on the driver. An executor's `FitgateError` is raised as one."""
    try:
        return frame.toArrow()
    except Exception as error:
        refusal = re.search(r"\bFitgateError: (.+)", str(error))
        if refusal is None:
            raise
        # A position within a block would tell the user nothing.
        raise FitgateError(re.sub(r"\brow \d+ has", "a row has", refusal[1], count=1)) from None


@contextmanager
def encoded_blocks(
    rows: Rows, columns: Sequence[Column], most_rows: int | None = None
) -> Iterator[DataFrame]:
    """Parcels of encoded matrices, each with its own address, kept on the executors' disks."""
    measured = rows.measured([column.name for column in columns])
    matrices = sent(
        measured, lambda batches: ((0, encode(t, columns)) for t in tables(batches, most_rows))
    )
    numbered = matrices.selectExpr("monotonically_increasing_id() AS address", "parcel")
    try:
        numbered.persist(StorageLevel.DISK_ONLY)
    except PySparkException:  # serverless compute keeps nothing, so each pass encodes them again
        yield numbered
        return
    try:
        yield numbered
    finally:
        numbered.unpersist(blocking=True)
