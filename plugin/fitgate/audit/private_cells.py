"""Tells which of some texts and numbers are cells that a record must not hold."""

from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate_expectations.engines.targets import target_kind
from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.table.frames import column_names
from fitgate_expectations.threads import in_threads

# From this length a quotation may be the start of a cell that was cut short.
_CUT = 30


class PrivateCells:
    """A pandas table's cells that few rows share, and those of its ids and ignored columns.

    Class labels are never private. Nothing is indexed: a record holds few values, so those are
    looked for in the table.
    """

    def __init__(self, table: Table, settings: Settings) -> None:
        self._table, self._settings = table, settings
        self._private: dict[str, bool | None] = {}

    def look_up(self, texts: Iterable[str]) -> None:
        """Search the table for these texts, in one pass."""
        if new := {_folded(text) for text in texts} - self._private.keys():
            frame, hidden = self._table.given, {*self._settings.ids, *self._settings.ignore}
            search = partial(_counts, texts=new, numbers=_numbers(new))
            found = in_threads(search, (series for _, series in frame.items()))
            self._private |= dict.fromkeys(new)
            for name, counts in zip(column_names(frame), found, strict=True):
                fewest = 1 if name == self._classes else FEWEST_SHARING_ROWS
                for text, rows in counts.items():
                    if rows >= fewest and name not in hidden:
                        self._private[text] = False
                    elif self._private[text] is None:
                        self._private[text] = True

    def is_private(self, text: str) -> bool | None:
        """The answer for a text that was looked up, or None if it is no cell."""
        return self._private[_folded(text)]

    @cached_property
    def _classes(self) -> str | None:
        """The target, if it has classes."""
        target, profile = self._settings.target, self._table.profile
        if target is None or target not in profile.names:
            return None
        return (
            target if target_kind(profile, target, self._settings.target_kind).has_classes else None
        )


def as_quoted(text: str) -> str:
    """The text to look up for what `repr` put in quotes. A final `…` stands for any ending."""
    text = text.replace("\\\\", "\\")
    return f"{text.rstrip('.…')}…" if len(text) >= _CUT else text


def _folded(text: str) -> str:
    return text.strip().lower().encode(errors="replace").decode()


def _numbers(texts: Iterable[str]) -> dict[str, float]:
    numbers = {}
    for text in texts:
        with suppress(ValueError):
            numbers[text] = float(text.replace(",", ""))
    return {text: number for text, number in numbers.items() if number == number}


def _counts(series: pd.Series, texts: Collection[str], numbers: dict[str, float]) -> Counter[str]:
    """The number of rows that hold each text, or the number that it spells."""
    if series.dtype.kind in "iuf":
        if not numbers:
            return Counter()
        rows = _rows(pa.array(series.to_numpy(float, na_value=float("nan"))), numbers.values())
        return +Counter({text: rows.get(number, 0) for text, number in numbers.items()})
    try:
        cells = pa.array(series.astype(str), pa.large_string(), from_pandas=True)
    except (UnicodeError, pa.ArrowException):  # bytes, or halves of surrogate pairs
        cells = pa.array([_folded(str(cell)) for cell in series], pa.large_string())
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    counts = Counter(_rows(cells, texts))
    for text in texts:
        if text.endswith("…"):
            counts[text] = pc.sum(pc.starts_with(cells, text[:-1])).as_py() or 0
    return +counts


def _rows(cells: Any, wanted: Iterable[Any]) -> dict[Any, int]:
    found = cells.filter(pc.is_in(cells, pa.array(list(wanted), cells.type)))
    return {one["values"]: one["counts"] for one in pc.value_counts(found).to_pylist()}
