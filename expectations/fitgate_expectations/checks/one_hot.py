"""Treats a one-hot set as one unit: its flags go with each other by construction.

Dropping one of them for that would merge its level with the reference. They are still judged
against every other column, and a set that has a flag for each level is still exactly dependent.
"""

from collections.abc import Sequence

import numpy as np

from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import NotAssessed
from fitgate_expectations.stats.arrays import Floats, Ints, Mask, reaches
from fitgate_expectations.stats.collinearity.correlation import Correlations
from fitgate_expectations.stats.collinearity.dependence import factor
from fitgate_expectations.stats.one_hot import one_hot_sets
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.wording import listed


def without_one_hot_pairs(
    profile: Profile, names: Sequence[str], pairs: Correlations, threshold: float
) -> tuple[Correlations, tuple[NotAssessed, ...]]:
    """The correlations, with NaN within each set that would fail, and a note on each such set."""
    flags = _flags(profile, names)
    opposed = np.zeros(len(names), bool)
    opposed[flags] = reaches(-pairs.matrix[np.ix_(flags, flags)], threshold).any(axis=0)
    notes = []
    for members in _sets_with(profile, names, opposed):
        matrix = pairs.matrix.copy()
        matrix[np.ix_(members, members)] = np.where(np.eye(len(members)), 1.0, np.nan)
        pairs, unit = pairs._replace(matrix=matrix), tuple(names[at] for at in members)
        reason = f"{listed(unit)} spell one category, so they were not compared with each other."
        notes.append(NotAssessed("correlation", unit, reason))
    return pairs, tuple(notes)


def inflation_within_sets(
    profile: Profile, names: Sequence[str], correlation: Floats, vifs: Floats, threshold: float
) -> Floats:
    """The factor of each VIF that is owed to the column's own set, where that set would fail."""
    factors = np.ones(len(names))
    for members in _sets_with(profile, names, reaches(vifs, threshold)):
        if np.isfinite(vifs[members]).all():
            factors[members] = factor(correlation[np.ix_(members, members)]).precision.diagonal()
    return factors


def _flags(profile: Profile, names: Sequence[str]) -> Ints:
    """The flags' positions, in the order of their names."""
    flags = set(profile.of_kind(names, (Kind.FLAG,)))
    return np.array([at for at in np.argsort(names) if names[at] in flags], np.intp)


def _sets_with(profile: Profile, names: Sequence[str], failing: Mask) -> list[Ints]:
    """The sets that have a failing member. A flag and its complement are mere twins."""
    flags = _flags(profile, names)
    if not failing[flags].any():
        return []
    local = profile.in_memory([names[at] for at in flags])
    found = one_hot_sets([local.values(names[at]) for at in flags])
    sets = (flags[[*one.members]] for one in found if len(one.members) > 1 + one.complete)
    return [np.sort(members) for members in sets if failing[members].any()]
