"""The statistics of one table, each computed on first use and then shared.

Checks and selectors ask a `Profile`, never the data, so the same code decides on every engine.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeVar, cast

import pandas as pd

from fitgate_expectations.defaults import COLUMN_KINDS
from fitgate_expectations.stats.rows.duplicates import Duplicates
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.table.conventions import Conventions

if TYPE_CHECKING:
    from fitgate_expectations.engines.frame import FrameProfile
    from fitgate_expectations.findings import Verdict
    from fitgate_expectations.stats.collinearity.correlation import Correlations
    from fitgate_expectations.stats.collinearity.vif import Moments


class _OfPairs(Protocol):
    def subset(self, positions: Sequence[int]) -> Self: ...


Value = TypeVar("Value")
Pairwise = TypeVar("Pairwise", bound=_OfPairs)


class InfiniteCells(NamedTuple):
    """How many cells of a column are infinite, and the first one's position, if rows have one."""

    cell_count: int
    first_row: int | None


class UnreadableCells(NamedTuple):
    """How many cells of a column cannot be read, and those cells as a finding's `cases`.

    Where rows have no order, `cases` holds a few of the cells, and no `row`.
    """

    cell_count: int
    cases: pd.DataFrame


class Profile(ABC):
    """What the checks need to know of a table, wherever it lives."""

    def __init__(
        self,
        names: Sequence[str],
        kinds: Mapping[str, str] | None = None,
        conventions: Conventions | None = None,
    ) -> None:
        self.names, self.conventions = tuple(names), conventions or Conventions()
        self.kinds = {name: Kind(kind) for name, kind in (kinds or {}).items()}
        self._cache: dict[Hashable, Any] = {}

    def once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """The value stored under `key`, computed on the first call."""
        if key not in self._cache:
            self._cache[key] = compute()
        return cast(Value, self._cache[key])

    def forget(self, what: str) -> None:
        """Free the values whose keys start with `what`."""
        for key in list(self._cache):  # other checks may be adding to it
            if isinstance(key, tuple) and key[0] == what:
                self._cache.pop(key, None)

    def _pairwise(
        self, what: str, names: Sequence[str], measure: Callable[[], Pairwise]
    ) -> Pairwise:
        """What `measure` gives, unless it can be cut from an earlier answer for more columns."""
        earlier: list[tuple[dict[str, int], Pairwise]] = self.once(("pairwise", what), list)
        for positions, answer in earlier:
            if list(positions) == list(names):
                return answer
            if positions.keys() >= set(names):
                return answer.subset([positions[name] for name in names])
        earlier.append(({name: at for at, name in enumerate(names)}, measure()))
        return earlier[-1][1]

    def of_kind(self, names: Sequence[str], kinds: Collection[Kind]) -> tuple[str, ...]:
        """Those of `names` that are of one of `kinds`."""
        return tuple(column.name for column in self.columns(names) if column.kind in kinds)

    def settled_kinds(self, names: Sequence[str]) -> dict[str, str]:
        """These columns' kinds as an option, so that a changed table is not inferred anew."""
        found = self.columns(names)
        return {column.name: column.kind.value for column in found if column.kind in COLUMN_KINDS}

    def judged(self, judge: Callable[[Profile], Verdict]) -> Verdict:
        """The verdict of `judge`, with whatever the engine must add about how it was reached."""
        return judge(self)

    def at_hand(self) -> FrameProfile | None:
        """The whole table, if it is on this machine anyway."""
        return None

    @property
    @abstractmethod
    def row_count(self) -> int:
        """The number of rows."""

    @abstractmethod
    def columns(self, names: Sequence[str]) -> tuple[Column, ...]:
        """The typed columns."""

    @abstractmethod
    def gap_counts(self, names: Sequence[str]) -> dict[str, int]:
        """Each column's number of gaps, infinite and unreadable cells included."""

    @abstractmethod
    def infinite_cells(self, names: Sequence[str]) -> dict[str, InfiniteCells]:
        """The columns that have infinite cells."""

    @abstractmethod
    def unreadable_cells(self, names: Sequence[str]) -> dict[str, UnreadableCells]:
        """The columns that have cells which are neither gaps nor what the column holds."""

    @abstractmethod
    def gap_patterns(self, names: Sequence[str], most: int) -> list[tuple[tuple[str, ...], int]]:
        """The commonest sets of columns that are missing together, with their numbers of rows."""

    @abstractmethod
    def duplicates(self, names: Sequence[str], target: str | None) -> Duplicates:
        """How many rows repeat another in these columns, and how many disagree on the label."""

    @abstractmethod
    def level_counts(self, name: str, most: int) -> dict[cells.Level, int] | None:
        """The number of rows of each observed value, or None if there are over `most` values."""

    @abstractmethod
    def correlations(self, names: Sequence[str], method: str) -> Correlations:
        """The pairwise correlations of ordered columns, over all rows."""

    @abstractmethod
    def moments(self, names: Sequence[str]) -> Moments:
        """What VIF needs of ordered columns, over all rows."""

    @abstractmethod
    def in_memory(self, names: Sequence[str]) -> FrameProfile:
        """These columns on this machine: all rows, or a seeded sample if they are distributed."""
