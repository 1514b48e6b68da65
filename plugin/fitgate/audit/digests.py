"""Digests of every cell of a table. They follow the values, and not the dtypes or the index."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.table.frames import column_names, is_spark_frame
from fitgate_expectations.threads import in_threads

# MLflow's dataset digests hold 36 characters at most.
_DIGITS = 32


@dataclass(frozen=True)
class Digest:
    """A table's digest, and each column's. A Spark table has only the first."""

    table: str
    columns: Mapping[str, str]


def digest_table(table: Any) -> Digest:
    """The digest of the names, their order and all the cells."""
    if is_spark_frame(table):
        from fitgate.audit.spark_digest import spark_digest

        return Digest(spark_digest(table)[:_DIGITS], {})
    digests = in_threads(_digest_column, (series for _, series in table.items()))
    columns = dict(zip(column_names(table), digests, strict=True))
    return Digest(digest_values(list(columns.items())), columns)


def digest_values(values: Any) -> str:
    """The digest of JSON values."""
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:_DIGITS]


def _digest_column(series: pd.Series) -> str:
    digest = hashlib.sha256()
    for part in _canonical(_as_arrow(series)):
        digest.update(part)
    return digest.hexdigest()[:_DIGITS]


def _as_arrow(series: pd.Series) -> Any:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind == "f":
        return pa.array(series.to_numpy(float))
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    try:
        cells = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):  # mixed or odd objects
        return _spelled(series.astype(object).where(series.notna(), None))
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _spelled(values: Any) -> Any:
    return pa.array([None if v is None else ascii(v) for v in values], pa.large_string())


def _canonical(cells: Any) -> Iterator[Any]:
    """The bytes that stand for the cells, after a word for what they are."""
    kind = cells.type
    if cells.null_count == len(cells):
        kind, cells = pa.float64(), pa.nulls(len(cells), pa.float64())
    if pa.types.is_floating(kind) or pa.types.is_boolean(kind) or _fits_float(cells):
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False) + 0.0  # no -0.0
        np.copyto(values, np.nan, where=np.isnan(values))  # NaN has many bit patterns
        yield from (b"flags" if pa.types.is_boolean(kind) else b"numbers", values)
        return
    yield np.packbits(cells.is_null().to_numpy(zero_copy_only=False))
    if pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        ticks = cells.cast(pa.int64()).fill_null(0).to_numpy()
        per_second = 1000 ** ("s", "ms", "us", "ns").index(kind.unit)
        seconds, rest = np.divmod(ticks, per_second)
        label = f"times {kind.tz}" if pa.types.is_timestamp(kind) else "durations"
        yield from (label.encode(), seconds, rest * (10**9 // per_second))
        return
    try:
        texts = cells.cast(pa.large_string())
    except pa.ArrowException:  # lists, structs and bytes
        texts = _spelled(cells.to_pylist())
    texts = texts.fill_null("")
    lengths = pc.binary_length(texts).to_numpy()
    _, offsets, characters = texts.buffers()
    start = int(np.frombuffer(offsets, np.int64)[texts.offset])
    yield from (b"integers" if pa.types.is_integer(kind) else b"texts", lengths)
    yield memoryview(characters or b"")[start : start + int(lengths.sum())]


def _fits_float(cells: Any) -> bool:
    if not pa.types.is_integer(cells.type):
        return False
    return all(abs(end) <= 2**53 for end in pc.min_max(cells).as_py().values())
