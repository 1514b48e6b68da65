"""Decides what kind of column a series is, from its dtype, its values and its name."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api import types

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import FEWEST_SHARING_ROWS, MAX_LEVELS
from fitgate_expectations.stats.arrays import Floats, is_constant
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import DAY, ORDERED, Column, Kind

# With fewer rows, all-different values are no sign of an identifier.
_FEWEST_IDENTIFIED_ROWS = 20
_FEWEST_NAMED_ROWS = 5
_KEY_WORDS = {"id", "pid", "uid", "uuid", "guid", "key"}
_COUNTER_WORDS = {"index", "idx", "row", "rownum", "order", "no", "nr", "number", "num", "serial"}
_VARIABLE_NAME = r"[a-hj-mo-zA-HJ-MO-Z]_?\d*"  # x or t2 is a variable; i and n count rows
_NUMBER = r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[+-]?\d+)?|[+-]?inf(inity)?"  # 007 is a code
_ISO_DATE = r"\d{4}-\d\d-\d\d([t ]\d\d:\d\d.*)?"


def describe(series: pd.Series, kind: Kind | None = None, *, screen: bool = True) -> Column:
    """Describe a column, as `kind` if one is given.

    With `screen`, identifiers, free text, and constant and empty columns are told from features.
    Without it every column is a number, a flag, a date or a category, as an estimator needs.
    """
    name = str(series.name)
    if kind in (Kind.IDENTIFIER, Kind.TEXT):
        return Column(name, kind)
    native = cells.holds_numbers(series) or cells.holds_times(series)
    found = None if native and kind is not Kind.CATEGORY else _observed_levels(series)
    held = kind or _held_kind(series, found)
    if held in ORDERED:
        column = Column(name, held, origin=cells.exact_origin(series))
        return _describe_ordered(column, series, found, screen=screen, inferred=kind is None)
    assert found is not None
    screened = _screen_levels(series, found) if screen else None
    if screened and (kind is None or screened in (Kind.CONSTANT, Kind.EMPTY)):
        return Column(name, screened)
    if len(found) > MAX_LEVELS:
        raise FitgateError(
            f"Column {name!r} has {len(found):,} levels, and the limit for a category is "
            f"{MAX_LEVELS:,}. Pass it as an id, or leave it out."
        )
    levels = {cells.as_level(value) for value in found.tolist()}
    ordered = sorted(levels, key=lambda level: (isinstance(level, str), level))
    column = Column(name, Kind.CATEGORY, tuple(ordered), step=1.0)
    codes = column.encode(series)
    rows = np.bincount(codes[codes >= 0].astype(np.intp), minlength=len(ordered))
    rare = frozenset(ordered[code] for code in np.flatnonzero(rows < FEWEST_SHARING_ROWS))
    return replace(column, rare=rare)


def name_words(name: str) -> list[str]:
    """The lower-case words of a column name: `customerID` gives `customer`, `id`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _observed_levels(series: pd.Series) -> pd.Series:
    values = cells.distinct(series)[1]
    return values[~cells.blank(values)]


def _held_kind(series: pd.Series, found: pd.Series | None) -> Kind:
    if found is None:
        return Kind.DATE if cells.holds_times(series) else Kind.NUMBER
    if isinstance(series.dtype, pd.CategoricalDtype):
        return Kind.CATEGORY
    content = types.infer_dtype(found)
    if content in ("integer", "floating", "mixed-integer-float", "decimal"):
        return Kind.NUMBER
    if content in ("date", "datetime", "timedelta"):
        return Kind.DATE
    words = cells.folded(found)
    words = words[~words.isin(cells.GAP_WORDS)]
    if words.empty:
        return Kind.CATEGORY
    # Among words, `None` beside yes and no is more likely a third answer than a gap.
    if len(words) == len(found) and _flag_words(words):
        return Kind.FLAG
    if _all_match(words, _NUMBER):
        return Kind.NUMBER
    if _all_match(words, _ISO_DATE) and not np.isnan(cells.seconds(found[words.index])).any():
        return Kind.DATE
    return Kind.CATEGORY


