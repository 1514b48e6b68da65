"""Decides what kind of column a series is, from its dtype, its values and its name."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import FEWEST_SHARING_ROWS, MAX_LEVELS
from fitgate_expectations.stats.arrays import Floats, Ints, is_constant
from fitgate_expectations.table import cells, dates
from fitgate_expectations.table.cells import Level
from fitgate_expectations.table.columns import DAY, ORDERED, Column, Kind
from fitgate_expectations.table.conventions import Conventions
from fitgate_expectations.table.guessing import AmbiguousError, evident_marks, guess
from fitgate_expectations.table.styles import spelled_like

# With fewer rows, all-different values are no sign of an identifier.
_FEWEST_IDENTIFIED_ROWS = 20
_FEWEST_NAMED_ROWS = 5
#: With fewer empty cells, a column of ones is a constant that has gaps.
LEAST_UNTICKED = 0.2
_MARKED_ROWS = 10_000
_KEY_WORDS = {"id", "pid", "uid", "uuid", "guid", "key"}
_COUNTER_WORDS = {"index", "idx", "row", "rownum", "order", "no", "nr", "number", "num", "serial"}
_VARIABLE_NAME = r"[a-hj-mo-zA-HJ-MO-Z]_?\d*"  # x or t2 is a variable; i and n count rows


def describe(
    series: pd.Series,
    kind: Kind | None = None,
    *,
    screen: bool = True,
    conventions: Conventions = Conventions(),  # noqa: B008
) -> Column:
    """Describe a column, as `kind` if one is given.

    With `screen`, identifiers, free text, and constant and empty columns are told from features.
    Without it every column is a number, a flag, a date or a category, as an estimator needs.
    """
    name = str(series.name)
    blank = Column(name, kind or Kind.TEXT, style=conventions.style(name))
    if kind in (Kind.IDENTIFIER, Kind.TEXT):
        return blank
    if kind is not Kind.CATEGORY and (held := _native_kind(series, kind, conventions)):
        column = replace(blank, kind=held, origin=cells.exact_origin(series))
        return _describe_ordered(_with_dtype(column, series), series, kind, screen, conventions)

    codes, found = cells.distinct(series)
    rows = np.bincount(codes[codes >= 0], minlength=len(found))
    if kind is None and isinstance(series.dtype, pd.CategoricalDtype):
        if screen and _unrepeated_kind(found, int(rows.sum()), len(series)):
            # The dtype only saves memory here, and must not make an identifier of measurements.
            plain = describe(series.astype(object), conventions=conventions)
            if plain.kind is Kind.DATE or (plain.kind is Kind.NUMBER and not plain.step):
                return plain
        column = guess(name, cells.as_text(found), rows, conventions, Kind.CATEGORY)
    else:
        column = _guessed(blank, found, rows, kind, screen, conventions)
    if column.kind in ORDERED:
        values = column.values(found)
        column = replace(column, origin=cells.exact_origin(values))
        if column.kind is Kind.FLAG:
            column = replace(column, levels=_flag_words(found, rows, cells.numbers(values)))
        if kind is not None:
            _require_mostly_readable(column, series)
        ordered = _describe_ordered(column, series, kind, screen, conventions)
        # `yes` alone is a flag only as a tick box.
        is_one_word = column.kind is Kind.FLAG and not (values == 0).any()
        if kind or ordered.tick_box or not is_one_word:
            return ordered
    column = _with_dtype(Column(name, Kind.CATEGORY, step=1.0, style=column.style), series)
    if name == conventions.target:
        column = replace(column, style=replace(column.style, any_case=True))
    return _describe_levels(column, found, rows, len(series), kind, screen)


def decimal_marks(frame: pd.DataFrame, kinds: Mapping[str, Kind]) -> set[str]:
    """The decimal marks that a frame's text has beyond doubt, or else the point of its floats."""
    columns = [s for name, s in frame.items() if kinds.get(str(name), Kind.NUMBER) is Kind.NUMBER]
    heads = (cells.distinct(s.head(_MARKED_ROWS))[1] for s in columns if s.dtype.kind in "OU")
    marks = evident_marks(cells.as_text(h) for h in heads if cells.content(h) == "string")
    floats = (cells.numbers(s.head(_MARKED_ROWS)) for s in columns if s.dtype.kind == "f")
    return marks or (
        {"."} if any((np.floor(values) < values).any() for values in floats) else set()
    )


