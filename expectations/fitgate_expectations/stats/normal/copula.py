"""Normal scores, and the quantiles that lead from values to scores and back (a Gaussian copula)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.ranks import rank
from fitgate_expectations.threads import in_threads

#: The most values that a grid keeps.
GRID_SIZE = 200


def normal_scores(values: Floats, out: Floats | None = None) -> Floats:
    """Each column's mid-ranks as standard normal quantiles, with gaps kept.

    The result is a new column-major matrix, or `out`, which may be `values` itself.
    """
    scores = np.empty(values.shape, order="F") if out is None else out

    def score(position: int) -> None:
        ranking = rank(values[:, position])
        by_value = ndtri((ranking.ties.cumsum() - ranking.ties / 2) / len(ranking.order))
        target = scores[:, position]
        target[:] = np.nan
        target[ranking.order] = ranking.by_position(by_value)

    in_threads(score, range(values.shape[1]))
    return scores


@dataclass(frozen=True)
class Quantiles:
    """A distribution: a grid of its values, with the shares of cells below and up to each."""

    values: Floats
    below: Floats
    through: Floats

    @classmethod
    def of(cls, column: Floats) -> Self:
        """The grid of a column with an observed cell. It is finest in the tails."""
        ordered = np.sort(column[~np.isnan(column)])
        edges = _tie_edges(ordered)
        kept = np.arange(len(edges) - 1)
        if len(kept) > GRID_SIZE:
            end = ndtri(0.5 / len(ordered))
            ranks = ndtr(np.linspace(end, -end, GRID_SIZE)) * len(ordered)
            kept = np.unique(np.searchsorted(edges, ranks, side="right") - 1)
        return cls(ordered[edges[kept]], edges[kept] / len(ordered), edges[kept + 1] / len(ordered))

    @cached_property
    def scores(self) -> Floats:
        """The normal score of each value of the grid."""
        return np.asarray(ndtri((self.below + self.through) / 2))

    @cached_property
    def shares(self) -> Floats:
        """The share of cells that each value stands for, those between two values split evenly."""
        return np.diff((self.through[:-1] + self.below[1:]) / 2, prepend=0, append=1)

    def to_scores(self, values: Floats) -> Floats:
        """Scores of any values, with gaps kept. One outside the grid gets the nearest end's."""
        return np.asarray(np.interp(values, self.values, self.scores))

    def from_scores(self, scores: Floats) -> Floats:
        """The inverse of `to_scores`."""
        return np.asarray(np.interp(scores, self.scores, self.values))


def _tie_edges(ordered: Floats) -> Ints:
    """Where each run of equal values starts, and where the last one ends."""
    is_edge = np.ones(len(ordered) + 1, dtype=bool)
    is_edge[1:-1] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_edge)
