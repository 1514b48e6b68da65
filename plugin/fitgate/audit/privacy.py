"""What may go to a store that is not allowed rows. `Run` passes all that it logs through here.

Checks and steps keep cells out of what they say and store, but for the fields that are meant to
hold them. Those fields are emptied here. In case something slips, what remains is searched for the
table's private cells: in quotes, as a word, as a whole text, or as a number that is no count.
"""

import html
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

import fitgate
import fitgate_expectations
from fitgate.audit.private_cells import PrivateCells, as_quoted
from fitgate.core.json_values import jsonable
from fitgate.core.results import Measurement
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.repair.result import FixResult
from fitgate_expectations.findings import Finding
from fitgate_expectations.table.frames import is_spark_frame
from fitgate_expectations.wording import listed

Value = TypeVar("Value")
#: Says whether a text is a private cell, or gives None if it is no cell.
_Judge = Callable[[str], bool | None]

WITHHELD = "(withheld)"
#: GX's own Expectations whose observed value is a cell.
OBSERVE_A_CELL = tuple(f"expect_column_{what}_to_be_between" for what in ("min", "max", "median"))
#: Fields that hold fitted state, which must reach the store unchanged or not at all.
_FITTED = ("inputs", "needed", "outputs", "summary")
_PIECE = re.compile(
    r"""(?<!\w)'(?P<quoted>(?:[^'\\]|\\.)+)'(?!\w)"""
    r"""|(?<!\w)"(?P<with_apostrophe>[^"']*'[^"]*)"(?!\w)"""
    r"|(?P<word>\d{4}-\d\d-\d\d \d\d:\d\d:[\d.:+]*\d|-?\w(?:[^\s'\"]*\w)?)"
)
_NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?(e[-+]?\d+)?")


class Privacy:
    """Takes cells out of results, records and sentences."""

    def __init__(self) -> None:
        self._cells: PrivateCells | None = None
        self._public: set[str] = set()
        self._rows = self._size = 0

    def protect(self, table: Table, settings: Settings) -> None:
        """Search for this table's cells from now on. One that is not in memory cannot be."""
        if not is_spark_frame(table.given):
            self._cells = PrivateCells(table, settings)
            self._rows, self._size = max(len(table.given), 10_000), max(table.given.size, 10_000)
            self.allow([table.name, table.path, table.tags, table.profile.names, vars(settings)])

    def allow(self, typed: Any) -> None:
        """Let through the names and values in what the user typed, such as options or a suite."""
        for text in map(str, _leaves(jsonable(typed))):
            self._public |= {text, repr(text)[1:-1], *re.split(r"[\s=:]+", text)}

    def shareable(self, value: Value) -> Value:
        """A copy of a result, a record or a text, without cells."""
        if self._cells is None:
            return cast(Value, self._rebuilt(value, lambda _: False))
        suspects: set[str] = set()
        self._rebuilt(value, suspects.add)
        self._cells.look_up(suspects)
        return cast(Value, self._rebuilt(value, self._cells.is_private))

    def holds_a_cell(self, stored: Any) -> bool:
        """Whether a text in some JSON values is a private cell.

        Numbers are not judged: a mean of neighbouring values may well equal one of them.
        """
        if self._cells is None:
            return False
        texts = {one for one in _leaves(stored) if isinstance(one, str) and self._is_foreign(one)}
        self._cells.look_up(texts)
        return any(map(self._cells.is_private, texts))

    def _rebuilt(self, value: Any, judge: _Judge) -> Any:
        if isinstance(value, str):
            return self._sentence(value, judge)
        if isinstance(value, int | float | np.number):
            return math.nan if self._is_no_count(value) and judge(str(value)) else value
        if isinstance(value, Mapping):
            return {self._rebuilt(k, judge): self._rebuilt(v, judge) for k, v in value.items()}
        if isinstance(value, list | tuple):
            items = [self._rebuilt(item, judge) for item in value]
            return getattr(value, "_make", type(value))(items)
        if not is_dataclass(value) or isinstance(value, type):
            return value
        value = _without_cell_fields(value)
        names = [one.name for one in fields(value) if one.init and one.name not in _FITTED]
        changes = {
            name: self._rebuilt(getattr(value, name), judge)
            for name in (
                ["decisions"] if "decisions" in names else names
            )  # a step's rest is fitted
        }
        if "notes" in changes:  # they quote a file's text, which the table no longer holds
            changes["notes"] = self._rebuilt(changes["notes"], _unless_shared(judge, value.notes))
        return replace(value, **changes)

    def _sentence(self, text: str, judge: _Judge) -> str:
        if self._cells is None or text in self._public:
            return text

        def masked(found: re.Match[str]) -> str:
            piece = html.unescape(found[cast(str, found.lastgroup)])  # Markdown is escaped
            if piece in self._public:
                return found[0]
            if found.lastgroup != "word":
                return WITHHELD if judge(as_quoted(piece)) else found[0]
            if _NUMBER.fullmatch(piece):
                suspect = self._is_no_count(float(piece.replace(",", "")))
            else:
                suspect = self._is_foreign(piece)
            return WITHHELD if suspect and judge(piece) else found[0]

        if " " in text and judge(text) and self._is_foreign(text):
            return WITHHELD
        cleaned = _PIECE.sub(masked, text)
        return text if cleaned == text else cleaned  # an enum stays one

    def _is_foreign(self, text: str) -> bool:
        """Whether neither the user's options nor fitgate's own words explain a text."""
        return text not in self._public and not _is_our_own(text)

    def _is_no_count(self, number: Any) -> bool:
        """Whether a number is no position, count or ratio of counts, which cells often equal."""
        if self._cells is None or not math.isfinite(number) or str(number) in self._public:
            return False
        if number == int(number):
            return bool(abs(number) > self._size)
        ratio = Fraction(float(number)).limit_denominator(self._rows)
        return abs(ratio.numerator) > self._size or not math.isclose(ratio, number, rel_tol=1e-15)


