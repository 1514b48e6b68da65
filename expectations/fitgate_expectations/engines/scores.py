"""The normal scores of some columns and their normal model, which noise and MCAR share."""

from collections.abc import Sequence
from typing import NamedTuple

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.normal.em import (
    NormalEstimate,
    affordable_passes,
    estimate_normal,
    first_estimate,
)
from fitgate_expectations.stats.normal.scores import Scores, sampled_scores

#: The scores' key in a profile. They take half as much memory as the table.
SCORES = "scores"
# Columns with the same ranks are common, and a light prior keeps their model invertible.
_RIDGE_ROWS = 1.0
_TOLERANCE = 3e-3
_MAX_ITERATIONS = 30


class Scored(NamedTuple):
    """Column-major scores with NaN for a gap, and their estimate. Never write to either."""

    scores: Scores
    estimate: NormalEstimate


def scored(profile: FrameProfile, names: Sequence[str]) -> Scored:
    """The scores of ordered columns, computed once for each profile."""

    def compute() -> Scored:
        scores = sampled_scores([profile.values(name) for name in names])
        if len(scores) <= len(names):
            return Scored(scores, first_estimate(scores, _RIDGE_ROWS))
        estimate = estimate_normal(
            scores,
            ridge=_RIDGE_ROWS,
            tolerance=_TOLERANCE,
            max_iterations=affordable_passes(len(names), _MAX_ITERATIONS),
            rough=True,
        )
        return Scored(scores, estimate)

    return profile.once((SCORES, *names), compute)
