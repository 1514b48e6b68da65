"""A typed column: how its cells become floats, and how floats become cells again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.table import cells, dates, gaps, numerals
from fitgate_expectations.table.cells import Level
from fitgate_expectations.table.styles import FLAG_WORDS, NO_WORDS, TICKS, YES_WORDS, Style
from fitgate_expectations.table.text import among, matches, to_series, without

#: The code of a level that is not among the column's `levels`: a new one, or a pooled one.
UNSEEN = -1.0
DAY = 86_400.0


class Kind(StrEnum):
    """What a column holds."""

    NUMBER = "number"
    FLAG = "flag"
    DATE = "date"
    CATEGORY = "category"
    IDENTIFIER = "identifier"
    TEXT = "text"
    CONSTANT = "constant"
    EMPTY = "empty"


#: Kinds whose values have an order: they take part in correlation and VIF.
ORDERED = frozenset({Kind.NUMBER, Kind.FLAG, Kind.DATE})
#: Kinds that a model can learn from.
FEATURES = ORDERED | {Kind.CATEGORY}


@dataclass(frozen=True)
class Column:
    """What was learned of one column, enough to read new data in the same way."""

    name: str
    kind: Kind
    #: A category's levels by code, or the two words of a flag.
    levels: tuple[Level, ...] = ()
    #: What is subtracted from huge integers.
    origin: int = 0
    #: Legal values are its multiples: 1 for integers, a day for plain dates, and 0 for any.
    step: float = 0.0
    #: Whether rare levels were taken out of `levels`, so that an unlisted one need not be new.
    pooled: bool = False
    #: Whether it is a flag that is left empty for no.
    tick_box: bool = False
    style: Style = field(default_factory=Style)
    #: The dtype that its numbers or times came in; empty if they came as text or objects.
    dtype: str = field(default="", compare=False)
    #: The levels that few rows share. They are never stored.
    rare: frozenset[Level] = field(default=frozenset(), compare=False, repr=False)

    @property
    def contents(self) -> str:
        """What an ordered column holds, for a sentence: `numbers in mm`."""
        spelled = self.style.date_format if self.kind is Kind.DATE else self.style.unit
        return f"{self.kind}s in {spelled}" if spelled else f"{self.kind}s"

    def shareable(self) -> Self:
        """The column without its rare levels, which it then encodes as `UNSEEN`."""
        if not self.rare:
            return self
        common = tuple(level for level in self.levels if level not in self.rare)
        return replace(self, levels=common, pooled=True, rare=frozenset())

    def encode(self, series: pd.Series) -> Floats:
        """Cells as floats. Never write to the result.

        Dates become seconds and levels become codes. A gap, an infinite value and an unreadable
        cell become NaN. A kind that is no feature gives 0 for every observed cell, which is all
        that the missingness checks need.
        """
        if self.kind is Kind.CATEGORY:
            codes, found = cells.distinct(series)
            return cells.spread(np.array([*map(self.code, found.tolist())], float), codes)
        if self.kind in ORDERED:
            values = self.floats(series)
            infinite = np.isinf(values)
            values = np.where(infinite, np.nan, values) if infinite.any() else values
            return np.nan_to_num(values) if self.tick_box else values
        if cells.holds_numbers(series):
            return np.where(np.isfinite(self.floats(series)), 0.0, np.nan)
        codes, found = cells.distinct(series)
        blank = False if cells.holds_times(found) else self.are_gaps(cells.as_text(found))
        return cells.spread(np.where(blank, np.nan, np.zeros(len(found))), codes)

    def floats(self, series: pd.Series) -> Floats:
        """The cells of an ordered column as floats, infinite ones included."""
        if not self.is_native(series):
            codes, found = cells.distinct(series)
            return cells.spread(self.floats(self.values(found)), codes)
        if cells.holds_times(series):
            return cells.seconds(series)
        values = cells.numbers(series, self.origin)
        if series.dtype.kind != "b" and (declared := gaps.as_numbers(self.style.gaps)):
            return np.where(np.isin(values + self.origin, declared), np.nan, values)
        return values

    def is_native(self, series: pd.Series) -> bool:
        """Whether the dtype itself holds what this ordered column does."""
        return (cells.holds_times if self.kind is Kind.DATE else cells.holds_numbers)(series)

    def values(self, found: pd.Series) -> pd.Series:
        """Cells that are not null, as numbers or times. A gap or an unreadable one becomes null."""
        held = cells.native(found)
        if held is not None and self.is_native(held):
            return held.where(held.isin((0, 1))) if self._may_exceed_flags(held) else held
        return to_series(self.read(cells.as_text(found, self.style.decimal)))

    def read(self, text: pa.Array) -> pa.Array:
        """Trimmed text as this ordered column's values, with nulls for what is none."""
        text = without(text, self.are_gaps(text))
        if self.dtype.startswith("timedelta"):
            text = without(text, matches(text, numerals.PLAIN))  # pandas would say nanoseconds
            return pa.array(pd.to_timedelta(text.to_pandas(), errors="coerce"))
        if self.kind is Kind.DATE:
            moments = dates.read(text, self.style)
            return moments.cast(pa.timestamp("us", "UTC")) if "," in self.dtype else moments
        if self.kind is Kind.FLAG:
            text = pc.utf8_lower(text)
            yes = TICKS if self.tick_box or self.style.check_marks else YES_WORDS
            for words, bit in ((yes, "1"), (NO_WORDS, "0")):
                text = pc.if_else(among(text, words), pa.scalar(bit, text.type), text)
            if self._is_yes_or_no:
                text = without(text, ~among(text, ("0", "1", "0.0", "1.0")))
        return gaps.without_numbers(numerals.read(text, self.style), self.style.gaps)

    def are_gaps(self, text: pa.Array) -> Mask:
        """Which trimmed cells spell a gap."""
        if self.kind in ORDERED:
            return gaps.among_values(text, self.style.gaps)
        return among(text, self.gap_words)

    def unreadable(self, series: pd.Series) -> Ints:
        """The positions of the cells that are neither gaps nor what this column holds."""
        is_sure = self.is_native(series) and not self._may_exceed_flags(series)
        if self.kind not in ORDERED or is_sure:
            return np.empty(0, np.intp)
        codes, found = cells.distinct(series)
        undeclared = replace(self, style=replace(self.style, gaps=()))
        unread = undeclared.values(found).isna().to_numpy()
        if unread.any():
            unread = unread & ~self.are_gaps(cells.as_text(found))
        return np.flatnonzero(np.append(unread, False)[codes])

    def code(self, cell: Any) -> float:
        """The code of a category's cell, which is not null."""
        level = cells.as_level(cell)
        if level in self.codes:
            return self.codes[level]
        word = cells.as_word(level).strip()
        if word in self.gap_words:
            return np.nan
        by_word, by_number = self._lookalikes
        word = cells.caseless(word) if self.style.any_case or isinstance(level, bool) else word
        return by_word.get(word, UNSEEN if isinstance(level, str) else by_number.get(level, UNSEEN))

    def legal(self, values: Floats) -> Floats:
        """The nearest values that the column can hold."""
        return np.rint(values / self.step) * self.step if self.step else values

    def decode(self, values: Floats, like: pd.Series) -> Any:
        """Encoded values, without gaps, as an array of cells of the sort that `like` holds."""
        values = self.legal(values)
        if self.kind is Kind.CATEGORY or (self.levels and not cells.holds_numbers(like)):
            return np.array(self.levels, dtype=object)[values.astype(np.intp)]
        if self.kind is Kind.DATE:
            return self._times(values, like)
        exact = np.array([self.origin + int(v) for v in values], object) if self.origin else values
        if like.dtype.kind == "b":
            return values.astype(bool)
        if cells.holds_numbers(like):
            return exact
        native: list[Any] = [int(v) for v in exact] if self.step else exact.tolist()
        if (content := cells.content(like)) == "string":
            native = [numerals.spell(v, self.style) for v in native]
        elif content == "decimal":
            native = [Decimal(str(v)) for v in native]
        return np.array(native, dtype=object)

    def to_state(self) -> dict[str, Any]:
        """The column as JSON values. Store only one that is `shareable`."""
        usual = vars(Style())
        style = {name: value for name, value in vars(self.style).items() if value != usual[name]}
        plain = ("name", "origin", "step", "pooled", "tick_box", "dtype")
        state = {name: getattr(self, name) for name in plain}
        return {**state, "kind": self.kind.value, "levels": list(self.levels), "style": style}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The column that `to_state` stored."""
        stored = state.get("style", {}).items()
        style: dict[str, Any] = {n: tuple(v) if isinstance(v, list) else v for n, v in stored}
        own = {"kind": Kind(state["kind"]), "levels": tuple(state["levels"])}
        return cls(**{**state, **own, "style": Style(**style)})

    @cached_property
    def codes(self) -> dict[Level, float]:
        """Each level's code."""
        return {level: float(code) for code, level in enumerate(self.levels)}

    @cached_property
    def gap_words(self) -> frozenset[str]:
        """The trimmed cells that are gaps here, even if it holds words."""
        words = gaps.among_words(self.style.gaps, na_is_level=self.style.na_is_level)
        return words.difference(self.levels)

    @property
    def _is_yes_or_no(self) -> bool:
        """Among 0 and 1 alone, a 2 may be a count that training never saw. Here it is an error."""
        return self.kind is Kind.FLAG and (bool(self.levels) or self.dtype.startswith("bool"))

    def _may_exceed_flags(self, numbers: pd.Series) -> bool:
        return self._is_yes_or_no and numbers.dtype.kind != "b"

    @cached_property
    def _lookalikes(self) -> tuple[dict[str, float], dict[float, float]]:
        """Codes for new data that spells a number as text, or has lost the zeros of `02134`."""
        words = [cells.as_word(level).strip() for level in self.levels]
        by_word = {str(level): code for level, code in self.codes.items()}
        for code, word in enumerate(words):
            by_word[word] = float(code)
            if self.style.any_case or word.lower() in FLAG_WORDS[0]:
                by_word.setdefault(cells.caseless(word), float(code))
        digits = {word: by_word[word] for word in words if word.isdecimal()}
        if len(set(map(len, digits))) == 1 and not any("." in word for word in words):
            for word, found in digits.items():  # as a spreadsheet or pandas saves them again
                number_text = word.lstrip("0") or "0"
                by_word |= {number_text: found, f"{number_text}.0": found}
        by_number: dict[float, float] = {}
        for code in np.flatnonzero(matches(pa.array(words, pa.string()), numerals.PLAIN)).tolist():
            number = float(words[code])
            by_number[number] = UNSEEN if number in by_number else float(code)
        return by_word, by_number

    def _times(self, values: Floats, like: pd.Series) -> Any:
        ticks = np.rint(values * 1e6).astype(np.int64)
        content = cells.content(like)
        if like.dtype.kind == "m" or content.startswith("timedelta"):
            return pd.array(ticks.view("m8[us]"))
        moments = pd.DatetimeIndex(ticks.view("M8[us]"))
        if content == "string":
            usual = "%Y-%m-%d" if self.step == DAY else "%Y-%m-%d %H:%M:%S"
            return moments.strftime(self.style.date_format or usual).array
        if content == "date":
            return moments.date
        zone = getattr(like.dt, "tz", None) if cells.holds_times(like) else None
        return (moments.tz_localize("UTC").tz_convert(zone) if zone else moments).array


def put(series: pd.Series, rows: Ints, new: Sequence[Any] | Any) -> pd.Series:
    """A copy of `series` with new cells at the positions `rows`. Other cells and the dtype stay."""
    array = series.array.copy()
    if isinstance(series.dtype, pd.CategoricalDtype):
        array = array.add_categories([v for v in pd.unique(new) if v not in array.categories])
    try:
        array[rows] = pd.array(new, dtype=array.dtype)
    except (TypeError, ValueError):
        # New data may bring a wholly empty column as floats, which cannot hold a level or a date.
        if series.count():
            raise
        return put(series.astype(object), rows, np.asarray(new, dtype=object))
    return pd.Series(array, index=series.index, name=series.name, dtype=array.dtype, copy=False)