def name_words(name: str) -> list[str]:
    """The lower-case words of a column name: `customerID` gives `customer`, `id`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def _with_dtype(column: Column, series: pd.Series) -> Column:
    return replace(column, dtype=cells.dtype_name(series))


def _native_kind(series: pd.Series, kind: Kind | None, conventions: Conventions) -> Kind | None:
    """The kind of a dtype of numbers or times, unless its cells must be read as something else."""
    if cells.holds_times(series):
        return Kind.DATE if kind in (None, Kind.DATE) else None
    if not cells.holds_numbers(series) or kind is Kind.DATE:
        return None
    given = conventions.date_format
    may_be_dates = kind is None and given and dates.is_digits(given)
    if may_be_dates and dates.fits(cells.as_text(series.dropna().head(64)), str(given)):
        return None
    return kind or Kind.NUMBER


def _guessed(
    blank: Column,
    found: pd.Series,
    rows: Ints,
    kind: Kind | None,
    screen: bool,
    conventions: Conventions,
) -> Column:
    as_read = conventions.columns.get(blank.name)
    if as_read and kind in (None, as_read.kind):
        return replace(blank, kind=as_read.kind)
    is_objects = kind is not Kind.CATEGORY and not cells.holds_numbers(found)
    objects = cells.native(found) if is_objects else None
    if objects is not None and (held := _native_kind(objects, kind, conventions)):
        return replace(blank, kind=held)
    text = cells.as_text(found, "." if kind is Kind.CATEGORY else blank.style.decimal)
    try:
        return guess(blank.name, text, rows, conventions, kind)
    except AmbiguousError:
        # An estimator has no option to settle it, and nothing depends on a column that is new.
        if kind or (screen and not conventions.columns):
            raise
        return replace(blank, kind=Kind.CATEGORY)


def _require_mostly_readable(column: Column, series: pd.Series) -> None:
    if (unreadable := len(column.unreadable(series))) > series.count() / 2:
        raise FitgateError(
            f"Column {column.name!r} should hold {column.kind}s, but {unreadable:,} of its cells "
            "are none. Give it another kind, or correct those cells."
        )


def _describe_ordered(
    column: Column, series: pd.Series, kind: Kind | None, screen: bool, conventions: Conventions
) -> Column:
    if column.kind is Kind.DATE and not column.style.date_format and conventions.date_format:
        column = replace(column, style=replace(column.style, date_format=conventions.date_format))
    values = column.encode(series)
    lowest = float(np.fmin.reduce(values, initial=np.nan))
    highest = float(np.fmax.reduce(values, initial=np.nan))
    no_feature = Column(column.name, Kind.EMPTY, style=column.style)
    if np.isnan(lowest):
        return no_feature if screen else column
    steps = (DAY, 1.0) if column.kind is Kind.DATE else (1.0,)
    step = next((step for step in steps if _multiples_of(step, values)), 0.0)
    zero_or_one = step == 1 and lowest >= 0 and highest <= 1 and not column.origin
    if screen and is_constant(lowest, highest):
        may_be_ticks = kind in (None, Kind.FLAG) and column.name != conventions.target
        if may_be_ticks and zero_or_one and lowest and np.isnan(values).mean() >= LEAST_UNTICKED:
            return replace(column, kind=Kind.FLAG, step=1.0, tick_box=True)
        if not len(column.unreadable(series)):  # or those cells would go unreported
            return replace(no_feature, kind=Kind.CONSTANT)
    if kind is Kind.FLAG and not zero_or_one:
        raise FitgateError(
            f"Column {column.name!r} cannot be a flag: it has other values than 0 and 1. "
            "Make it a category or a number."
        )
    if column.kind is Kind.NUMBER and kind is None and step:
        if zero_or_one and (lowest < highest or cells.content(series) == "boolean"):
            return replace(column, kind=Kind.FLAG, step=1.0)
        if screen and _numbers_identify_rows(series, values, lowest, highest):
            return replace(no_feature, kind=Kind.IDENTIFIER)
    return replace(column, step=step)


def _multiples_of(step: float, values: Floats) -> bool:
    # The head settles most columns of floats without a pass over every row.
    parts = (values[:64], values)
    return not any((np.abs(np.rint(part / step) * step - part) > 0).any() for part in parts)


def _flag_words(found: pd.Series, rows: Ints, bits: Floats) -> tuple[Level, ...]:
    """The commonest spellings of no and yes. One that never occurs is spelled like the other."""
    order = np.argsort(rows, kind="stable")
    words = dict(zip(bits[order].tolist(), map(cells.as_level, found.take(order)), strict=True))
    if 0 in words and 1 in words:
        return words[0], words[1]
    return spelled_like(str(words.get(0, words.get(1))).strip())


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


def _describe_levels(
    column: Column, found: pd.Series, rows: Ints, length: int, kind: Kind | None, screen: bool
) -> Column:
    observed = ~column.are_gaps(cells.as_text(found))
    found, rows = found[observed], rows[observed]
    if screen and kind is None and (sort := _unrepeated_kind(found, int(rows.sum()), length)):
        return Column(column.name, sort, style=column.style)
    if len(found) > MAX_LEVELS:
        raise FitgateError(
            f"Column {column.name!r} has {len(found):,} levels, and the limit for a category is "
            f"{MAX_LEVELS:,}. Pass it as an id, or leave it out."
        )
    counts = merged_counts(found.tolist(), rows, any_case=column.style.any_case)
    if screen and len(counts) <= 1 and (not counts or rows.sum() == length):
        return Column(column.name, Kind.CONSTANT if counts else Kind.EMPTY, style=column.style)
    levels = tuple(sorted(counts, key=lambda level: (isinstance(level, str), level)))
    rare = frozenset(level for level in levels if counts[level] < FEWEST_SHARING_ROWS)
    return replace(column, levels=levels, rare=rare)


def merged_counts(found: list[Level], rows: Ints, *, any_case: bool = False) -> dict[Level, int]:
    """The rows of each level, under its commonest spelling. Stray spaces make no level."""
    spellings: dict[Level, Level] = {}
    counts: dict[Level, int] = {}
    pairs = zip(map(cells.as_level, found), rows.tolist(), strict=True)
    for level, count in sorted(pairs, key=lambda pair: (-pair[1], str(pair[0]))):
        same = level.strip() if isinstance(level, str) else level
        same = cells.caseless(same) if any_case and isinstance(same, str) else same
        usual = spellings.setdefault(same, level)
        counts[usual] = counts.get(usual, 0) + count
    return counts


def _unrepeated_kind(found: pd.Series, observed: int, length: int) -> Kind | None:
    all_different = len(found) == length >= _FEWEST_NAMED_ROWS
    mostly_different = len(found) > max(observed / 2, _FEWEST_IDENTIFIED_ROWS)
    if not (all_different or mostly_different or len(found) > MAX_LEVELS):
        return None
    spaces = found.head(1000).astype(str).str.strip().str.count(" ").mean()
    return Kind.TEXT if spaces >= 1.5 else Kind.IDENTIFIER
