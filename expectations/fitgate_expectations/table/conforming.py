"""Gives a column of new data the types and the spellings that its training column had."""

from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.arrays import Ints
from fitgate_expectations.table import cells, gaps, numerals
from fitgate_expectations.table.columns import UNSEEN, Column, Kind, put
from fitgate_expectations.table.text import all_match, without
from fitgate_expectations.wording import counted, option

_FEW_ROWS = 200
# NumPy spells a dtype so slowly that a served row would feel it.
_name_of = cache(str)


def refusal(column: Column, series: pd.Series, rows: Ints) -> FitgateError:
    """The error for the unreadable cells at `rows`."""
    style = column.style
    more = f", and {counted(len(rows) - 1, 'more row')} cannot be read" if len(rows) > 1 else ""
    return FitgateError(
        f"Column {column.name!r} should hold {column.contents}"
        f"{' with a decimal comma' * (style.decimal == ',' and column.kind is Kind.NUMBER)}, but "
        f"row {series.index[rows[0]]} has {str(series.iloc[rows[0]])[:60]!r}{more}. Correct that "
        f"cell, or empty it to make it a gap.{_other_style(column)}"
    )


def _other_style(column: Column) -> str:
    if column.kind is Kind.FLAG:
        return ""
    name = "date_format" if column.kind is Kind.DATE else "decimal"
    return f" To read a file that is spelled another way, pass {option(name)}."


def require_readable(column: Column, series: pd.Series) -> None:
    """Refuse a cell that is not what the column holds."""
    if len(rows := column.unreadable(series)):
        raise refusal(column, series, rows)


def is_plain(column: Column, series: pd.Series) -> bool:
    """Whether any program would read these numbers alike: they have no unit, comma or the like."""
    found = cells.distinct(series)[1]
    if cells.native(found) is not None:
        return True
    text = cells.as_text(found)
    text = without(text, column.are_gaps(text))
    return column.style.decimal == "." and all_match(text, numerals.PLAIN)


def is_as_trained(column: Column, dtype: object) -> bool:
    """Whether the dtype alone shows that `conformed` would change nothing."""
    if column.kind is Kind.CATEGORY or column.style.gaps or column.tick_box:
        return False
    return (_name_of(dtype) if isinstance(dtype, np.dtype) else str(dtype)) == column.dtype


def conformed(column: Column, series: pd.Series) -> pd.Series:
    """The cells as the column's `dtype` or levels have them; `series` itself if they do already.

    A declared gap and an unreadable cell become gaps, and an empty tick box becomes no.
    """
    if column.kind is Kind.CATEGORY:
        return _respelled(column, series)
    if column.kind is Kind.FLAG and column.levels:
        return _flag_words(column, series)
    if not column.dtype and not column.is_native(series):
        return _without_declared(column, series)
    series = _typed(column, series)
    if column.kind is Kind.DATE:
        return series
    if column.tick_box and series.hasnans:
        series = series.fillna(False if series.dtype.kind == "b" else 0)
    # Among integers, a fill would be rounded.
    has_fractions = "float" in column.dtype.lower() or not (column.step or column.dtype)
    if has_fractions and series.dtype.kind != "f" and not cells.exceeds_float(series):
        return series.astype(float)
    return series


def with_trained_dtype(column: Column, series: pd.Series) -> pd.Series:
    """Numbers in the column's dtype of integers or booleans, if that loses nothing."""
    if not cells.holds_numbers(series) or isinstance(series.dtype, pd.SparseDtype):
        return series
    with suppress(TypeError, ValueError), np.errstate(invalid="ignore"):
        typed = series.astype(column.dtype)
        if np.array_equal(cells.numbers(typed), cells.numbers(series), equal_nan=True):
            return typed
    return series


def _typed(column: Column, series: pd.Series) -> pd.Series:
    if column.is_native(series):
        if column.kind is Kind.DATE and _is_in_another_zone(series, column.dtype):
            return _in_zone(series, column.dtype)
        return _without_declared(column, series)
    codes, found = cells.distinct(series)
    values = column.values(found)
    if column.kind is Kind.DATE:
        values = _in_zone(values, column.dtype)
    elif values.dtype.kind != "f" and (codes < 0).any():
        values = values.convert_dtypes()
    taken = values.array.take(codes, allow_fill=True)
    return _without_declared(column, pd.Series(taken, index=series.index, name=series.name))


