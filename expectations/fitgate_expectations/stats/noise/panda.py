"""PANDA, the pairwise attribute noise detection algorithm of Van Hulse and Khoshgoftaar.

Each attribute is cut into equal-frequency bins. For each ordered pair of attributes, a row's term
is how many standard deviations the second lies from its mean in the row's bin of the first. The
row's noise factor is the sum of its terms, scaled up for the pairs that its gaps hide.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.collinearity.kendall import kendall
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.ranks import rank
from fitgate_expectations.threads import blocks, in_threads

BINS = 10
#: An attribute can be removed only if a pair remains.
FEWEST_RANKED_COLUMNS = 3

# Terms are whole numbers of this unit, so that subtracting them is exact and ties stay ties.
_UNIT = 2.0**-24
_BLOCK_CELLS = 32_768
_PAIRS_AT_ONCE = 65_536
_TASKS = 8


@dataclass(frozen=True)
class Deviations:
    """For each row: the sum of its terms that involve each attribute, and how many cells it has."""

    columns: Sequence[Floats]
    terms: Floats
    observed: Ints

    @classmethod
    def of(cls, columns: Sequence[Floats]) -> Self:
        """Measure columns of equal length, each with an observed cell. NaN is a gap."""
        rows, width = len(columns[0]), len(columns)
        binned = _Binned(columns)
        terms = np.zeros((rows, width), order="F")
        for given in blocks(width, max(1, _PAIRS_AT_ONCE // width)):
            binned.add_terms(given, *binned.moments(given), terms)
        return cls(columns, terms, np.count_nonzero(binned.bins < BINS, axis=0))

    def factors(self) -> Floats:
        """Each row's noise factor, or NaN if it has no pair of cells."""
        width = len(self.columns)
        return _per_pair(self.terms.sum(axis=1) / 2, self.observed) * (_UNIT * width * (width - 1))

    def taus(self) -> Floats:
        """For each attribute, Kendall's tau-b between the rows' factors with it and without it."""
        totals = self.terms.sum(axis=1) / 2
        with_all = _per_pair(totals, self.observed)
        # The two rankings are much alike, so in this order both are read almost in sequence.
        order = np.argsort(with_all)
        first = rank(with_all[order])

        def tau(position: int) -> float:
            left = self.observed - ~np.isnan(self.columns[position])
            without = _per_pair(totals - self.terms[:, position], left)[order]
            return float(kendall([first, rank(without)].__getitem__, len(order), 2)[0, 1])

        return np.array(in_threads(tau, range(len(self.columns)), rows=len(order)))


def _per_pair(totals: Floats, cells: Ints) -> Floats:
    return totals / np.where(cells > 1, cells * (cells - 1), np.nan)


class _Binned:
    """The columns with their bins, read a block of rows at a time. A gap's bin is `BINS`."""

    def __init__(self, columns: Sequence[Floats]) -> None:
        self._columns = columns
        self.bins = np.zeros((len(columns), len(columns[0])), dtype=np.uint8)
        self._centres, self._scales = np.array(in_threads(self._cut, range(len(columns)))).T
        parts = blocks(len(columns[0]), max(256, _BLOCK_CELLS // len(columns)))
        self._tasks = [parts[task] for task in blocks(len(parts), -(-len(parts) // _TASKS))]

    def moments(self, given: slice) -> tuple[Floats, Floats]:
        """In each bin of the `given` attributes: every attribute's mean, and its terms' weight."""

        def summed(parts: list[slice]) -> Floats:
            sums = np.zeros((given.stop - given.start, BINS, 3 * len(self._columns)))
            for rows in parts:
                values = self._block(rows)
                present = ~np.isnan(values)
                values[~present] = 0
                _add_by_bin(
                    np.hstack([present, values, values**2]), self.bins[given, rows].copy(), sums
                )
            return sums

        counts, totals, squares = np.split(np.sum(in_threads(summed, self._tasks), axis=0), 3, 2)
        means, squares = totals / np.maximum(counts, 1), squares / np.maximum(counts, 1)
        variances = squares - means**2
        # Equal values leave a variance of rounding errors, and deviate by nothing.
        weights = 1 / _UNIT / np.sqrt(np.where(variances > 1e-11 * squares, variances, np.inf))
        weights[np.arange(len(weights)), :, np.arange(given.start, given.stop)] = 0
        return means, weights

    def add_terms(self, given: slice, means: Floats, weights: Floats, terms: Floats) -> None:
        """Credit each term of the `given` attributes to both attributes of its pair."""

        def add(parts: list[slice]) -> None:
            for rows in parts:
                values, bins = self._block(rows), self.bins[given, rows].copy()
                found = np.zeros(values.shape)
                _add_terms(values, bins, given.start, means, weights, found)
                terms[rows] += found

        in_threads(add, self._tasks)

    def _block(self, rows: slice) -> Floats:
        values = np.array([column[rows] for column in self._columns]).T.copy()
        values -= self._centres
        values /= self._scales
        return values

    def _cut(self, position: int) -> tuple[float, float]:
        """Bin a column by its mid-ranks, which keeps ties together. Gives its median and range."""
        column, bins = self._columns[position], self.bins[position]
        gaps = np.isnan(column)
        ordered = np.sort(column[~gaps])
        cuts = np.arange(1, BINS) * len(ordered)
        edges = ordered[cuts // BINS]
        twice_mid_ranks = ordered.searchsorted(edges) + ordered.searchsorted(edges, side="right")
        for edge, upper in zip(edges, twice_mid_ranks * BINS >= 2 * cuts, strict=True):
            bins += (column >= edge if upper else column > edge).view(np.uint8)
        bins[gaps] = BINS
        return ordered[len(ordered) // 2], (ordered[-1] - ordered[0]) or 1.0


@kernel()
def _add_by_bin(values: Floats, bins: Ints, sums: Floats) -> None:
    for given in range(bins.shape[0]):
        for row in range(bins.shape[1]):
            chosen = bins[given, row]
            if chosen < BINS:
                for column in range(values.shape[1]):
                    sums[given, chosen, column] += values[row, column]


@kernel(fastmath={"reassoc"})
def _add_terms(
    values: Floats, bins: Ints, first: int, means: Floats, weights: Floats, terms: Floats
) -> None:
    for given in range(bins.shape[0]):
        for row in range(bins.shape[1]):
            chosen = bins[given, row]
            if chosen < BINS:
                total = 0.0
                for column in range(values.shape[1]):
                    distance = abs(values[row, column] - means[given, chosen, column])
                    term = np.rint(distance * weights[given, chosen, column])
                    term = term if term > 0 else 0.0
                    terms[row, column] += term
                    total += term
                terms[row, first + given] += total
