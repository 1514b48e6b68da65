"""Moves between Arrow arrays, their bytes and pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

Letter = np.uint8
Letters = NDArray[Letter]


def offsets_and_bytes(text: pa.Array) -> tuple[NDArray[np.int32], Letters]:
    """Where each cell starts, then where the last ends, in the bytes of all the cells."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(text) + 1, 4 * text.offset)
    return bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


def from_series(series: pd.Series) -> pa.Array:
    """As one Arrow array, with nulls for gaps. Cells of mixed types become text."""
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    try:
        values = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        values = pa.array(
            series.astype(object).map(str, "ignore"), pa.large_string(), from_pandas=True
        )
    return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