def _without_cell_fields(record: Any) -> Any:
    """A record without what its fields hold of cells by design."""
    if isinstance(record, Finding):
        if record.check in OBSERVE_A_CELL and record.value is not None:
            record = replace(record, seen=f"Failed on {listed(record.columns)}.", value=None)
        return replace(record, quote="", cases=None)
    if isinstance(record, Measurement) and record.check in OBSERVE_A_CELL:
        return replace(record, observed=None)
    if isinstance(record, FixResult) and record.changes is not None:
        return replace(record, changes=record.changes.drop(columns="old", errors="ignore"))
    return record


def _unless_shared(judge: _Judge, notes: Iterable[str]) -> _Judge:
    """A judge for whom anything that these notes quote is private, unless it is shown not to be."""
    pieces = (found["quoted"] for note in notes for found in _PIECE.finditer(note))
    quoted = set(map(as_quoted, filter(None, pieces)))
    return lambda text: text in quoted and judge(text) is not False and not _is_our_own(text)


def _leaves(value: Any) -> list[Any]:
    """The keys and scalars of some JSON values."""
    if isinstance(value, dict):
        return [*value, *_leaves(list(value.values()))]
    return (
        [leaf for item in value for leaf in _leaves(item)] if isinstance(value, list) else [value]
    )


@lru_cache(maxsize=4096)
def _is_our_own(text: str) -> bool:
    """Whether fitgate itself has this text. A cell "critical" must not blank every severity."""
    source, words = _source()
    return text in words or (not text.isalnum() and text in source)


@cache
def _source() -> tuple[str, frozenset[str]]:
    folders = [Path(package.__path__[0]) for package in (fitgate, fitgate_expectations)]
    source = "".join(file.read_text("utf-8") for one in folders for file in one.rglob("*.py"))
    return source, frozenset(re.findall(r"[^\W_]+", source))
