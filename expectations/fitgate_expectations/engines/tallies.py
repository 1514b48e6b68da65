"""Reads the counts of distinct cells, wherever they were made, by the rules of their column."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import ORDERED, Column, Kind
from fitgate_expectations.table.kinds import merged_counts

#: When distinct values are fetched, this many more leave room for the spellings of a gap.
SPARE_VALUES = 1_000


class ValueCounts(NamedTuple):
    """Distinct cells, and the number of rows that hold each."""

    cells: pd.Series
    rows: pd.Series

    def levels(self, column: Column, most: int) -> dict[cells.Level, int] | None:
        """As `Profile.level_counts` gives them: each value once, however it is spelled."""
        values = column.encode(self.cells)
        observed = ~np.isnan(values)
        if observed.sum() > most + SPARE_VALUES:
            return None
        found, rows = self.cells[observed], self.rows.to_numpy()[observed]
        if column.kind is Kind.FLAG and column.levels:
            found = pd.Series(column.decode(values[observed], found))
        elif column.kind in ORDERED and not column.is_native(found):
            found = column.values(found)
        counts = merged_counts(found.tolist(), rows, any_case=column.style.any_case)
        return counts if len(counts) <= most else None
