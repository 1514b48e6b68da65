"""Each row's chance of a wrong label, and whether a table's labels are measurably wrong."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.target.features import Feature, Outcome
from fitgate_expectations.stats.target.flips import FIRST_RATE, FlipModel
from fitgate_expectations.stats.target.linear import LinearModel
from fitgate_expectations.stats.target.trees import TreeModel

_ROUNDS = 32
_CONFIDENCE = 0.99
_STANDARD_ERRORS = 1.5
# Heavy noise blurs the models too, so the more the surest rows disagree, the less is asked.
_DISAGREEMENTS = (0.015, 0.03, 0.08, 0.15, 0.25)
_LEAST_SHARPNESS = (0.94, 0.89, 0.86, 0.86, 0.79)
# A rare class that nothing predicts looks exactly like flips of the common one.
_LEAST_SKILL = 0.3
_CHANCE_OF_TWO = 0.45


class Evidence(NamedTuple):
    """What the fitted rows say of their labels.

    A hard problem errs near its boundary, whereas flipped labels also turn up far from it.

    Attributes
    ----------
    share : float
        The estimated share of wrong labels.
    disagreement, least_disagreement : float
        The share of the surest half of the rows that has another label, and its lower bound.
    sharpness : float
        The mean chance of each row's likeliest true class, less a margin for chance.
    skill : float
        How much of the doubt about the true class the features remove.
    """

    share: float
    disagreement: float
    least_disagreement: float
    sharpness: float
    skill: float

    @property
    def is_clear(self) -> bool:
        """Whether the features decide the class well enough to tell a wrong label."""
        needed = np.interp(self.least_disagreement, _DISAGREEMENTS, _LEAST_SHARPNESS)
        is_learned = self.skill >= _LEAST_SKILL and self.disagreement < _CHANCE_OF_TWO
        return is_learned and bool(self.sharpness >= needed)


class LabelModel:
    """The two quick models, and the flip rates that best explain where they and the labels differ.

    Attributes
    ----------
    held_out : ndarray
        Each true class's chance given a fitted row and its label, with a row for each class.
    evidence : Evidence
    """

    def __init__(self, features: dict[str, Feature], outcome: Outcome, seed: int) -> None:
        self._trees = TreeModel(features, outcome, rounds=_ROUNDS, seed=seed)
        self._linear = LinearModel(features, outcome)
        given = outcome.values.astype(np.intp)
        opinions = _opinions(self._trees.held_out, self._linear.held_out)
        self._fit(opinions, given, FIRST_RATE)
        # The rates only fall from where they start, and the surest rows show how high they may be.
        if FIRST_RATE < self.evidence.disagreement < _CHANCE_OF_TWO:
            self._fit(opinions, given, self.evidence.disagreement)

    def _fit(self, opinions: Floats, given: Ints, rate: float) -> None:
        self._flips = FlipModel.fit(opinions, given, rate)
        prior = self._flips.from_features(opinions)
        self.held_out = self._flips.with_label(prior, given)
        self.evidence = _evidence(prior, self.held_out, given)

    def predict(self, rows: Ints, given: Ints) -> Floats:
        """`held_out`, for rows of the table that were not fitted."""
        opinions = _opinions(self._trees.predict(rows), self._linear.predict(rows))
        return self._flips.with_label(self._flips.from_features(opinions), given)


def _opinions(trees: Floats, linear: Floats) -> Floats:
    """Log chances, floored so that neither model can rule a class out alone."""
    return np.log(np.array([trees.T + 0.02 / trees.shape[1], linear.T + 1e-4]))


def _evidence(prior: Floats, posterior: Floats, given: Ints) -> Evidence:
    rows, sharpness = len(given), float(prior.max(axis=0).mean())
    disagrees = (prior.argmax(axis=0) != given)[_surest_half(prior)]
    count = int(disagrees.sum())
    # Flipped labels tell less, so the more there are, the less sure the sharpness is.
    told = max(1 - float(disagrees.mean()) * len(prior) / (len(prior) - 1), 0.1)
    return Evidence(
        float(1 - posterior[given, np.arange(rows)].mean()),
        float(disagrees.mean()),
        float(betaincinv(count, len(disagrees) - count + 1, 1 - _CONFIDENCE)) if count else 0.0,
        sharpness - _STANDARD_ERRORS * (sharpness * (1 - sharpness) / rows) ** 0.5 / told,
        1 - (1 - sharpness) / max(1 - float(prior.mean(axis=1).max()), 1e-9),
    )


def _surest_half(prior: Floats) -> Mask:
    """Half of each predicted class, or a class whose labels are sound would fill it alone."""
    predicted, rival = prior.argmax(axis=0), np.partition(prior, -2, axis=0)[-2]
    middles = np.zeros(len(prior))
    for one in np.unique(predicted):
        middles[one] = np.median(rival[predicted == one])
    return np.asarray(rival <= middles[predicted])
