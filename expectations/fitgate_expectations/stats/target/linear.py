"""Ridge regression, whose leave-one-out predictions have a closed form."""

from collections.abc import Mapping

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.target.features import Feature, Outcome

_PENALTIES = np.array([0.01, 1.0, 10.0, 100.0, 1e3, 1e4])


class LinearModel:
    """Ridge on the classes' indicators or on the number, with the penalty that predicts best.

    Parameters
    ----------
    features : mapping of str to Feature
        The columns by name. Their order does not matter.
    outcome : Outcome
        The target of the rows that the features were cut on.
    raw : bool
        Read numbers as they are, as a user's linear model would, and not as normal scores.

    Attributes
    ----------
    held_out : ndarray
        Each fitted row's prediction from the other rows, shaped as `outcome.matrix`. The scores of
        classes sum to 1, but may lie outside 0 to 1.
    """

    def __init__(
        self, features: Mapping[str, Feature], outcome: Outcome, *, raw: bool = False
    ) -> None:
        self._features, self._raw = [features[name] for name in sorted(features)], raw
        truth = outcome.matrix
        design = self._design(None, len(truth))
        self._centre, self._mean = design.mean(axis=0), truth.mean(axis=0)
        design -= self._centre
        centred = truth - self._mean
        with serial_blas():
            variances, axes = np.linalg.eigh(design.T @ design)
            rotated = design @ axes
            along = rotated.T @ centred
            shrinkage = 1 / (np.maximum(variances, 0) + _PENALTIES[:, None])
            leverages = shrinkage @ (rotated**2).T + 1 / len(truth)
            errors = [
                (centred - rotated @ (along * shrink[:, None])) / (1 - leverage[:, None])
                for shrink, leverage in zip(shrinkage, leverages, strict=True)
            ]
            best = int(np.argmin([(error**2).sum() for error in errors]))
            self._weights = axes @ (along * shrinkage[best][:, None])
        self.held_out: Floats = truth - errors[best]

    def predict(self, rows: Ints) -> Floats:
        """Predictions for rows of the table that were not fitted."""
        with serial_blas():
            centred = self._design(rows, len(rows)) - self._centre
            return np.asarray(centred @ self._weights + self._mean)

    def _design(self, rows: Ints | None, count: int) -> Floats:
        terms = [term for one in self._features for term in one.linear_terms(rows, raw=self._raw)]
        return np.array(terms).reshape(len(terms), count).T
