"""Small operations on Arrow text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.stats.arrays import Mask

_FEW_CELLS = 64


def matches(text: pa.Array, pattern: str) -> Mask:
    """Which cells are the pattern from end to end. A null is not."""
    if len(text) <= _FEW_CELLS:  # Arrow would compile the pattern anew for each call
        whole = re.compile(pattern, re.ASCII).fullmatch
        return np.array([c is not None and bool(whole(c)) for c in text.to_pylist()], bool)
    return np.asarray(pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(False))


def all_match(text: pa.Array, pattern: str) -> bool:
    """Whether every cell is the pattern, or null."""
    parts = (text[:8], text)
    return all(matches(part, pattern).sum() == len(part) - part.null_count for part in parts)


def among(text: pa.Array, words: Iterable[str]) -> Mask:
    """Which cells are one of the words."""
    return np.asarray(pc.is_in(text, pa.array(list(words), pa.string())))


def present(values: pa.Array) -> Mask:
    """Which values are not null."""
    return np.asarray(values.is_valid())


def without(values: pa.Array, unwanted: Mask | pa.Array) -> pa.Array:
    """The values, with nulls where `unwanted` is true."""
    return pc.if_else(unwanted, pa.scalar(None, values.type), values)


def spread_sample(text: pa.Array, most: int = _FEW_CELLS) -> pa.Array:
    """A few cells from all over, nulls apart."""
    text = text.drop_null()
    return text if len(text) <= most else text.take(np.linspace(0, len(text) - 1, most, dtype=int))


def to_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    """As pandas holds them; integers and booleans with gaps take its nullable dtypes."""
    if values.null_count and pa.types.is_boolean(values.type):
        return values.to_pandas(types_mapper=lambda _: pd.BooleanDtype())
    if values.null_count and pa.types.is_integer(values.type):
        # Its buffers are new, so they need no copy, and pandas never reads what a gap covers.
        joined = pa.concat_arrays(getattr(values, "chunks", [values]))
        valid, numbers = joined.buffers()
        seen = np.unpackbits(np.frombuffer(valid, np.uint8), count=len(joined), bitorder="little")
        whole = np.frombuffer(numbers, joined.type.to_pandas_dtype(), len(joined))
        return pd.Series(pd.arrays.IntegerArray(whole, seen == 0), copy=False)
    series = values.to_pandas()
    # A view of Arrow's memory is read-only, and users expect to edit their frame.
    is_view = isinstance(series.dtype, np.dtype) and not values.null_count
    return series.copy() if is_view and getattr(values, "num_chunks", 1) == 1 else series
