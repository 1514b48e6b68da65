"""Tells a column that predicts the target by ordering the rows in time from one that leaks it."""

import numpy as np

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.ranks import centre_ranks
from fitgate_expectations.stats.target.leakage import Target

_FEWEST_MOMENTS = 32
_MONOTONE = 0.9


def is_clock(column: Floats, target: Target, *, holds_times: bool) -> bool:
    """Whether a column shows two of three signs.

    It holds times; the rows come in its order; and the target wanders along it, whereas a copy of
    the target, or the number that defines it, would only rise or only fall.
    """
    seen = ~np.isnan(column)
    times, classes = column[seen], target.classes[seen]
    if len(np.unique(times)) <= max(_FEWEST_MOMENTS, 2 * len(target.sizes)):
        return False
    steps = np.diff(times) * np.sign(times[-1] - times[0])
    is_sorted = (steps >= 0).all()
    centre_ranks(times[:, None])
    if target.ranks is not None:
        explained = np.corrcoef(times, target.ranks[seen])[0, 1] ** 2
    else:
        # A file may be sorted by the date that defines its classes, but then it does not tick.
        is_sorted &= np.mean(np.abs(steps - np.median(steps)) < 0.15 * np.median(steps)) >= 0.7
        sizes = np.bincount(classes)
        between = (np.bincount(classes, times) ** 2 / np.maximum(sizes, 1)).sum() / (times @ times)
        explained = between / (1 - ((sizes / len(times)) ** 3).sum())
    return sum([holds_times, bool(is_sorted), bool(explained < _MONOTONE)]) >= 2
