"""Decides whether a column of text holds flags, dates, numbers or words, and in what style.

A column that is nearly all of one sort is of that sort. Its other cells are unreadable, which a
check reports, so a stray cell never takes a column out of the checks.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Ints, Mask
from fitgate_expectations.table import dates, gaps, numerals
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.table.conventions import Conventions
from fitgate_expectations.table.styles import CHECK_MARKS, FLAG_WORDS, TICKS, Style
from fitgate_expectations.table.text import (
    all_match,
    among,
    matches,
    present,
    spread_sample,
    without,
)
from fitgate_expectations.wording import option

_NEARLY_ALL = 0.8
_MOST_GAP_WORDS = 3
_LEVEL_SHARE = 0.01
_STARTS_A_NUMBER = f"[^A-Za-z]*[0-9\uff10-\uff19].*|[+-]?(?i:inf).*|{numerals.ANY_NUMBER}"
_CODE = r"[A-Za-z]+[- ]?\d[\w.-]*|\d+[A-Z]\w*|\d+(-\d+)+|0\d+"
_PHONE_OR_ADDRESS = r"\+\d{10,15}|((1\d\d|2[0-4]\d|25[0-5])\.){3}[12]\d\d"
_SAME_WIDTH = 0.99
# The spellings of no and of yes in a column. T, F and N side by side are more often codes.
_FLAG_SPELLINGS = (
    *(([no], [yes]) for no, yes in FLAG_WORDS),
    *(([tick],) for tick in TICKS[1:]),
    (["no", "n", "false"], ["yes", "y", "true"]),
)


class AmbiguousError(FitgateError):
    """Cells that can be read in two ways, with nothing to say which."""


def guess(
    name: str, text: pa.Array, rows: Ints, conventions: Conventions, kind: Kind | None = None
) -> Column:
    """The kind and style of distinct trimmed cells, each of which so many `rows` hold.

    If `kind` is given, only the style is in doubt. Words of any sort come back as a category.
    """
    cells = _Cells(name, text, rows, conventions, declared=kind is not None)
    ways = {Kind.FLAG: cells.as_flags, Kind.DATE: cells.as_dates, Kind.NUMBER: cells.as_numbers}
    for held, way in ways.items():
        if kind in (None, held) and (style := way() if cells.total else None):
            return Column(name, held, style=style)
    if kind in ways:
        return Column(name, kind, style=replace(cells.style, check_marks=kind is Kind.FLAG))
    style = replace(cells.style, na_is_level=gaps.are_codes_like_na(text))
    return Column(name, Kind.CATEGORY, style=style)


def evident_marks(columns: Iterable[pa.Array]) -> set[str]:
    """The decimal marks that some of these columns of trimmed text have beyond doubt."""
    found = set()
    for text in columns:
        sample = spread_sample(without(text, gaps.among_values(text)), 1000)
        if matches(sample, r".*\d[.,]\d.*").any():
            bare = numerals.bare(sample, numerals.with_affixes(sample, Style()))
            shares = {mark: matches(bare, numerals.grammar(mark)).mean() for mark in ".,"}
            if shares["."] != shares[","] and max(shares.values()) >= _NEARLY_ALL:
                found.add(max(shares, key=shares.__getitem__))
    return found


@dataclass(frozen=True)
class _Cells:
    """Each `as_` method gives the style in which the cells are of its sort, if they are."""

    name: str
    words: pa.Array
    word_rows: Ints
    conventions: Conventions
    declared: bool

    @cached_property
    def style(self) -> Style:
        return self.conventions.style(self.name)

    @cached_property
    def _observed(self) -> Mask:
        return ~gaps.among_values(self.words, self.style.gaps)

    @cached_property
    def text(self) -> pa.Array:
        return self.words.filter(self._observed)

    @cached_property
    def rows(self) -> Ints:
        return self.word_rows[self._observed]

    @cached_property
    def total(self) -> int:
        return int(self.rows.sum())

    def as_flags(self) -> Style | None:
        if not self._is_among(TICKS[1:]).any():
            return None
        # Beside yes and no, a common `None` is a third answer and no gap.
        loose = ~self._observed & ~among(self.words, gaps.among_words(self.style.gaps))
        if not self.declared and self._has_a_level(self.word_rows[loose]):
            return None
        digits = self._is_among(("0", "1"))
        for spellings in _FLAG_SPELLINGS:
            each = [self._is_among(words) for words in spellings]
            spelled = np.logical_or.reduce(each)
            in_words = all(map(np.any, each)) and self._share(spelled) > self._share(digits)
            if in_words and self._holds(spelled | digits):
                return replace(self.style, check_marks=spellings[0][0] in CHECK_MARKS)
        return None

    def as_dates(self) -> Style | None:
        given = self.conventions.date_format
        if not (given or self._some_are(f"{dates.ANY_DATE}|{dates.CLOCK}")):
            return None
        styles = dates.likely_styles(self.text, self.style, given)
        readings = [(dates.read(self.text, style), style) for style in styles]
        readings.sort(key=lambda reading: -self._share(present(reading[0])))
        if not readings or not self._holds(fit := present(readings[0][0]), dates.ANY_DATE):
            return None
        best, style = readings[0]
        for values, other in readings[1:]:
            if self._share(present(values)) == self._share(fit) and not values.equals(best):
                raise AmbiguousError(
                    f"The dates in column {self.name!r} can be read two ways. Pass "
                    f"{option('date_format', style.date_format)} or "
                    f"{option('date_format', other.date_format)}."
                )
        return dates.with_century(style, best)

    def as_numbers(self) -> Style | None:
        if not self._some_are(_STARTS_A_NUMBER):
            return None
        if all_match(self.text, r"\(\d\d?\)") and not self.declared:
            return None  # (1), (2) and (3) are labels
        style = numerals.with_affixes(self.text, self.style)
        bare = numerals.bare(self.text, style)
        padded = matches(bare, numerals.ZERO_PADDED) & (not self.declared)
        fits = {mark: matches(bare, numerals.grammar(mark)) & ~padded for mark in ".,"}
        given = self.conventions.decimal
        is_given = given is not None and self._share(fits[given]) >= _NEARLY_ALL
        mark = str(given) if is_given else max(fits, key=lambda mark: self._share(fits[mark]))
        marked = fits[mark] & matches(bare, ".*[.,].*")
        # No code has decimals in most rows, whatever the others hold.
        are_measured = marked.sum() > numerals.FEW_VALUES and self._share(marked) > 0.5
        holds = are_measured or self._holds(fits[mark], f"[<>≤≥~]?=? ?{numerals.ANY_NUMBER}")
        if not holds or self._are_codes(fits[mark], marked):
            return None
        if self._share(fits["."]) == self._share(fits[","]):
            mark = self._settled_mark(bare.filter(marked))
        elif mark == "," and self._is_a_list():
            return None
        return replace(style, decimal=mark, leading_zeros=not padded.any())

    def _holds(self, fits: Mask, alike: str = "") -> bool:
        """Whether the cells that fit make the column, and the others are strays."""
        if self.declared:
            return bool(fits.any())
        if fits.sum() <= numerals.FEW_VALUES:  # 1, 2 and 3+ are levels
            return self._share(fits) >= _NEARLY_ALL and not self._has_a_level(self.rows[~fits])
        if self._share(fits) >= _NEARLY_ALL:
            return True
        # Strays may be many if they are a word for a gap, or values in another unit or format.
        valued = fits | matches(self.text, alike or "$^")
        words = ~matches(self.text, r".*\d.*")
        explained = valued | (words & (words.sum() <= _MOST_GAP_WORDS))
        return self._share(explained) >= _NEARLY_ALL and self._share(fits) > self._share(valued) / 3

    def _are_codes(self, fits: Mask, marked: Mask) -> bool:
        """Whether whole numbers are codes, as beside `02134` or `C536379`, or past 64 bits."""
        if self.declared:
            return False
        if all_match(self.text.filter(fits), _PHONE_OR_ADDRESS):
            return True
        if self._share(marked) >= self._share(fits) / 2:
            return False
        widths = np.asarray(pc.utf8_length(self.text))
        usual = widths == np.bincount(widths[fits], self.rows[fits]).argmax()
        have_one_width = self._share(fits & usual) >= _SAME_WIDTH * self._share(fits)
        padded, codes = matches(self.text, r"0\d+"), ~fits & matches(self.text, _CODE)
        if have_one_width and (padded & usual & (widths > 2)).any():
            return True
        if self._share(padded) > 1 - _NEARLY_ALL:
            return True
        if codes.sum() >= FEWEST_SHARING_ROWS and self._share(codes) >= _LEVEL_SHARE:
            return True
        long = matches(self.text, r"-?\d{19,}")
        overflows = numerals.read(self.text.filter(long), Style()).type == pa.float64()
        return bool(overflows and self._share(long) > 1 - _NEARLY_ALL)

    def _is_a_list(self) -> bool:
        """Whether cells such as `1,2` list choices, in a table whose decimals have points."""
        known = self.conventions
        if known.decimal or self.declared:
            return known.decimal == "." and not self.declared
        are_few = len(self.text) <= numerals.FEW_VALUES
        return are_few and known.separator != ";" and "." in known.marks()

    def _settled_mark(self, marked: pa.Array) -> str:
        if mark := self.conventions.mark():
            return mark
        in_doubt = self.conventions.separator == ";" or self.conventions.marks()
        if not len(marked) or ("." in marked[0].as_py() and not in_doubt):
            return "."
        raise AmbiguousError(
            f"Column {self.name!r} has numbers like 1,234 or 1.234, whose mark may set off "
            f"decimals or thousands. Pass {option('decimal', '.')} or {option('decimal', ',')} to "
            "name the decimal mark."
        )

    def _some_are(self, pattern: str) -> bool:
        """A quick look that spares a column of words the rest."""
        commonest = self.text.take(np.argsort(-self.rows, kind="stable")[:2])
        samples = (spread_sample(self.text), commonest)
        return self.declared or any(matches(cells, pattern).mean() > 0.25 for cells in samples)

    def _has_a_level(self, rows: Ints) -> bool:
        return bool((rows >= max(FEWEST_SHARING_ROWS, _LEVEL_SHARE * self.total)).any())

    def _is_among(self, words: Iterable[str]) -> Mask:
        return among(self._lowered, words)

    @cached_property
    def _lowered(self) -> pa.Array:
        return pc.utf8_lower(self.text)

    def _share(self, cells: Mask) -> float:
        return float(self.rows[cells].sum() / self.total)
