"""Held-out scores that keep each row's part, so that two can be compared on the same rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.target.features import Outcome

ACCURACY, AUC, R_SQUARED = "accuracy", "AUC", "R²"
#: A difference of this many standard errors is beyond the noise.
STANDARD_ERRORS = 2.0
# Where one class has more of the rows, guessing it is too accurate for a loss to show.
_MOST_EVEN_SHARE = 0.75
_FEWEST_RANKED_ROWS = 10


class Score(NamedTuple):
    """A model's score, which is never below `chance`, and each row's part in it."""

    value: float
    chance: float
    parts: Floats

    @property
    def beats_chance(self) -> bool:
        """Whether the model has learned something, and so has something to lose."""
        return self.value - self.chance > STANDARD_ERRORS * _standard_error(self.parts)

    def noise(self, other: "Score") -> float:
        """How far the two scores may differ by the luck of the rows."""
        return STANDARD_ERRORS * _standard_error(self.parts - other.parts)

    def leads(self, other: "Score", by: float) -> bool:
        """Whether it is ahead by this much, and by more than the noise."""
        lead = self.value - other.value
        return lead >= by and lead > self.noise(other) and self.beats_chance


def metric_for(class_sizes: Ints) -> str:
    """The score that shows a loss on classes of these sizes."""
    uneven = class_sizes.max() > _MOST_EVEN_SHARE * class_sizes.sum()
    return AUC if uneven and (class_sizes >= _FEWEST_RANKED_ROWS).sum() > 1 else ACCURACY


def score(metric: str, outcome: Outcome, predicted: Floats) -> Score:
    """The score of some predictions, which are shaped as `outcome.matrix`."""
    parts, chance = _METRICS[metric](outcome.values, predicted)
    return Score(max(float(parts.mean()), chance), chance, parts)


def _accuracy(classes: Floats, chances: Floats) -> tuple[Floats, float]:
    commonest = np.bincount(classes.astype(np.intp)).max() / len(classes)
    return 1.0 * (chances.argmax(axis=1) == classes), float(commonest)


def _r_squared(truth: Floats, predicted: Floats) -> tuple[Floats, float]:
    # One wild cell must not sink a linear model so far that no other loss shows.
    errors = (truth - predicted[:, 0].clip(truth.min(), truth.max())) ** 2
    spreads = (truth - truth.mean()) ** 2
    unexplained = errors.mean() / spreads.mean()
    return 1 - unexplained - (errors - unexplained * spreads) / spreads.mean(), 0.0


def _auc(classes: Floats, chances: Floats) -> tuple[Floats, float]:
    """The mean of each class against the rest. A row's part is its influence, as DeLong has it."""
    ranked = np.flatnonzero(np.bincount(classes.astype(np.intp)) >= _FEWEST_RANKED_ROWS)
    ranked = ranked[1:] if chances.shape[1] == 2 else ranked
    parts = np.zeros(len(classes))
    for code in ranked:
        own, given = classes == code, chances[:, code]
        above = _share_below(given[own], given[~own])
        below = 1 - _share_below(given[~own], given[own])
        area = above.mean()
        parts[own] += area + (above - area) / own.mean()
        parts[~own] += area + (below - area) / (1 - own.mean())
    return parts / len(ranked), 0.5


def _share_below(values: Floats, others: Floats) -> Floats:
    others = np.sort(others)
    places = others.searchsorted(values, "left") + others.searchsorted(values, "right")
    return np.asarray(places / (2 * len(others)))


def _standard_error(parts: Floats) -> float:
    return float(parts.std() / np.sqrt(len(parts)))


_METRICS: dict[str, Callable[[Floats, Floats], tuple[Floats, float]]] = {
    ACCURACY: _accuracy,
    AUC: _auc,
    R_SQUARED: _r_squared,
}
