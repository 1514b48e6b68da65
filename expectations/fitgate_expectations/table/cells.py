"""Reads the cells of any pandas column as numbers, moments in time or levels."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from fitgate_expectations.stats.arrays import Floats, Ints, Mask

Level = str | int | float | bool

#: Gaps in any text column, once trimmed.
BLANKS = ("", "?")
#: Gaps only among numbers, dates or flags: among levels, `None` or `NA` may be a real one.
GAP_WORDS = (*BLANKS, "na", "n/a", "#n/a", "nan", "nat", "null", "none", "-", ".")
#: Pairs of words that spell a flag, false first.
FLAG_WORDS = (("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))

_LOW_BITS = 2047  # what a float64 cannot hold of a 64-bit integer
_PRIVATE_BITS = 2**32 - 1  # an origin is stored, and must not give the smallest cell away


def holds_numbers(series: pd.Series) -> bool:
    """Whether the dtype itself is boolean, integer or float."""
    return series.dtype.kind in "biuf"


def holds_times(series: pd.Series) -> bool:
    """Whether the dtype itself is a date, a timestamp or a duration."""
    return series.dtype.kind in "Mm"


def as_level(value: Any) -> Level:
    """A cell as a JSON scalar, so that levels can be stored and matched later."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    return value if isinstance(value, Level) else str(value)


def distinct(series: pd.Series) -> tuple[Ints, pd.Series]:
    """Each row's position among the distinct values (-1 for a null), and those values."""
    try:
        codes, values = pd.factorize(series)
    except (TypeError, NotImplementedError):  # lists and dicts have no hash
        codes, values = pd.factorize(series.astype(object).map(str, na_action="ignore"))
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(values.categories.dtype)
    return codes, pd.Series(values)


def spread(per_value: Floats, codes: Ints) -> Floats:
    """From one number per distinct value to one per row; a null becomes NaN."""
    return np.append(per_value, np.nan)[codes]


def folded(values: pd.Series) -> pd.Series:
    """Values as trimmed lower-case text."""
    return values.astype(str).str.strip().str.lower()


def blank(values: pd.Series) -> Mask:
    """Which values are empty text or a lone question mark."""
    if holds_numbers(values) or holds_times(values):
        return np.zeros(len(values), bool)
    return np.asarray(values.astype(str).str.strip().isin(BLANKS))


def exceeds_float(series: pd.Series) -> bool:
    """Whether the column has integers too large for a float to tell apart."""
    if series.dtype.kind not in "iu" or not series.count():
        return False
    return max(-int(series.min()), int(series.max())) > 2**53


def exact_origin(series: pd.Series) -> int:
    """What to subtract from such integers, so that a float keeps their differences."""
    return int(series.min()) & ~_PRIVATE_BITS if exceeds_float(series) else 0


def numbers(series: pd.Series, origin: int = 0) -> Floats:
    """Cells as floats less `origin`; NaN where a cell is no number. May be a view of the input."""
    if not holds_numbers(series):
        codes, values = distinct(series)
        parsed = pd.to_numeric(values.astype(object), errors="coerce")
        return spread(numbers(parsed, origin), codes)
    if origin and series.dtype.kind in "iu":
        whole = series.to_numpy(f"{series.dtype.kind}8", na_value=0)
        low = whole & _LOW_BITS
        return np.where(series.isna(), np.nan, (whole - low) - float(origin) + low)
    plain = isinstance(series.dtype, np.dtype)
    floats: Floats = series.to_numpy(float) if plain else series.to_numpy(float, na_value=np.nan)
    return floats - origin if origin else floats


def seconds(series: pd.Series) -> Floats:
    """Dates as seconds since 1970 and durations as seconds; NaN where a cell is neither."""
    if not holds_times(series):
        codes, values = distinct(series)
        if types.infer_dtype(values) == "timedelta":
            return spread(seconds(pd.to_timedelta(values)), codes)
        text = values.astype(str).str.strip()
        parsed = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        return spread(seconds(parsed), codes)
    if series.dtype.kind == "M":
        series = pd.to_datetime(series, utc=True, cache=False).dt.tz_localize(None)
    ticks = series.astype(f"{series.dtype.kind}8[us]").to_numpy()
    return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64) / 1e6)


def flags(series: pd.Series) -> Floats:
    """Booleans, 0 and 1, and words such as yes and no, as 0 and 1."""
    if holds_numbers(series):
        return numbers(series)
    codes, values = distinct(series)
    meaning = {word: float(bit) for pair in FLAG_WORDS for bit, word in enumerate(pair)}
    spelled = folded(values).map(meaning).to_numpy(float)
    return spread(np.where(np.isnan(spelled), numbers(values), spelled), codes)
