"""Finds the cells whose normal scores lie far from what the rest of their row predicts.

A row that is odd as a whole gets more room. Rows like its own clear a cell if they stray in the
same way, which spares rare but real kinds of row, and they correct the prediction where it curves.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.noise.alike import FEWEST_ALIKE, how_many
from fitgate_expectations.stats.noise.prediction import Predictor
from fitgate_expectations.stats.normal.conditional import squared_distances
from fitgate_expectations.stats.normal.em import NormalEstimate
from fitgate_expectations.stats.normal.scores import Scores

_MAD_TO_DEVIATION = 1.4826
# benchmarks/noise_accuracy.py measures these, and docs/noise.md says how they were chosen.
#: A cell is predicted if its row's other cells explain this share of its column's variance.
LEAST_EXPLAINED = 0.2
# A squared residual's limit: so many variances, more with the square of the row's oddness, and a
# floor for columns that are predicted almost exactly. A short column's fit is loose, and adds more.
_VARIANCES, _ODD_ROW_VARIANCES, _LEAST_ODDNESS, _FLOOR, _LOOSE_CELLS = 1.65, 2.6, 1.13, 0.1, 40
#: A neighbour strays as a cell does if its residual is this share of the cell's.
_AS_FAR = 0.48
#: Chance takes about one cell in a hundred past its limit, and hardly any this many times past.
_GROSS = 3.0
#: The variance is robust, but at least this share of the mean squared residual.
_LEAST_OF_MEAN = 0.25
# A relation is curved if, in so many rows, neighbours bring the mean error below this share.
_TRIED_ROWS, _CURVED = 256, 0.9
# These keep a row's oddness steady where columns are near twins, and where they are few.
_RIDGE, _PRIOR_COLUMNS = 0.05, 3.0


class Oddness(NamedTuple):
    """Each row's squared Mahalanobis distance, and its degrees of freedom without one cell."""

    distances: Scores
    freedom: Scores

    @classmethod
    def of(cls, scores: Scores, estimate: NormalEstimate) -> Self:
        """That of every row, under the scores' model."""
        if len(scores) <= len(estimate.mean):  # so few rows are all equally far from each other
            return cls(np.zeros(len(scores), np.float32), np.ones(len(scores), np.float32))
        steady = estimate.covariance + _RIDGE * np.eye(len(estimate.mean))
        distances, observed = squared_distances(scores, estimate.mean, steady)
        return cls(distances.astype(np.float32), (observed - 1 + _PRIOR_COLUMNS).astype(np.float32))

    def without(self, cells: Scores, rows: Ints) -> Scores:
        """How odd some rows are, less what one cell of each adds to its distance."""
        rest = np.maximum(self.distances[rows] - cells, 0)
        return np.asarray((rest + _PRIOR_COLUMNS) / self.freedom[rows])


def strays(
    own: Scores,
    reference: Ints,
    predictor: Predictor,
    prediction: tuple[Scores, Scores],
    rows_oddness: Oddness,
    alike: Callable[[Ints], Ints],
) -> tuple[Ints, Ints, Mask]:
    """The rows whose `own` scores stray from their prediction, their neighbours, and which
    of them stray grossly.
    """
    predicted, variances = prediction
    residuals = own - predicted
    squares, without_gaps = np.square(residuals), np.float32(predictor.variances[0])
    typical = squares[reference] * without_gaps / variances[reference]
    spread = _MAD_TO_DEVIATION**2 * np.median(typical)
    tried = reference[:: -(-len(reference) // _TRIED_ROWS)]
    corrected = residuals[tried] - _shifts(residuals[alike(tried)])
    left = np.abs(corrected).mean() / max(np.abs(residuals[tried]).mean(), 1e-9)
    if is_curved := left < _CURVED:
        # More than the square: the mean error counts the wrong cells, which nothing corrects.
        spread *= left**3
    # The more cells tie, the less their median residual says of the others'.
    ordered = np.sort(own[reference])
    ties = np.diff(np.flatnonzero(np.diff(ordered, prepend=-np.inf, append=np.inf))) / len(ordered)
    spread = max(spread, typical.mean() * max(_LEAST_OF_MEAN, float(ties @ ties)))

    def oddness(rows: Ints) -> Scores:
        steady = variances[rows] + np.float32(_RIDGE * predictor.noise_gain)
        return rows_oddness.without(squares[rows] / steady, rows)

    def limit(variances: Scores, odd: Scores | np.float32) -> Scores:
        room = (variances + (spread - without_gaps)) * (_VARIANCES + _ODD_ROW_VARIANCES * odd**2)
        return np.asarray((room + _FLOOR * odd) * (1 + _LOOSE_CELLS / len(reference)))

    # No row has less room than an ordinary one without gaps, and that rules out nearly all.
    least = limit(np.array([without_gaps]), np.float32(_LEAST_ODDNESS))
    rows = np.flatnonzero(squares > np.float32(0.999 * least[0]))
    odd = np.maximum(oddness(rows) / np.median(oddness(reference)), _LEAST_ODDNESS)
    limits = limit(variances[rows], odd)
    is_predicted = variances[rows] <= np.float32((1 - LEAST_EXPLAINED) * predictor.total_variance)
    past = np.flatnonzero((squares[rows] > limits) & is_predicted)
    rows, limits = rows[past], limits[past]

    lowest, highest = _tied_scores(ordered, own[rows]) - predicted[rows]
    beyond = np.maximum(lowest, -highest) > np.sqrt(limits)
    rows, limits, neighbors = rows[beyond], limits[beyond], alike(rows[beyond])
    around = residuals[neighbors]
    stands = how_many(around / residuals[rows, None] > _AS_FAR) < FEWEST_ALIKE
    if is_curved:
        shifts = _shifts(around)
        distances = np.maximum(lowest[beyond] - shifts, shifts - highest[beyond])
        stands &= distances > np.sqrt(limits)
    rows = rows[stands]
    return rows, neighbors[stands], squares[rows] > _GROSS * limits[stands]


def _shifts(around: Scores) -> Scores:
    """What each row's neighbours miss their predictions by, without the two at either end."""
    return np.asarray(np.sort(around, axis=1)[:, 2:-2].mean(axis=1))


def _tied_scores(ordered: Scores, scores: Scores) -> Floats:
    """The lowest and the highest score that each cell would have had if ties were broken."""
    bounds, first = np.array([scores, scores], float), ordered.searchsorted(scores)
    tied = np.flatnonzero(np.append(ordered, [np.nan, np.nan])[first + 1] == scores)
    last = ordered.searchsorted(scores[tied], side="right") - 1
    bounds[:, tied] = ndtri((np.array([first[tied], last]) + 0.5) / len(ordered))
    return bounds
