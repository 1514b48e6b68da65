"""Reads counts that were made where the data lives, by the rules that hold for a frame."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitgate_expectations.engines.profile import InfiniteCells, Profile
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import Column

INFINITE_WORDS = tuple(sign + word for word in ("inf", "infinity") for sign in ("", "+", "-"))
#: Text that is a gap among numbers, dates or flags, but a level among other words.
DOUBTFUL_WORDS = (*cells.GAP_WORDS[len(cells.BLANKS) :], *INFINITE_WORDS)
#: When distinct values are fetched, this many more leave room for the spellings of a gap.
SPARE_VALUES = 1_000


class GapTally(NamedTuple):
    """A column's cells that are gaps whatever its kind, and those that are `DOUBTFUL_WORDS`."""

    certain: int
    doubtful: int
    infinite: int


class ValueCounts(NamedTuple):
    """Distinct cells, and the number of rows that hold each."""

    cells: pd.Series
    rows: pd.Series

    def levels(self, column: Column, most: int) -> dict[cells.Level, int] | None:
        """As `Profile.level_counts` gives them."""
        observed = ~np.isnan(column.encode(self.cells))
        if observed.sum() > most:
            return None
        found = map(cells.as_level, self.cells[observed].tolist())
        return dict(zip(found, self.rows[observed].tolist(), strict=True))


class TalliedProfile(Profile):
    """A profile whose engine counts the gaps."""

    @abstractmethod
    def _gap_tallies(self, names: Sequence[str]) -> list[GapTally]:
        """The tally of each column."""

    @abstractmethod
    def _words_are_gaps(self, name: str) -> bool:
        """Whether a column that has doubtful words holds numbers, dates or flags."""

    def gap_counts(self, names: Sequence[str]) -> dict[str, int]:
        return {
            name: tally.certain + tally.doubtful for name, tally in self._settled(names).items()
        }

    def infinite_cells(self, names: Sequence[str]) -> dict[str, InfiniteCells]:
        tallies = self._settled(names).items()
        return {name: InfiniteCells(t.infinite, None) for name, t in tallies if t.infinite}

    def _settled(self, names: Sequence[str]) -> dict[str, GapTally]:
        """The tallies, less the words that turn out to be levels."""
        tallies = dict(zip(names, self._gap_tallies(names), strict=True))
        for name, tally in tallies.items():
            if tally.doubtful and not self._words_are_gaps(name):
                tallies[name] = GapTally(tally.certain, 0, 0)
        return tallies
