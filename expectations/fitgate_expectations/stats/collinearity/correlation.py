"""Correlation matrices in which each pair of columns uses the rows that it shares."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from fitgate_expectations.defaults import CORRELATION_METHODS
from fitgate_expectations.errors import require_choice
from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.collinearity.kendall import kendall
from fitgate_expectations.stats.collinearity.spearman import spearman
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.matrices import (
    BLOCK_ROWS,
    among,
    cosines,
    count_shared,
    mirrored,
    side_by_side,
    standardise,
)
from fitgate_expectations.stats.ranks import Ranking
from fitgate_expectations.threads import blocks

#: Where gaps leave fewer shared rows than this, a strong correlation may well be chance.
FEWEST_SHARED_ROWS = 20

# A pair whose variance is below this share of its sum of squares has lost too many digits.
_CANCELLED = 1e-5


class Correlations(NamedTuple):
    """Each pair's correlation, NaN where a column does not vary, and its number of shared rows."""

    matrix: Floats
    shared: Ints

    def thin(self, rows: int) -> Mask:
        """The pairs that gaps leave with too few of the table's `rows` to judge."""
        return self.shared < min(FEWEST_SHARED_ROWS, rows)

    def subset(self, positions: Sequence[int]) -> "Correlations":
        """The correlations of some columns, in the order given."""
        at = np.asarray(positions, np.intp)
        return Correlations(among(self.matrix, at), among(self.shared, at))

    @classmethod
    def tidied(cls, matrix: Floats, shared: Ints) -> "Correlations":
        """The correlations, with what rounding did to the diagonal and the bounds undone."""
        np.fill_diagonal(matrix, np.where(np.isnan(matrix.diagonal()), np.nan, 1.0))
        return cls(np.clip(matrix, -1, 1, out=matrix), shared)


@dataclass(frozen=True)
class PairSums:
    """What each row's column adds up to on the rows that it shares with each other column."""

    products: Floats
    sums: Floats
    squares: Floats
    shared: Ints

    @classmethod
    @serial_blas()
    def of(cls, block: Floats) -> "PairSums":
        """The sums of some rows, which add up to those of their table."""
        gaps = np.isnan(block)
        filled, observed = np.where(gaps, 0.0, block), 1.0 - gaps
        squares = np.square(filled).T @ observed
        shared = np.array(count_shared(block.T, len(block)))
        return cls(filled.T @ filled, filled.T @ observed, squares, shared)

    def __add__(self, other: "PairSums") -> "PairSums":
        return PairSums(*map(add, vars(self).values(), vars(other).values()))

    def variances(self) -> Floats:
        """The sums of squares about each pair's own means."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.squares - self.sums**2 / self.shared

    def pearson(self) -> tuple[Floats, Ints]:
        """The correlations, and the pairs that lost too many digits and must be summed alone."""
        variances = self.variances()
        with np.errstate(invalid="ignore", divide="ignore"):
            covariances = self.products - self.sums * self.sums.T / self.shared
            matrix: Floats = covariances / np.sqrt(variances * variances.T)
        matrix[self.shared < 2] = np.nan
        cancelled = (variances < _CANCELLED * self.squares) & (self.shared > 1)
        return matrix, np.argwhere(np.triu(cancelled | cancelled.T))


def correlate(
    columns: Sequence[Floats], rows: int, method: str, ranking_of: Callable[[int], Ranking]
) -> Correlations:
    """Correlate columns with NaN for gaps. `ranking_of` sorts the one at a position."""
    require_choice("method", method, CORRELATION_METHODS)
    shared = count_shared(columns, rows)
    if not (rows and columns):
        return Correlations(np.full(shared.shape, np.nan), shared)
    gappy = shared.diagonal() < rows
    if method == "kendall":
        matrix = mirrored(kendall(ranking_of, rows, len(columns)))
    elif method == "spearman":
        matrix = spearman(ranking_of, rows, gappy)
    else:
        standardise(values := side_by_side(columns, rows))
        matrix = _pearson_with_gaps(values) if gappy.any() else cosines(values)
    return Correlations.tidied(matrix, shared)


def _pearson_with_gaps(values: Floats) -> Floats:
    parts = (PairSums.of(values[block]) for block in blocks(len(values), BLOCK_ROWS))
    matrix, cancelled = reduce(add, parts).pearson()
    for first, second in cancelled:
        pair = values[:, [first, second]]
        pair = pair[~np.isnan(pair).any(axis=1)]
        standardise(pair)
        matrix[first, second] = matrix[second, first] = cosines(pair)[0, 1]
    return matrix
