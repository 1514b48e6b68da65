"""SMOTE (Chawla, Bowyer, Hall and Kegelmeyer, 2002) for tables of mixed column types.

Numbers and dates lie between the two parents. Flags, categories and gaps are the first parent's:
so their shares within the class stay as they were, and a one-hot set stays valid.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from fitgate.core.decisions import Decision
from fitgate.remedies.rebalance.classes import Classes
from fitgate.remedies.rebalance.plan import NO_ROW, Features, Plan
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.rows.neighbors import nearest_rows
from fitgate_expectations.wording import counted


def plan_smote(
    features: Features,
    classes: Classes,
    quotas: Mapping[Any, int],
    k: int,
    random: np.random.RandomState,
) -> Plan:
    """Raise each class to its quota, with rows between a member and one of its `k` neighbours."""
    pairs: list[Ints] = [np.empty((2, 0), np.intp)]
    notes = []
    for code, (label, size) in enumerate(classes.counts().items()):
        if quotas[label] == size:
            continue
        if size == 1:
            raise FitgateError(
                f"Class {str(label)!r} has 1 row, and SMOTE needs at least 2 to draw between. "
                "Use over-sampling or class weights, or merge it with another class."
            )
        if size <= k:
            reason = (
                f"Class {str(label)!r} has only {size} rows, so SMOTE used "
                f"{counted(size - 1, 'neighbour')} there and not {k}."
            )
            notes.append(Decision("rebalance", "note", classes.name, reason, count=size))
        members = np.flatnonzero(classes.codes == code)
        pairs.append(_pair(features, members, quotas[label] - size, min(k, size - 1), random))
    first, second = np.hstack(pairs)
    synthetic = second != NO_ROW
    if alone := int((~synthetic).sum()):
        reason = (
            f"SMOTE copied {counted(alone, 'row')} unchanged, for want of a number or date that "
            "the parent shares with another row of its class."
        )
        notes.append(Decision("rebalance", "note", classes.name, reason, count=alone))
    steps = np.where(synthetic, random.random_sample(len(first)), np.nan)
    edits = {
        j: partial(_between, features.values[j], first, second, steps) for j in features.gradual
    }
    kept = np.arange(len(classes.codes))
    return Plan(kept, first, synthetic, first, second, features, edits, tuple(notes))


def _pair(
    features: Features, members: Ints, wanted: int, k: int, random: np.random.RandomState
) -> Ints:
    """First and second parents. Members take turns as the first, so none is over-represented."""
    members = random.permutation(members)  # or ties in distance would favour the table's top rows
    turns = np.arange(wanted) % len(members)
    if not features.gradual:
        return np.array([members[turns], np.full(wanted, NO_ROW)])
    points = features.points(members)
    asking = np.arange(min(wanted, len(members)))
    near = nearest_rows(points[:wanted], points, k, categorical=features.coded, exclude=asking).rows
    found = (near != NO_ROW).sum(axis=1)
    picked = near[turns, (random.random_sample(wanted) * found[turns]).astype(np.intp)]
    return np.array([members[turns], np.where(picked == NO_ROW, NO_ROW, members[picked])])


def _between(values: Floats, first: Ints, second: Ints, steps: Floats) -> Floats:
    start = values[first]
    span = values[second] - start
    span[span == 0] = np.nan  # the parent's own cell is exact, where its float may not be
    return start + steps * span
