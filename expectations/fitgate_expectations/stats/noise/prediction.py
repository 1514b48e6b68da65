"""Predicts one column from the few others that say most about it, whichever of them a row has."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.normal.em import NormalEstimate

# A row's gaps among the predictors are the bits of one byte.
_MOST_PREDICTORS = 8
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Predictor:
    """A linear model of one column for each pattern of gaps in the columns `related`.

    `weights` has a row for each of those columns, and `errors` holds each pattern's standard error.
    The first pattern has no gap, and `explained` is its R².
    """

    related: Ints
    weights: Floats
    intercepts: Floats
    errors: Floats
    explained: float

    @classmethod
    def of(cls, column: int, estimate: NormalEstimate, counts: Ints, rows: int) -> Self:
        """The model of `column` under a normal fitted to `counts` cells a column, of `rows`."""
        mean, covariance = estimate.mean, estimate.covariance
        related = _select(column, covariance, counts[column] * counts / rows, counts / rows)
        gaps = (counts[related] < rows).any()
        patterns = np.arange(2 ** len(related) if gaps else 1)
        present = (patterns[:, None] >> np.arange(len(related))) & 1 == 0
        among = np.where(
            present[:, :, None] & present[:, None, :],
            covariance[np.ix_(related, related)],
            np.eye(len(related)),
        )
        shared = present * covariance[column, related]
        weights = np.linalg.solve(among, shared[:, :, None])[:, :, 0]
        errors = np.sqrt(covariance[column, column] - (weights * shared).sum(axis=1))
        intercepts = mean[column] - weights @ mean[related]
        explained = 1 - errors[0] ** 2 / covariance[column, column]
        return cls(related, weights.T.copy(), intercepts, errors, explained)

    def predict(self, scores: Floats) -> tuple[Floats, Floats]:
        """Each row's prediction and its standard error."""
        if len(self.errors) == 1:
            predicted = np.full(len(scores), self.intercepts[0])
            for column, weight in zip(self.related, self.weights, strict=True):
                predicted += weight * scores[:, column]
            return predicted, np.full(len(scores), self.errors[0])
        bits = np.zeros(len(scores), dtype=np.uint8)
        for bit, column in enumerate(self.related):
            bits += np.isnan(scores[:, column]).view(np.uint8) * np.uint8(1 << bit)
        patterns = bits.astype(np.intp)
        predicted = self.intercepts[patterns]
        for column, weights in zip(self.related, self.weights, strict=True):
            # A gap has a weight of 0, so any number below every score can stand in for it.
            predicted += weights[patterns] * np.fmax(scores[:, column], -9.0)
        return predicted, self.errors[patterns]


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
