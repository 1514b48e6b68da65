"""Ridge regression and shrunk linear discriminants. Both leave a row out in closed form."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.target.features import Feature, Outcome

_PENALTIES = (0.01, 1.0, 10.0, 100.0, 1e3, 1e4)
# The cost grows with the cube of the terms, so many categories share this many indicators.
_INDICATORS, _MOST_LEVELS = 256, 32


class _Fit(NamedTuple):
    held_out: Floats
    weights: Floats
    intercepts: Floats


class LinearModel:
    """Ridge for a number and discriminants for classes, with the penalty that predicts best.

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
        Each fitted row's number, or its classes' chances, from the other rows alone.
    """

    def __init__(
        self, features: Mapping[str, Feature], outcome: Outcome, *, raw: bool = False
    ) -> None:
        self._features, self._raw = [features[name] for name in sorted(features)], raw
        self._has_classes, truth = bool(outcome.class_count), outcome.matrix
        design = self._design(None, len(truth))
        with serial_blas():
            fits = (_discriminants if self._has_classes else _ridges)(design, truth)
            self._fit = min(fits, key=lambda fit: float(((fit.held_out - truth) ** 2).sum()))
        self.held_out = self._fit.held_out

    def predict(self, rows: Ints) -> Floats:
        """Predictions for rows of the table that were not fitted."""
        with serial_blas():
            scores = self._design(rows, len(rows)) @ self._fit.weights + self._fit.intercepts
        return softmax(scores.T).T if self._has_classes else np.asarray(scores)

    def _design(self, rows: Ints | None, count: int) -> Floats:
        categories = sum(one.is_category for one in self._features)
        levels = min(max(_INDICATORS // max(categories, 1), 4), _MOST_LEVELS)
        terms = [
            term
            for one in self._features
            for term in one.linear_terms(rows, raw=self._raw, most_levels=levels)
        ]
        return np.array(terms).reshape(len(terms), count).T


def softmax(scores: Floats) -> Floats:
    """Chances from scores that have a row for each class."""
    odds = np.exp(scores - scores.max(axis=0))
    return np.asarray(odds / odds.sum(axis=0))


def _principal_axes(centred: Floats) -> tuple[Floats, Floats, Floats]:
    """The scatter along each axis, the axes, and the rows' positions on them."""
    scatter, axes = np.linalg.eigh(centred.T @ centred)
    return np.maximum(scatter, 0), axes, centred @ axes


def _ridges(design: Floats, truth: Floats) -> Iterator[_Fit]:
    centre, mean = design.mean(axis=0), truth.mean(axis=0)
    scatter, axes, rotated = _principal_axes(design - centre)
    along, squares = rotated.T @ (truth - mean), rotated**2
    for penalty in _PENALTIES:
        inverse = 1 / (scatter + penalty)[:, None]
        leverages = squares @ inverse + 1 / len(truth)
        errors = (truth - mean - rotated @ (along * inverse)) / (1 - leverages)
        weights = axes @ (along * inverse)
        yield _Fit(truth - errors, weights, mean - centre @ weights)


def _discriminants(design: Floats, truth: Floats) -> Iterator[_Fit]:
    """Taking a row out moves its class's mean, and changes the pooled scatter by rank one."""
    given, sizes, rows = truth.argmax(axis=1), truth.sum(axis=0), np.arange(len(truth))
    means = truth.T @ design / np.maximum(sizes, 1)[:, None]
    scatter, axes, offsets = _principal_axes(design - means[given])
    means, squares = means @ axes, offsets**2
    # Without a row, its offset from its class's mean grows by this factor.
    growth = (sizes / np.maximum(sizes - 1, 1))[given]
    freedom = max(len(truth) - len(sizes), 1)
    priors = np.log(np.maximum(sizes[:, None] - truth.T, 1e-300))
    for penalty in _PENALTIES:
        inverse = 1 / (scatter + penalty)
        scaled, own = means * inverse, squares @ inverse
        products, towards = scaled @ means.T, scaled @ offsets.T
        between = np.diag(products) + np.diag(products)[:, None] - 2 * products
        shared = own + towards[given, rows] - towards
        distances = 2 * shared - own + between[:, given] + growth * shared**2 / (1 - growth * own)
        distances[given, rows] = growth**2 * own / (1 - growth * own)
        # The penalty counts as rows too, or shrinking would also make every chance less sure.
        weight = freedom + penalty * len(scatter) / max(scatter.sum() / freedom, 1e-9)
        intercepts = np.log(np.maximum(sizes, 1e-300)) - weight * np.diag(products) / 2
        held_out = softmax(priors - weight * distances / 2)
        yield _Fit(held_out.T, weight * axes @ scaled.T, intercepts)
