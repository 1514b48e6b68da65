"""The statistics of a pandas frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fitgate_expectations.engines.profile import InfiniteCells, Profile, UnreadableCells
from fitgate_expectations.engines.tallies import ValueCounts
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.missing.gaps import commonest_patterns
from fitgate_expectations.stats.rows.duplicates import Duplicates, count_duplicates
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import ORDERED, Column
from fitgate_expectations.table.conventions import Conventions
from fitgate_expectations.table.frames import column_names
from fitgate_expectations.table.kinds import decimal_marks, describe

if TYPE_CHECKING:
    from fitgate_expectations.stats.collinearity.correlation import Correlations
    from fitgate_expectations.stats.collinearity.vif import Moments
    from fitgate_expectations.stats.ranks import Ranking

#: The key in a profile of the columns that were sorted for one check, and wait for the next.
RANKINGS = "rankings"


class FrameProfile(Profile):
    """The profile of a pandas frame. `screen` is as in `kinds.describe`."""

    def __init__(
        self,
        frame: pd.DataFrame,
        kinds: Mapping[str, str] | None = None,
        conventions: Conventions | None = None,
        *,
        screen: bool = True,
    ) -> None:
        super().__init__(column_names(frame), kinds, conventions)
        marks = cache(partial(decimal_marks, frame, self.kinds))
        self._with_marks = replace(self.conventions, marks=marks)
        self.frame = frame
        self._screen = screen
        self._positions = {name: position for position, name in enumerate(self.names)}

    @property
    def row_count(self) -> int:
        return len(self.frame)

    def narrowed(self, names: Sequence[str]) -> FrameProfile:
        """The profile of some columns, in the table's order, which keeps what is known of them."""
        dropped = set(self.names).difference(names)
        gone = [self._positions[name] for name in dropped]
        # Unlike `iloc`, `drop` copies no cells.
        frame = self.frame.set_axis(range(len(self.names)), axis=1).drop(columns=gone)
        frame.columns = self.frame.columns.delete(gone)
        narrow = FrameProfile(frame, self.kinds, self.conventions, screen=self._screen)
        # What is cached of a dropped column must go, or its memory would never be freed.
        narrow._cache = {
            key: value
            for key, value in self._cache.copy().items()
            if isinstance(key, tuple) and dropped.isdisjoint(key[1:])
        }
        return narrow

    def changed(self, frame: pd.DataFrame) -> FrameProfile:
        """The profile of this table after a step of its repair, whose columns keep their kinds."""
        roles = Conventions(target=self.conventions.target)
        return FrameProfile(frame, self.settled_kinds(self.names), roles)

    def series(self, name: str) -> pd.Series:
        """The column's cells, as the user gave them."""
        return self.once(("series", name), lambda: self.frame.iloc[:, self._positions[name]])

    def evidence(self, name: str) -> pd.Series:
        """The cells that the column is described from. A sample adds those it must not miss."""
        return self.series(name)

    def column(self, name: str) -> Column:
        """One typed column."""
        return self.once(
            ("column", name), lambda: self._described(self.series(name), screen=self._screen)
        )

    def _described(self, series: pd.Series, *, screen: bool = True) -> Column:
        kind = self.kinds.get(str(series.name))
        return describe(series, kind, screen=screen, conventions=self._with_marks)

    def columns(self, names: Sequence[str]) -> tuple[Column, ...]:
        return tuple(map(self.column, names))

    def values(self, name: str) -> Floats:
        """One encoded column. Never write to it: it may be the user's own memory."""
        return self.once(("values", name), lambda: self.column(name).encode(self.series(name)))

    def matrix(self, names: Sequence[str]) -> Floats:
        """A new column-major matrix of encoded columns."""
        from fitgate_expectations.stats.matrices import side_by_side

        return side_by_side([self.values(name) for name in names], self.row_count)

    def ranking(self, name: str, *, keep: bool = False) -> Ranking:
        """One column, sorted. A caller may `keep` that for the next one, which frees it."""
        from fitgate_expectations.stats.ranks import rank

        if kept := self._cache.pop((RANKINGS, name), None):
            ranking: Ranking = kept.unpacked()
        elif cells.exceeds_float(self.series(name)):  # floats would tie such integers
            codes = pd.factorize(self.series(name), sort=True)[0]
            ranking = rank(np.where(np.isnan(self.values(name)), np.nan, codes))
        else:
            ranking = rank(self.values(name))
        if keep:
            self._cache[RANKINGS, name] = ranking.packed()
        return ranking

    def gap_counts(self, names: Sequence[str]) -> dict[str, int]:
        def count(name: str) -> int:
            return int(np.count_nonzero(np.isnan(self.values(name))))

        return {name: self.once(("gaps", name), partial(count, name)) for name in names}

    def infinite_cells(self, names: Sequence[str]) -> dict[str, InfiniteCells]:
        found = {}
        for column in self.columns(names):
            series, gaps = self._gaps(column.name)
            may_be = column.kind in ORDERED or cells.holds_numbers(series)
            if len(gaps) and may_be and len(rows := gaps[np.isinf(column.floats(series))]):
                found[column.name] = InfiniteCells(len(rows), int(rows[0]))
        return found

    def unreadable_cells(self, names: Sequence[str]) -> dict[str, UnreadableCells]:
        found = {}
        for column in self.columns(names):
            name, series = column.name, self.series(column.name)
            if len(rows := self.once(("unreadable", name), partial(column.unreadable, series))):
                values = series.iloc[rows].to_numpy(object)
                cases = pd.DataFrame({"row": rows, "column": name, "value": values})
                found[name] = UnreadableCells(len(rows), cases)
        return found

    def _gaps(self, name: str) -> tuple[pd.Series, Ints]:
        """The cells that count as gaps, and their positions."""
        gaps = np.flatnonzero(np.isnan(self.values(name)))
        return self.series(name).take(gaps), gaps

    def gap_patterns(self, names: Sequence[str], most: int) -> list[tuple[tuple[str, ...], int]]:
        patterns = commonest_patterns([self.values(name) for name in names], most)
        return [(tuple(names[i] for i in columns), rows) for columns, rows in patterns]

    def duplicates(self, names: Sequence[str], target: str | None) -> Duplicates:
        labels = None if target is None else self.values(target)
        return count_duplicates([self.values(name) for name in names], labels)

    def level_counts(self, name: str, most: int) -> dict[cells.Level, int] | None:
        def count() -> dict[cells.Level, int] | None:
            codes, found = cells.distinct(self.series(name))
            rows = np.bincount(codes + 1, minlength=len(found) + 1)[1:]
            return ValueCounts(found, pd.Series(rows)).levels(self.column(name), most)

        counts = self.once(("levels", most, name), count)
        return counts and dict(counts)

    def correlations(self, names: Sequence[str], method: str) -> Correlations:
        from fitgate_expectations.stats.collinearity.correlation import correlate

        def measure() -> Correlations:
            columns = [self.values(name) for name in names]
            return correlate(columns, self.row_count, method, lambda at: self.ranking(names[at]))

        pairs = self._pairwise(method, names, measure)
        self.forget(RANKINGS)
        return pairs

    def moments(self, names: Sequence[str]) -> Moments:
        from fitgate_expectations.stats.collinearity.vif import measure_moments

        return self.once(("moments", *names), lambda: measure_moments(self.matrix(names)))

    def at_hand(self) -> FrameProfile:
        return self

    def in_memory(self, names: Sequence[str]) -> FrameProfile:
        return self
