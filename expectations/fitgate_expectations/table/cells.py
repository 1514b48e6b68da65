"""The cells of any pandas column as plain arrays: distinct values, text, floats and seconds."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from fitgate_expectations.stats.arrays import Floats, Ints, Mask

Level = str | int | float | bool

_LOW_BITS = 2047  # what a float64 cannot hold of a 64-bit integer
_PRIVATE_BITS = 2**32 - 1  # an origin is stored, and must not give the smallest cell away


def holds_numbers(series: pd.Series) -> bool:
    """Whether the dtype itself is boolean, integer or float."""
    return series.dtype.kind in "biuf"


def holds_times(series: pd.Series) -> bool:
    """Whether the dtype itself is a date, a timestamp or a duration."""
    return series.dtype.kind in "Mm"


def content(series: pd.Series) -> str:
    """What pandas calls the cells, such as "string" or "decimal"."""
    is_category = isinstance(series.dtype, pd.CategoricalDtype)
    return str(types.infer_dtype(series.cat.categories if is_category else series, skipna=True))


def dtype_name(series: pd.Series) -> str:
    """The name of a dtype of numbers or times, even behind categories; empty for any other."""
    dtype = series.dtype
    dtype = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    if isinstance(dtype, pd.SparseDtype):
        dtype = dtype.subtype
    elif isinstance(dtype, pd.DatetimeTZDtype) and "(" in str(dtype.tz):  # a zone without a name
        dtype = pd.DatetimeTZDtype(dtype.unit, "UTC")
    return str(dtype) if dtype.kind in "biufMm" and "decimal" not in str(dtype) else ""


def as_level(value: Any) -> Level:
    """A cell as a JSON scalar, so that levels can be stored and matched later."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    return value if isinstance(value, Level) else str(value)


def as_word(value: Any) -> str:
    """A cell as text. A gap elsewhere makes a float of a whole number, which must not show."""
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return str(int(value) if is_whole else value)


def caseless(word: str) -> str:
    """A class label, whatever its letter case. Single letters are labels of their own."""
    return word.casefold() if len(word) > 1 else word


def distinct(series: pd.Series) -> tuple[Ints, pd.Series]:
    """Each row's position among the distinct values (-1 for a null), and those values."""
    try:
        codes, values = pd.factorize(series)
    except (TypeError, NotImplementedError):  # lists and dicts have no hash
        listed = pd.Series(series.tolist(), dtype=object)
        codes = pd.factorize(listed.map(str, na_action="ignore"))[0]
        found, first_rows = np.unique(codes, return_index=True)
        return codes, listed.take(first_rows[found >= 0]).reset_index(drop=True)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(values.categories.dtype)
    return codes, pd.Series(values)


def spread(per_value: Floats, codes: Ints) -> Floats:
    """From one number per distinct value to one per row; a null becomes NaN."""
    return np.append(per_value, np.nan)[codes]


def native(values: pd.Series) -> pd.Series | None:
    """Values in a dtype of numbers or times, if they are such, be it as Python objects."""
    if holds_numbers(values) or holds_times(values):
        return values
    held = content(values)
    if held in ("integer", "floating", "mixed-integer-float", "decimal", "boolean"):
        found = pd.to_numeric(values.astype(object), errors="coerce")
        return found if holds_numbers(found) else found.astype(float)
    if held in ("date", "datetime"):
        return pd.to_datetime(values.astype(object), utc=True).dt.tz_localize(None)
    return pd.to_timedelta(values) if held == "timedelta" else None


def as_text(values: pd.Series, decimal: str = ".") -> pa.Array:
    """Values, none of them null, as trimmed text. A number among them gets this decimal mark."""
    if isinstance(values.dtype, pd.StringDtype):
        text = pa.chunked_array(pa.array(values.array)).combine_chunks()
    else:
        words = [
            as_word(cell).replace(".", decimal) if types.is_number(cell) else str(cell)
            for cell in values.tolist()
        ]
        text = pa.array(words, pa.large_string())
    return pc.utf8_trim_whitespace(text)


def exceeds_float(series: pd.Series) -> bool:
    """Whether the column has integers too large for a float to tell apart."""
    if series.dtype.kind not in "iu" or not series.count():
        return False
    return max(-int(series.min()), int(series.max())) > 2**53


def exact_origin(series: pd.Series) -> int:
    """What to subtract from such integers, so that a float keeps their differences."""
    return int(series.min()) & ~_PRIVATE_BITS if exceeds_float(series) else 0


def numbers(series: pd.Series, origin: int = 0) -> Floats:
    """A column of numbers as floats less `origin`. May be a view of the input."""
    if origin and series.dtype.kind in "iu":
        whole = series.to_numpy(f"{series.dtype.kind}8", na_value=0)
        low = whole & _LOW_BITS
        return np.where(series.isna(), np.nan, (whole - low) - float(origin) + low)
    plain = isinstance(series.dtype, np.dtype)
    floats: Floats = series.to_numpy(float) if plain else series.to_numpy(float, na_value=np.nan)
    return floats - origin if origin else floats


def seconds(series: pd.Series) -> Floats:
    """A column of dates as seconds since 1970, or one of durations as seconds."""
    if series.dtype.kind == "M":
        series = pd.to_datetime(series, utc=True, cache=False).dt.tz_localize(None)
    ticks = series.astype(f"{series.dtype.kind}8[us]").to_numpy()
    return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64) / 1e6)


def with_gaps(series: pd.Series, where: Mask) -> pd.Series:
    """The cells, with gaps where a mask says."""
    # A gap would turn NumPy integers into floats, which lose the digits of a long id.
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "iub":
        series = series.convert_dtypes()
    return series.mask(where)
