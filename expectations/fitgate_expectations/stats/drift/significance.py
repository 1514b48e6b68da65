"""Two-sample tests on counts, which stay accurate far into their tails."""

import math

import numpy as np
from scipy.special import expit, gammaln, log_expit, logsumexp, xlogy

from fitgate_expectations.stats.arrays import Floats, Ints

#: A share has not moved unless Cohen's h reaches this, however many rows there are.
SMALLEST_H = 0.15
#: The same for a mean, in standard deviations.
SMALLEST_SHIFT = 0.2
# Between these z scores, the normal approximation might decide a test wrongly.
_DOUBTFUL_Z = (2.5, 12.0)


def cohens_h(before: Floats | float, after: Floats | float) -> Floats:
    """The signed distance between shares, on the scale where their variance is constant."""
    return np.asarray(2 * (np.arcsin(np.sqrt(after)) - np.arcsin(np.sqrt(before))))


def share_p(before: int, before_rows: int, after: int, after_rows: int) -> float:
    """Fisher's one-sided mid-p value for a share that has moved, or 1 if it has hardly moved."""
    if not (before_rows and after_rows):
        return 1.0
    moved = float(cohens_h(before / before_rows, after / after_rows))
    if abs(moved) < SMALLEST_H:
        return 1.0
    if moved < 0:
        before, after = before_rows - before, after_rows - after
    both = before + after
    # The terms fall at least as fast as a normal density's.
    last = min(both, after_rows, after + 20 + int(4 * math.sqrt(min(both, after_rows))))
    drawn = np.arange(after, last + 1)
    terms = _log_choose(after_rows, drawn) + _log_choose(before_rows, both - drawn)
    terms[0] -= math.log(2)
    return math.exp(logsumexp(terms) - _log_choose(before_rows + after_rows, both))


def most_moved(before: Ints, before_rows: int, after: Ints, after_rows: int) -> tuple[int, float]:
    """Which of some shares has moved most surely, and its `share_p`."""
    large = np.abs(cohens_h(before / before_rows, after / after_rows)) >= SMALLEST_H
    if not large.any():
        return 0, 1.0
    evidence = _log_likelihood(before, before_rows) + _log_likelihood(after, after_rows)
    evidence -= _log_likelihood(before + after, before_rows + after_rows)
    at = int(np.where(large, evidence, -1).argmax())
    return at, share_p(int(before[at]), before_rows, int(after[at]), after_rows)


def trend_p(before: Ints, after: Ints, scores: Floats) -> float:
    """The one-sided p value for a change in the mean of some bins' scores, or 1 if it is slight.

    It is the likelihood ratio of a logistic regression of a row's table on its score.
    """
    both, rows = before + after, np.array([before.sum(), after.sum()], float)
    scores = scores - both @ scores / rows.sum()
    spread = math.sqrt(both @ scores**2 / rows.sum())
    shift = abs(after @ scores / rows[1] - before @ scores / rows[0]) / (spread or math.inf)
    if shift < SMALLEST_SHIFT:
        return 1.0
    z = shift / math.sqrt((1 / rows).sum())
    if _DOUBTFUL_Z[0] < z < _DOUBTFUL_Z[1]:
        z = math.sqrt(2 * _logistic_gain(before, after, scores / spread))
    return normal_p(z)


def normal_p(z: float) -> float:
    """The chance that a standard normal value exceeds `z`."""
    return math.erfc(z / math.sqrt(2)) / 2


def _logistic_gain(before: Ints, after: Ints, scores: Floats) -> float:
    design, both = np.column_stack([np.ones(len(scores)), scores]), before + after

    def fit(weights: Floats) -> float:
        return float(after @ log_expit(design @ weights) + before @ log_expit(-design @ weights))

    weights = np.array([math.log(after.sum() / before.sum()), 0.0])
    null = best = fit(weights)
    for _ in range(8):
        chance = expit(design @ weights)
        information = design.T * (both * chance * (1 - chance)) @ design + 1e-9 * np.eye(2)
        step = np.linalg.solve(information, design.T @ (after - both * chance))
        weights = weights + step / max(1.0, 2 * abs(step[1]))
        best = max(best, fit(weights))
    return best - null


def _log_choose(total: int, chosen: Ints | int) -> Floats:
    return np.asarray(gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1))


def _log_likelihood(hits: Ints, rows: int) -> Floats:
    return np.asarray(xlogy(hits, hits / rows) + xlogy(rows - hits, 1 - hits / rows))
