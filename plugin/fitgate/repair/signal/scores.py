"""Held-out scores that keep each row's part, so that two can be compared on the same rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.target.features import Outcome

ACCURACY, AUC, R_SQUARED = "accuracy", "AUC", "R²"
#: A difference of this many standard errors is beyond the noise.
STANDARD_ERRORS = 2.0
# The R² of a model's chances moves about this many times as far as its accuracy.
_FIT_PER_SCORE = 2.0
# Where one class has more of the rows, guessing it is too accurate for a loss to show.
_MOST_EVEN_SHARE = 0.75
_FEWEST_RANKED_ROWS = 10


class Score(NamedTuple):
    """A model's score, which is never below `chance`, and each row's part in it.

    `fits` are the rows' parts in R², of the chances where there are classes. That shows a
    difference on fewer rows than a count of right answers does.
    """

    value: float
    chance: float
    parts: Floats
    fits: Floats

    def leads(self, other: "Score", by: float, errors: float = STANDARD_ERRORS) -> bool:
        """Whether it is ahead by this much, beyond the noise, and has learned anything."""
        lead = self.value - other.value
        is_real = any(
            _is_positive(one, errors) for one in (self.parts - other.parts, self.fits - other.fits)
        )
        return lead >= by and is_real and _is_positive(self.parts - self.chance)

    def is_near(self, other: "Score", within: float) -> bool:
        """Whether it is no further behind than this, and not by lucky guesses alone."""
        behind = (other.fits - self.fits).mean() / _FIT_PER_SCORE
        return bool(max(other.value - self.value, behind) <= within)


def metric_for(class_sizes: Ints) -> str:
    """The score that shows a loss on classes of these sizes."""
    uneven = class_sizes.max() > _MOST_EVEN_SHARE * class_sizes.sum()
    return AUC if uneven and (class_sizes >= _FEWEST_RANKED_ROWS).sum() > 1 else ACCURACY


def score(metric: str, outcome: Outcome, predicted: Floats) -> Score:
    """The score of some predictions, which are shaped as `outcome.matrix`."""
    parts, chance = _METRICS[metric](outcome, predicted)
    fits = _r_squared(outcome, predicted)[0]
    return Score(max(float(parts.mean()), chance), chance, parts, fits)


def _accuracy(outcome: Outcome, chances: Floats) -> tuple[Floats, float]:
    classes = outcome.values
    commonest = np.bincount(classes.astype(np.intp)).max() / len(classes)
    return 1.0 * (chances.argmax(axis=1) == classes), float(commonest)


def _r_squared(outcome: Outcome, predicted: Floats) -> tuple[Floats, float]:
    truth = outcome.matrix
    # One wild cell must not sink a linear model so far that no other loss shows.
    errors = ((truth - predicted.clip(truth.min(), truth.max())) ** 2).sum(axis=1)
    spreads = ((truth - truth.mean(axis=0)) ** 2).sum(axis=1)
    unexplained = errors.mean() / spreads.mean()
    return 1 - unexplained - (errors - unexplained * spreads) / spreads.mean(), 0.0


def _auc(outcome: Outcome, chances: Floats) -> tuple[Floats, float]:
    """The mean of each class against the rest. A row's part is its influence, as DeLong has it."""
    classes = outcome.values
    sizes = np.bincount(classes.astype(np.intp), minlength=2)
    # Some of the rows may hold fewer of the second class than the table that chose this metric.
    if not (fewest := min(_FEWEST_RANKED_ROWS, np.sort(sizes)[-2])):
        return np.full(len(classes), 0.5), 0.5
    ranked = np.flatnonzero(sizes >= fewest)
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


def _is_positive(parts: Floats, errors: float = STANDARD_ERRORS) -> bool:
    """Whether their mean is above 0 by more than the luck of the rows."""
    return bool(parts.mean() > errors * parts.std() / np.sqrt(len(parts)))


_METRICS: dict[str, Callable[[Outcome, Floats], tuple[Floats, float]]] = {
    ACCURACY: _accuracy,
    AUC: _auc,
    R_SQUARED: _r_squared,
}
