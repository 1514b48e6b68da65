"""Cramér's V between columns of level codes, with Bergsma's correction for bias."""

from collections.abc import Sequence

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.collinearity.correlation import Correlations
from fitgate_expectations.threads import in_threads


def associate(columns: Sequence[Floats], leading: int) -> Correlations:
    """V for each pair that has one of the first `leading` columns; NaN for the other pairs."""
    codes = [np.where(np.isnan(column), 0, column + 1).astype(np.int32) for column in columns]
    sizes = [int(column.max(initial=0)) + 1 for column in codes]
    matrix = np.full((len(codes), len(codes)), np.nan)
    shared = np.full(matrix.shape, len(codes[0]) if codes else 0)

    def associate_row(first: int) -> None:
        wide = codes[first].astype(np.int64)
        for second in range(first + 1, len(codes)):
            cells, counts = _occupied(
                wide * sizes[second] + codes[second], sizes[first] * sizes[second]
            )
            left, right = np.divmod(cells, sizes[second])
            observed = (left > 0) & (right > 0)
            counts = counts[observed]
            pair = [first, second], [second, first]
            matrix[pair] = _cramers_v(left[observed], right[observed], counts)
            shared[pair] = counts.sum()

    in_threads(associate_row, range(leading))
    return Correlations(matrix, shared)


def _occupied(cells: Ints, size: int) -> tuple[Ints, Ints]:
    """The occupied cells of a cross-table and their counts, in memory that follows the rows."""
    if size > 4 * len(cells):
        return np.unique(cells, return_counts=True)
    counts = np.bincount(cells)
    occupied = np.flatnonzero(counts)
    return occupied, counts[occupied]


def _cramers_v(left: Ints, right: Ints, counts: Ints) -> float:
    rows = int(counts.sum())
    left_totals, right_totals = np.bincount(left, counts), np.bincount(right, counts)
    left_df, right_df = np.count_nonzero(left_totals) - 1, np.count_nonzero(right_totals) - 1
    if min(left_df, right_df) < 1 or max(left_df, right_df) == rows - 1:
        return np.nan
    phi_squared = (counts / left_totals[left] * counts / right_totals[right]).sum() - 1
    excess = max(phi_squared - left_df * right_df / (rows - 1), 0)
    room = min(df - df**2 / (rows - 1) for df in (left_df, right_df))
    return float(np.sqrt(min(excess / room, 1)))
