"""Small operations on Arrow text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray


def offsets_and_bytes(text: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Where each cell starts, then where the last ends, in the bytes of all the cells."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def matches(text: pa.Array, pattern: str) -> pa.Array:
    """Which cells are the pattern from end to end."""
    return pc.match_substring_regex(text, f"^(?:{pattern})$")


def head_matches(text: pa.Array, pattern: str) -> bool:
    """Whether the first few cells are the pattern. Arrow would compile it anew for each call."""
    cells = text[:8].to_pylist()
    return all(cell is None or re.fullmatch(pattern, cell, re.ASCII) for cell in cells)


def all_match(text: pa.Array, pattern: str) -> bool:
    """Whether every cell is the pattern."""
    return head_matches(text, pattern) and pc.all(matches(text, pattern), min_count=0).as_py()


def among(text: pa.Array, words: Iterable[str]) -> pa.Array:
    """Which cells are one of the words."""
    return pc.is_in(text, pa.array(list(words), pa.string()))


def without(values: pa.Array, unwanted: pa.Array) -> pa.Array:
    """The values, with nulls where `unwanted` is true."""
    return pc.if_else(unwanted, pa.scalar(None, values.type), values)


def to_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    """As pandas holds them; integers and booleans with gaps take its nullable dtypes."""
    if values.null_count and pa.types.is_boolean(values.type):
        return values.to_pandas(types_mapper=lambda _: pd.BooleanDtype())
    if values.null_count and pa.types.is_integer(values.type):
        dtype = pd.array(np.empty(0, values.type.to_pandas_dtype())).dtype
        return values.to_pandas(types_mapper=lambda _: dtype)
    series = values.to_pandas()
    # A view of Arrow's memory is read-only, and users expect to edit their frame.
    return series.copy() if isinstance(series.dtype, np.dtype) and not values.null_count else series


def from_series(series: pd.Series) -> pa.Array:
    """As one Arrow array, with nulls for gaps. Cells of mixed types become text."""
    try:
        values = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        values = pa.array(series.astype(object).astype("str"), from_pandas=True)
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
