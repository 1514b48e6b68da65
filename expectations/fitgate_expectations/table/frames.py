"""Accepts a table in memory, and finds its columns by name."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from fitgate_expectations.errors import FitgateError, suggestion
from fitgate_expectations.limits import require_size
from fitgate_expectations.wording import listed

_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas frame, as it is, or one made from a Polars or Arrow table."""
    if not isinstance(table, pd.DataFrame):
        if not hasattr(table, "__arrow_c_stream__") or isinstance(table, pd.Series):
            raise FitgateError(
                f"Expected a pandas, Polars or Arrow table, but got {type(table).__name__}. "
                "Wrap it in pandas.DataFrame."
            )
        table = _from_arrow(table)
    require_size(*table.shape)
    return _without_views(table)


def is_spark_frame(table: Any) -> bool:
    """Whether this is a Spark DataFrame, without importing Spark to find out."""
    return type(table).__module__.startswith("pyspark.sql")


def column_names(frame: pd.DataFrame) -> tuple[str, ...]:
    """The labels as text, which is how every record names a column. Repeats are refused."""
    names = tuple(map(str, frame.columns.tolist()))
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise FitgateError(f"More than one column is named {listed(repeated)}. Rename them.")
    return names


def require_columns(wanted: Iterable[str], names: Sequence[str], role: str = "column") -> None:
    """Refuse a name that the table does not have, and suggest the nearest."""
    present = set(names)
    for name in wanted:
        if name not in present:
            raise FitgateError(
                f"The table has no column {name!r} to use as {role}. {suggestion(name, names)}"
            )


def _without_views(frame: pd.DataFrame) -> pd.DataFrame:
    """pandas can hold Arrow's views of text and bytes, but can do nothing with them."""
    for position, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, pd.ArrowDtype) and (whole := _VIEWS.get(dtype.pyarrow_dtype)):
            cells = pa.array(frame.iloc[:, position].array).cast(whole)
            frame = frame.copy(deep=False)
            frame.isetitem(position, pd.arrays.ArrowExtensionArray(cells))
    return frame


def _from_arrow(table: Any) -> pd.DataFrame:
    arrow = pa.table(table)
    # NumPy has no gap for integers or booleans, and would turn them into floats and objects.
    with_gaps = {column.type for column in arrow.columns if column.null_count}
    lossy = {t for t in with_gaps if pa.types.is_integer(t) or pa.types.is_boolean(t)}
    return arrow.to_pandas(types_mapper=lambda t: pd.ArrowDtype(t) if t in lossy else None)
