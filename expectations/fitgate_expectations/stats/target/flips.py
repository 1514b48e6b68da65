"""Tells wrong labels from a model's own mistakes.

A softmax of the models' weighted opinions gives the true class, and a matrix of flip rates turns
that into the given label. Both are fitted by penalised maximum likelihood. Arrays here have a row
for each class and a column for each row of the table, so that sums over few classes are quick.
"""

from typing import NamedTuple, Self

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.target.linear import softmax

# On a hard problem, many flip rates fit alike. Started high, they fall as far as the rows demand;
# started low, they would stay there, behind a softmax that is too unsure.
FIRST_RATE = 0.2
_STEPS, _STEPS_AT_FIRST_RATE, _HALVINGS = 16, 4, 5
# Each class's flip rates are drawn towards the table's by this many rows.
_POOLED_ROWS = 30.0
_WEIGHT_PENALTY = 0.1
_BIAS_PENALTY = 0.5


class FlipModel(NamedTuple):
    """`weights` holds one for each opinion, then each class's bias.

    `flips[true, given]` is the chance that a row of one class has the label of another.
    """

    weights: Floats
    flips: Floats

    @classmethod
    @serial_blas()
    def fit(cls, opinions: Floats, given: Ints, rate: float) -> Self:
        """Fit on held-out `opinions`, shaped opinions by classes by rows, from this flip `rate`."""
        count, classes, _ = opinions.shape
        penalty = np.repeat([_WEIGHT_PENALTY, _BIAS_PENALTY], [count, classes])
        labels = np.eye(classes)[given]
        model = cls(np.eye(count + classes)[0], _even_flips(rate, classes))
        prior = model.from_features(opinions)
        for number in range(_STEPS):
            joint = prior * model.flips[:, given]
            likelihoods = joint.sum(axis=0)
            surprise = joint / likelihoods - prior
            # The rows' outer products stand in for the Hessian, which need not be definite.
            slopes = np.vstack([np.einsum("okr,kr->or", opinions, surprise), surprise])
            gradient = slopes.sum(axis=1) - penalty * model.weights
            step = np.linalg.solve(slopes @ slopes.T + np.diag(penalty), gradient)
            reached = np.log(likelihoods).sum() - penalty @ model.weights**2 / 2
            for halving in range(_HALVINGS):
                moved = model._replace(weights=model.weights + step / 2**halving)
                moved_prior = moved.from_features(opinions)
                moved_joint = moved_prior * model.flips[:, given]
                fit = np.log(moved_joint.sum(axis=0)).sum() - penalty @ moved.weights**2 / 2
                if fit >= reached:
                    model, prior, joint = moved, moved_prior, moved_joint
                    break
            if number >= _STEPS_AT_FIRST_RATE:
                model = model._replace(flips=_flip_rates(joint / joint.sum(axis=0) @ labels))
        return model

    def from_features(self, opinions: Floats) -> Floats:
        """Each true class's chance, without a look at the given label."""
        count = len(opinions)
        scores = np.einsum("o,okr->kr", self.weights[:count], opinions) + self.weights[count:, None]
        return softmax(scores)

    def with_label(self, prior: Floats, given: Ints) -> Floats:
        """The same once the given label is seen, by Bayes' rule."""
        joint = prior * self.flips[:, given]
        return np.asarray(joint / joint.sum(axis=0))


def _even_flips(rate: float, classes: int) -> Floats:
    return np.where(np.eye(classes, dtype=bool), 1 - rate, rate / (classes - 1))


def _flip_rates(counts: Floats) -> Floats:
    """From the expected rows of each true class and given label."""
    rate = max(1 - np.trace(counts) / counts.sum(), 1e-6)
    counts = counts + _POOLED_ROWS * _even_flips(rate, len(counts))
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
