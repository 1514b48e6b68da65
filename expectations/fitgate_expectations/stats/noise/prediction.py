"""Predicts one column from the few others that say most about it, whichever of them a row has."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.normal.conditional import conditional_means, precision_of
from fitgate_expectations.stats.normal.em import NormalEstimate
from fitgate_expectations.stats.normal.scores import Scores

# A row's gaps among the predictors are the bits of one byte.
_MOST_PREDICTORS = 8
_LEAST_GAIN = 0.005
_CHUNK_ROWS = 1024


@dataclass(frozen=True)
class Predictor:
    """A linear model of one column for each pattern of gaps in the columns `related`.

    `weights`, `intercepts` and the residual `variances` have a row for each pattern. The first
    pattern has no gap. `mean` and `covariance` are the related columns'.
    """

    related: Ints
    mean: Floats
    covariance: Floats
    weights: Floats
    intercepts: Floats
    variances: Floats
    total_variance: float

    @classmethod
    def of(cls, column: int, estimate: NormalEstimate, counts: Ints, rows: int) -> Self:
        """The model of `column` under a normal fitted to `counts` cells a column, of `rows`."""
        related = _select(
            column, estimate.covariance, counts[column] * counts / rows, counts / rows
        )
        mean, among = estimate.mean[related], estimate.covariance[np.ix_(related, related)]
        shared, total = estimate.covariance[column, related], estimate.covariance[column, column]
        gaps = (counts[related] < rows).any()
        patterns = np.arange(2 ** len(related) if gaps else 1)
        present = (patterns[:, None] >> np.arange(len(related))) & 1 == 0
        masked = np.where(present[:, :, None] & present[:, None, :], among, np.eye(len(related)))
        weights = np.linalg.solve(masked, (present * shared)[:, :, None])[:, :, 0]
        variances = total - weights @ shared
        intercepts = estimate.mean[column] - weights @ mean
        return cls(related, mean, among, weights, intercepts, variances, total)

    @property
    def explained(self) -> float:
        """The R² of a row without gaps."""
        return float(1 - self.variances[0] / self.total_variance)

    @property
    def noise_gain(self) -> float:
        """The variance that a residual gains when every cell gains one unit of it."""
        return 1 + float(self.weights[0] @ self.weights[0])

    def predict(self, scores: Scores) -> tuple[Scores, Scores]:
        """Each row's prediction and its residual variance."""
        predicted, variances = np.empty((2, len(scores)), np.float32)
        table = np.vstack([self.weights.T, self.intercepts, self.variances], dtype=np.float32)
        patterns = np.empty(_CHUNK_ROWS, np.uint32)
        _predict(
            scores.T, self.related, np.ascontiguousarray(table), patterns, predicted, variances
        )
        return predicted, variances

    def known(self, scores: Scores, rows: Ints) -> Scores:
        """The related cells of some rows."""
        return scores.T.take(self.related[:, None] * len(scores) + rows).T

    def completed(self, scores: Scores, rows: Ints) -> Floats:
        """The same, with each gap at its expected value."""
        known = self.known(scores, rows).astype(float)
        if not np.isnan(known).any():
            return known
        return conditional_means(known, self.mean, precision_of(self.covariance))


@kernel()
def _predict(
    columns: Scores, related: Ints, table: Scores, patterns: Ints, out: Scores, variances: Scores
) -> None:
    """`table` has a column for each pattern: its weights, its intercept and its variance."""
    for start in range(0, len(out), _CHUNK_ROWS):
        sums, spreads = out[start : start + _CHUNK_ROWS], variances[start : start + _CHUNK_ROWS]
        for row in range(len(sums)):
            patterns[row] = 0
        for bit in range(len(related)):
            cells = columns[related[bit], start : start + _CHUNK_ROWS]
            for row in range(len(sums)):
                patterns[row] |= np.isnan(cells[row]) << bit
        for row in range(len(sums)):
            sums[row], spreads[row] = table[-2, patterns[row]], table[-1, patterns[row]]
        for bit in range(len(related)):
            cells, weights = columns[related[bit], start : start + _CHUNK_ROWS], table[bit]
            for row in range(len(sums)):
                cell = np.float32(0) if np.isnan(cells[row]) else cells[row]
                sums[row] += weights[patterns[row]] * cell


def _select(column: int, covariance: Floats, overlaps: Floats, presence: Floats) -> Ints:
    """Forward selection among the columns that add more than chance would on their `overlaps`.

    A column helps only in the rows that have it, so its gain is weighed by its `presence`.
    """
    least_gains = np.maximum(_LEAST_GAIN, 2 * np.log(len(covariance)) / np.maximum(overlaps, 1))
    variances, shared = covariance.diagonal().copy(), covariance[column].copy()
    factors = np.zeros((_MOST_PREDICTORS, len(covariance)))
    chosen: list[int] = []
    for step in range(_MOST_PREDICTORS):
        gains = shared**2 / np.maximum(variances, 1e-12)
        gains[[column, *chosen]] = 0
        gains[gains <= least_gains * variances[column]] = 0
        best = int((gains * presence).argmax())
        if not gains[best]:
            break
        chosen.append(best)
        factors[step] = (covariance[best] - factors[:, best] @ factors) / np.sqrt(variances[best])
        shared -= factors[step, column] * factors[step]
        variances -= factors[step] ** 2
    return np.array(chosen, dtype=np.intp)
