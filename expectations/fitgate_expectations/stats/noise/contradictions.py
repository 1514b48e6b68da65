"""Finds the cells that the rest of their row contradicts.

A cell is a suspect when its normal score lies far from what the row's related cells predict, or
when its value lies far outside its column. Rows like its own then correct the prediction, and clear
it if they stray in the same way. That spares rare but real kinds of row, and curved relations.
"""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtri

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.noise.prediction import Predictor
from fitgate_expectations.stats.normal.conditional import conditional_means, precision_of
from fitgate_expectations.stats.normal.em import NormalEstimate
from fitgate_expectations.threads import in_threads

#: Neighbours are sought among at most this many rows, which keeps the cost linear.
REFERENCE_ROWS = 4096

_FEWEST_CELLS = 50
_MOST_TIED = 0.5
_LEAST_EXPLAINED = 0.1
_MAD_TO_DEVIATION = 1.4826
_NEAREST_SHOWN = 9
# benchmarks/noise_accuracy.py measures these, and docs/noise.md says how they were chosen.
_DEVIATIONS = 2.0
_TAIL_ALLOWANCE = 1.5
_LEAST_DISTANCE = 0.4
_FENCE_STEPS = 4
_NEIGHBORS = 20
_WITNESSES = 3
_AS_FAR = 0.4
#: The neighbours' part in a cell's prediction, and in its variance.
_LOCAL_SHIFT, _LOCAL_VARIANCE = 0.5, 0.25


class Unassessed(Enum):
    """Why no cell of a column can be contradicted."""

    FEW_CELLS = auto()
    TIED = auto()
    UNPREDICTABLE = auto()


class Contradictions(NamedTuple):
    """A column's contradicted rows, the row with the value expected in each, and their share."""

    rows: Ints
    expected_rows: Ints
    share: float


def contradictions(
    columns: Sequence[Floats], scores: Floats, estimate: NormalEstimate
) -> list[Contradictions | Unassessed]:
    """The contradicted cells of each column, given all their normal scores and a model of those."""
    with serial_blas():
        return in_threads(_Search(columns, scores, estimate).column, range(len(columns)))


class _Search:
    def __init__(self, columns: Sequence[Floats], scores: Floats, estimate: NormalEstimate) -> None:
        self._columns, self._scores, self._estimate = columns, scores, estimate
        self._counts = len(scores) - np.array([np.count_nonzero(np.isnan(c)) for c in columns])
        self._shuffled = np.random.default_rng(0).permutation(len(scores))

    def column(self, position: int) -> Contradictions | Unassessed:
        own, count = self._scores[:, position], int(self._counts[position])
        if count < _FEWEST_CELLS:
            return Unassessed.FEW_CELLS
        ordered = np.sort(own)[:count]
        below, through = _tie_shares(ordered, ordered[count // 2])
        if through - below >= _MOST_TIED or np.count_nonzero(np.diff(ordered)) < 2:
            return Unassessed.TIED
        predictor = Predictor.of(position, self._estimate, self._counts, len(own))
        if predictor.explained < _LEAST_EXPLAINED:
            return Unassessed.UNPREDICTABLE

        predicted, errors = predictor.predict(self._scores)
        residuals = own - predicted
        drawn = self._shuffled[: REFERENCE_ROWS * len(own) // count]
        reference = np.sort(drawn[~np.isnan(own[drawn])][:REFERENCE_ROWS])
        spread = _MAD_TO_DEVIATION * np.median(np.abs(residuals[reference]) / errors[reference])
        variances = (1 - _LOCAL_VARIANCE) * (spread * errors) ** 2
        outside = _outside(self._columns[position], reference)
        least = np.where(outside, _LEAST_DISTANCE, _limits(variances, own))
        suspects = np.flatnonzero(np.abs(residuals) > least)

        neighbors = self._neighbors(suspects, reference, predictor)
        around = residuals[neighbors]
        shifts = _LOCAL_SHIFT * np.median(around, axis=1)
        spreads = _MAD_TO_DEVIATION * np.median(np.abs(around - shifts[:, None]), axis=1)
        limits = _limits(variances[suspects] + _LOCAL_VARIANCE * spreads**2, own[suspects])
        # A tied value stands for all the scores that its cells would have had if they differed.
        lowest, highest = ndtri(_tie_shares(ordered, own[suspects])) - predicted[suspects] - shifts
        as_far = around / residuals[suspects, None] > _AS_FAR
        stands = (np.maximum(lowest, -highest) > limits) & (as_far.sum(axis=1) < _WITNESSES)
        stands |= outside[suspects] & (outside[neighbors].sum(axis=1) < _WITNESSES)
        neighbors = neighbors[stands, :_NEAREST_SHOWN]
        middle = np.argsort(own[neighbors], axis=1)[:, _NEAREST_SHOWN // 2]
        expected = neighbors[np.arange(len(middle)), middle]
        return Contradictions(suspects[stands], expected, len(expected) / count)

    def _neighbors(self, rows: Ints, reference: Ints, predictor: Predictor) -> Ints:
        """For each of `rows`, the other reference rows that are nearest in the related columns."""
        related = predictor.related
        points = self._scores[np.ix_(np.concatenate([rows, reference]), related)]
        if np.isnan(points).any():
            precision = precision_of(self._estimate.covariance[np.ix_(related, related)])
            points = conditional_means(points, self._estimate.mean[related], precision)
        points *= np.sqrt(np.abs(predictor.weights[:, 0]))
        tree = KDTree(points[len(rows) :], balanced_tree=False, compact_nodes=False)
        nearest = reference[tree.query(points[: len(rows)], _NEIGHBORS + 1)[1]]
        left_out = nearest == rows[:, None]
        left_out[:, -1] |= ~left_out.any(axis=1)
        return np.asarray(nearest[~left_out].reshape(-1, _NEIGHBORS))


def _limits(variances: Floats, scores: Floats) -> Floats:
    """How far a cell may lie from its prediction. Real data strays most in a column's tails."""
    return np.sqrt(variances * (_DEVIATIONS**2 + _TAIL_ALLOWANCE * scores**2) + _LEAST_DISTANCE**2)


def _tie_shares(ordered: Floats, values: Floats) -> Floats:
    """The shares of cells below the first and the last of the cells equal to each value."""
    first, last = ordered.searchsorted(values), ordered.searchsorted(values, side="right") - 1
    return (np.array([first, last]) + 0.5) / len(ordered)


def _outside(values: Floats, reference: Ints) -> Mask:
    """Cells beyond the tails that the column's middle implies. Ranks hide how far out they are.

    Each step outward grows by the ratio of the two middle steps, as a log-normal's quantiles do.
    """
    low, middle, high = np.quantile(values[reference], [0.2, 0.5, 0.8])
    if not low < middle < high:
        return np.zeros(len(values), dtype=bool)
    steps = np.array([middle - low, high - middle])
    growth = np.clip(steps / steps[::-1], 1, 1e6)
    down, up = steps * (growth[:, None] ** np.arange(_FENCE_STEPS)).sum(axis=1)
    return np.asarray((values < middle - down) | (values > middle + up))
