"""Normal scores of every cell, on a scale that a bounded sample of its column sets."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.interpolation import Polyline
from fitgate_expectations.stats.observed import extremes
from fitgate_expectations.threads import in_threads

Scores = NDArray[np.float32]

#: The most cells of a column that set its scale, or that are fitted by a model of its noise.
SAMPLED_CELLS = 4096


def shuffled_rows(rows: int) -> Ints:
    """Every row, in an order that depends on their number alone."""
    return np.random.default_rng(0).permutation(rows)


def sampled_rows(wanted: NDArray[np.bool_], shuffled: Ints) -> Ints:
    """Up to `SAMPLED_CELLS` of the rows that a mask marks."""
    drawn = shuffled[: SAMPLED_CELLS * len(wanted) // max(1, int(np.count_nonzero(wanted)))]
    return drawn[wanted[drawn]][:SAMPLED_CELLS]


def sampled_scores(columns: Sequence[Floats]) -> Scores:
    """A column-major matrix of mid-ranks as standard normal quantiles, with gaps kept.

    Ranks are exact up to `SAMPLED_CELLS` cells. Past that they are interpolated among so many.
    """
    scores = np.empty((len(columns[0]), len(columns)), np.float32, order="F")
    shuffled = shuffled_rows(len(scores))

    def score(position: int) -> None:
        column = columns[position]
        cells = column[sampled_rows(~np.isnan(column), shuffled)]
        unsampled = set(extremes(column)) - set(extremes(cells))
        knots, ties = np.unique(np.append(cells, list(unsampled)), return_counts=True)
        heights = ndtri((ties.cumsum() - ties / 2) / ties.sum())
        Polyline.through(knots, heights).at(column, out=scores[:, position])

    in_threads(score, range(len(columns)), rows=len(scores))
    return scores