def _flag_words(words: pd.Series) -> bool:
    return len(words) <= 8 and any(set(words) == set(pair) for pair in cells.FLAG_WORDS)


def _all_match(words: pd.Series, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, words.iloc[0]) and words.str.fullmatch(pattern).all())


def _describe_ordered(
    column: Column, series: pd.Series, found: pd.Series | None, *, screen: bool, inferred: bool
) -> Column:
    values = column.encode(series)
    lowest = float(np.fmin.reduce(values, initial=np.nan))
    highest = float(np.fmax.reduce(values, initial=np.nan))
    if np.isnan(lowest):
        return Column(column.name, Kind.EMPTY) if screen else column
    steps = (DAY, 1.0) if column.kind is Kind.DATE else (1.0,)
    step = next((step for step in steps if _multiples_of(step, values)), 0.0)
    if screen and is_constant(lowest, highest):
        return Column(column.name, Kind.CONSTANT)
    zero_or_one = step == 1 and lowest >= 0 and highest <= 1 and not column.origin
    if column.kind is Kind.FLAG:
        if not zero_or_one:
            raise FitgateError(
                f"Column {column.name!r} cannot be a flag: it runs from {lowest:g} to {highest:g}. "
                "Make it a category or a number."
            )
        return replace(column, levels=_flag_spellings(found), step=1.0)
    if column.kind is Kind.NUMBER and inferred and step:
        if zero_or_one and (lowest < highest or series.dtype.kind == "b"):
            return replace(column, kind=Kind.FLAG, step=1.0)
        if screen and _numbers_identify_rows(series, values, lowest, highest):
            return Column(column.name, Kind.IDENTIFIER)
    return replace(column, step=step)


def _multiples_of(step: float, values: Floats) -> bool:
    # The head settles most columns of floats without a pass over every row.
    parts = (values[:64], values)
    return not any((np.abs(np.rint(part / step) * step - part) > 0).any() for part in parts)


def _flag_spellings(found: pd.Series | None) -> tuple[cells.Level, ...]:
    if found is None:
        return ()
    spelling = dict(zip(cells.flags(found)[::-1], found.tolist()[::-1], strict=True))
    both = 0 in spelling and 1 in spelling
    return (cells.as_level(spelling[0]), cells.as_level(spelling[1])) if both else ()


def _numbers_identify_rows(
    series: pd.Series, values: Floats, lowest: float, highest: float
) -> bool:
    rows, span = len(values), highest - lowest + 1
    if rows < _FEWEST_NAMED_ROWS:
        return False
    words = name_words(str(series.name))
    named_key = bool(words) and words[-1] in _KEY_WORDS
    unnamed = str(series.name).strip() in ("", "#") or words[:1] == ["unnamed"]
    named_counter = unnamed or (bool(words) and words[-1] in _COUNTER_WORDS)
    # A split shuffles and thins a row number, but leaves it unique and dense.
    if named_key or (named_counter and rows >= _FEWEST_IDENTIFIED_ROWS and span <= 10 * rows):
        return len(pd.unique(values)) >= (0.9 if named_key else 1) * rows
    if re.fullmatch(_VARIABLE_NAME, str(series.name)):
        return False
    counts_rows = series.dtype.kind in "iu" and span == rows and lowest in (0, 1)
    return counts_rows and rows > _FEWEST_IDENTIFIED_ROWS and bool((np.diff(values) == 1).all())


def _screen_levels(series: pd.Series, found: pd.Series) -> Kind | None:
    if found.empty:
        return Kind.EMPTY
    observed = int(np.isfinite(Column("", Kind.TEXT).encode(series)).sum())
    if len(found) == 1:  # with gaps it is a tick box: present or absent
        return Kind.CONSTANT if observed == len(series) else None
    all_different = len(found) == len(series) >= _FEWEST_NAMED_ROWS
    mostly_different = len(found) > max(observed / 2, _FEWEST_IDENTIFIED_ROWS)
    if not (all_different or mostly_different or len(found) > MAX_LEVELS):
        return None
    spaces = found.head(1000).astype(str).str.strip().str.count(" ").mean()
    return Kind.TEXT if spaces >= 1.5 else Kind.IDENTIFIER
