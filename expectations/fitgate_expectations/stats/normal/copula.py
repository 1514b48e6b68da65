"""Normal scores, and the quantiles that lead from values to scores and back (a Gaussian copula)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.interpolation import Polyline
from fitgate_expectations.stats.ranks import rank
from fitgate_expectations.threads import in_threads

#: The most values that a grid keeps.
GRID_SIZE = 200
#: What a logarithm or the value itself weighs in a score, beside the rank, if it looks as normal.
_SMOOTH_WEIGHT = 0.8
#: What may be added before the logarithm, in multiples of the smallest positive value.
_SHIFTS = 10.0 ** np.arange(-1, 4, 0.5)[:, None]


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
    """A grid of a column's values, with the shares of cells below and up to each, and a score."""

    values: Floats
    below: Floats
    through: Floats
    scores: Floats

    @classmethod
    def of(cls, column: Floats) -> Self:
        """A column's grid, finest in the tails. It is fit to be stored, and may be empty.

        It holds values that several rows share, and means of as many neighbours among the others.
        """
        ordered, few = np.sort(column), FEWEST_SHARING_ROWS
        ordered = ordered[: ordered.searchsorted(np.nan)]
        edges = _tie_edges(ordered)
        ties = edges[1:] - edges[:-1]
        shared, rare = ordered[edges[:-1][ties >= few]], ordered[np.repeat(ties < few, ties)]
        # Groups are counted in from both ends, and whatever is left over lies in the middle.
        starts = np.arange(len(rare) // few) * few
        starts[(len(starts) + 1) // 2 :] += len(rare) % few
        means = np.sum([rare[starts + step] / few for step in range(few)], axis=0)
        values = np.union1d(shared, means) if len(shared) else means
        if len(values) > GRID_SIZE:
            end = ndtri(0.5 / len(ordered))
            ranks = ndtr(np.linspace(end, -end, GRID_SIZE)) * len(ordered)
            places = values.searchsorted(ordered[ranks.astype(np.intp)])
            values = values[np.unique(places.clip(max=len(values) - 1))]
        below, through = (ordered.searchsorted(values, side) for side in ("left", "right"))
        # Evenly spaced neighbours have one of their number as their mean.
        hit = (through > below) & (through - below < few) & (through < len(ordered))
        values[hit] += (ordered[through[hit]] - values[hit]) / 4
        below[hit] = through[hit]
        rows = max(1, len(ordered))
        # A mean of values that lie far apart may fall where the column has no cell.
        kept = np.concatenate([below, [rows]])[1:] > np.concatenate([[0], through])[:-1]
        return cls.ranked(values[kept], below[kept] / rows, through[kept] / rows)._smoothed()

    @classmethod
    def ranked(cls, values: Floats, below: Floats, through: Floats) -> Self:
        """The grid whose scores are the normal scores of its values."""
        return cls(values, below, through, ndtri((below + through) / 2))

    @cached_property
    def shares(self) -> Floats:
        """The share of cells that each value stands for, those between two values split evenly."""
        edges = np.concatenate([[0], (self.through[:-1] + self.below[1:]) / 2, [1]])
        return np.asarray(edges[1:] - edges[:-1])

    def to_scores(self, values: Floats) -> Floats:
        """Scores of any values, with gaps kept. One outside the grid gets the nearest end's."""
        return self._line.at(values)

    @cached_property
    def _line(self) -> Polyline:
        return Polyline.through(self.values, self.scores)

    def from_scores(self, scores: Floats) -> Floats:
        """The inverse of `to_scores`."""
        return np.asarray(np.interp(scores, self.scores, self.values))

    def _smoothed(self) -> Self:
        """Scores moved towards the values, or whichever shifted logarithm of them is most normal.

        Sums are linear in the one and products in the other, and ranks bend both.
        """
        if len(self.values) < 3:
            return self
        heights = self.values / 2 - min(0, self.values[0] / 2)
        heights /= heights[-1] or 1.0
        shifts = (heights[0] or heights[1]) * _SHIFTS
        scales = np.concatenate([[self.scores, heights], np.log(heights + shifts)])
        scales -= (scales @ self.shares)[:, None]
        scales /= np.sqrt(scales**2 @ self.shares + 1e-300)[:, None]
        fits = scales[1:] @ (scales[0] * self.shares)
        weight = _SMOOTH_WEIGHT * fits.max() ** 4
        return replace(self, scores=(1 - weight) * self.scores + weight * scales[1 + fits.argmax()])


def _tie_edges(ordered: Floats) -> Ints:
    """Where each run of equal values starts, and where the last one ends."""
    is_edge = np.ones(len(ordered) + 1, dtype=bool)
    is_edge[1:-1] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_edge)