def _is_in_another_zone(moments: pd.Series, dtype: str) -> bool:
    if moments.dtype.kind != "M" or not dtype.startswith("datetime64"):
        return False
    zone = getattr(pd.api.types.pandas_dtype(dtype), "tz", None)
    is_arrow = isinstance(moments.dtype, pd.ArrowDtype)
    return not is_arrow and cells.dtype_name(moments) != dtype and moments.dt.tz != zone


def _in_zone(moments: pd.Series, dtype: str) -> pd.Series:
    if moments.dtype.kind == "m" or not dtype.startswith("datetime64"):
        return moments
    wanted, moments = pd.api.types.pandas_dtype(dtype), pd.to_datetime(moments, utc=True)
    moments = moments.dt.tz_convert(getattr(wanted, "tz", None))
    return moments.astype(wanted) if "[ns" in dtype or "[us" in dtype else moments


def _without_declared(column: Column, series: pd.Series) -> pd.Series:
    if not column.style.gaps or series.dtype.kind in "Mmb":
        return series
    if cells.holds_numbers(series):
        declared = np.isin(cells.numbers(series), gaps.as_numbers(column.style.gaps))
    else:
        declared = np.isnan(column.floats(series)) & series.notna().to_numpy()
    return cells.with_gaps(series, declared) if declared.any() else series


def _are_levels(column: Column, series: pd.Series) -> bool:
    """Whether a few cells are all known levels, which is far quicker to see than to mend."""
    if len(series) > _FEW_ROWS or not isinstance(series.dtype, pd.StringDtype):
        return False
    return all(cell in column.codes or not isinstance(cell, str) for cell in series.tolist())


def _flag_words(column: Column, series: pd.Series) -> pd.Series:
    if _are_levels(column, series) and not column.tick_box:
        return series
    if len(strays := column.unreadable(series)):
        series = series.mask(np.isin(np.arange(len(series)), strays))
    bits = column.encode(series)
    words = np.array(column.levels, dtype=object)
    known = ~np.isnan(bits)
    if cells.content(series) != "string" and series.count():
        spelled = words[(bits == 1).astype(np.intp)]
        return pd.Series(spelled, series.index, "str", series.name).where(known)
    unspelled = ~series.isin(column.levels).to_numpy()
    if (rows := np.flatnonzero(unspelled & known)).size:
        series = put(series, rows, words[bits[rows].astype(np.intp)])
    return _without_declared(column, series)


def _respelled(column: Column, series: pd.Series) -> pd.Series:
    """Each cell as the level that it stands for. An unseen one takes the levels' type."""
    if _are_levels(column, series) and not column.dtype:
        return series
    codes, found = cells.distinct(series)
    in_words = not column.dtype and all(isinstance(level, str) for level in column.levels)
    new: list[object] = found.tolist()
    changed = False
    for at, cell in enumerate(new):
        level, code = cells.as_level(cell), column.code(cell)
        if np.isnan(code):
            spelled = None if cells.as_word(level).strip() in column.style.gaps else level
        elif code != UNSEEN:
            spelled = column.levels[int(code)]
        else:
            spelled = cells.as_word(level) if in_words else _as_number(level, column.dtype)
        if spelled != level:
            new[at], changed = spelled, True
    if not changed:
        return series
    taken = pd.Series([*new, None], dtype=object).take(codes).set_axis(series.index)
    if isinstance(series.dtype, pd.CategoricalDtype):
        return taken.astype("category").rename(series.name)
    return (taken.astype("str") if in_words else taken.convert_dtypes()).rename(series.name)


def _as_number(level: cells.Level, dtype: str) -> cells.Level:
    with suppress(ValueError):
        if isinstance(level, str) and dtype:
            return cells.as_level(pd.to_numeric(level))
    return level
