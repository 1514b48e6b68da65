"""How strongly categories go with each other and with numbers, corrected for bias."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.collinearity.correlation import Correlations
from fitgate_expectations.stats.collinearity.vif import Moments, inflate
from fitgate_expectations.stats.matrices import all_shared, unit_diagonal
from fitgate_expectations.stats.ranks import rank
from fitgate_expectations.threads import blocks, in_threads

# The search for dependent levels takes the narrowest categories, up to this many levels in all.
_MOST_CROSSED_LEVELS = 1000
# Rarer levels coincide by chance.
_FEWEST_LEVEL_ROWS = 5
_NUMBERS_AT_ONCE = 4


class Associations(NamedTuple):
    """Each pair's strength, and the sets of categories whose levels are exactly dependent."""

    pairs: Correlations
    dependent: list[list[int]]


def associate(
    categories: Sequence[Floats], flags: Sequence[Floats], numbers: Sequence[Floats]
) -> Associations:
    """Compare each category with every other column. Positions follow the arguments' order.

    A category or a flag gets Cramér's V with Bergsma's correction, and a number the correlation
    ratio of its ranks with Kelley's. Other pairs are NaN.
    """
    codes = [np.where(np.isnan(one), 0, one + 1).astype(np.int32) for one in (*categories, *flags)]
    sizes = [int(column.max(initial=0)) + 1 for column in codes]
    count, width, rows = len(categories), len(codes) + len(numbers), len(codes[0])
    matrix, shared = np.full((width, width), np.nan), np.full((width, width), rows)
    crossed = _CrossedLevels(codes[:count], sizes[:count])

    def with_levels(first: int) -> None:
        wide = codes[first].astype(np.int64)
        for second in range(first + 1, len(codes)):
            cells, counts = _occupied(
                wide * sizes[second] + codes[second], sizes[first] * sizes[second]
            )
            left, right = np.divmod(cells, sizes[second])
            crossed.add(first, second, left, right, counts)
            observed = (left > 0) & (right > 0)
            counts = counts[observed]
            pair = [first, second], [second, first]
            matrix[pair] = _cramers_v(left[observed], right[observed], counts)
            shared[pair] = counts.sum()

    in_threads(with_levels, range(count))
    ones, starts = np.ones(rows), np.arange(rows + 1, dtype=np.int32)
    levels = [csc_array((ones, codes[at], starts), (sizes[at], rows)) for at in range(count)]

    def with_numbers(block: slice) -> None:
        at = slice(len(codes) + block.start, len(codes) + block.stop)
        powers = _powers_of_ranks(numbers[block])
        for first, indicators in enumerate(levels):
            ratios, counts = _correlation_ratios(*np.hsplit((indicators @ powers)[1:], 3))
            matrix[first, at] = matrix[at, first] = ratios
            shared[first, at] = shared[at, first] = counts

    in_threads(with_numbers, blocks(len(numbers), _NUMBERS_AT_ONCE))
    return Associations(Correlations(matrix, shared), crossed.dependent_sets(rows))


class _CrossedLevels:
    """The rows that each two levels share, with a gap as one more level."""

    def __init__(self, codes: Sequence[Ints], sizes: Sequence[int]) -> None:
        narrowest = np.argsort(sizes, kind="stable")
        taken = narrowest[np.cumsum(np.take(sizes, narrowest)) <= _MOST_CROSSED_LEVELS]
        self._owners = np.repeat(taken, np.take(sizes, taken))
        self._places = {int(at): np.flatnonzero(self._owners == at) for at in taken}
        self._counts = np.zeros((len(self._owners), len(self._owners)))
        for at, places in self._places.items():
            self._counts[places, places] = np.bincount(codes[at])

    def add(self, first: int, second: int, left: Ints, right: Ints, counts: Ints) -> None:
        if first in self._places and second in self._places:
            one, other = self._places[first][left], self._places[second][right]
            self._counts[one, other] = self._counts[other, one] = counts

    def dependent_sets(self, rows: int) -> list[list[int]]:
        totals = self._counts.diagonal()
        coded = totals >= _FEWEST_LEVEL_ROWS
        for places in self._places.values():
            # Beside rare levels, which make a reference of their own, the commonest counts too.
            if totals[places] @ coded[places] == rows:
                coded[places[totals[places].argmax()]] = False
        covariance = self._counts[np.ix_(coded, coded)] - np.outer(*[totals[coded]] * 2) / rows
        moments = Moments(unit_diagonal(covariance), all_shared(rows, len(covariance)), rows)
        owners = self._owners[coded]
        sets = {tuple(np.unique(owners[at]).tolist()) for at in inflate(moments).dependent_sets()}
        return [list(one) for one in sorted(sets) if not any({*one} < {*wider} for wider in sets)]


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


def _powers_of_ranks(numbers: Sequence[Floats]) -> Floats:
    """Side by side, the columns' centred ranks to the powers 0, 1 and 2, with 0 for a gap."""
    powers = np.zeros((3, len(numbers), len(numbers[0])))
    for at, column in enumerate(numbers):
        ranking = rank(column)
        centred = 2.0 * ranking.ties.cumsum() - ranking.ties - len(ranking.order)
        powers[1, at, ranking.order] = ranking.by_position(centred)
        powers[0, at] = ~np.isnan(column)
    np.square(powers[1], out=powers[2])
    return np.ascontiguousarray(powers.reshape(3 * len(numbers), -1).T)


def _correlation_ratios(counts: Floats, sums: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """From each level's totals of some numbers, their ratios and their numbers of rows."""
    rows, levels = counts.sum(axis=0), np.count_nonzero(counts, axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        within = (squares - sums**2 / np.maximum(counts, 1)).sum(axis=0) / (rows - levels)
        overall = (squares.sum(axis=0) - sums.sum(axis=0) ** 2 / rows) / (rows - 1)
        ratios = np.sqrt(np.clip(1 - within / overall, 0, 1))
    # With few rows to a level, chance alone would reach any limit.
    return np.where((levels > 1) & (rows - levels >= 15), ratios, np.nan), rows
