"""Makes the quick models' inputs from a table: a seeded sample of its labelled rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.target.features import Feature, Outcome
from fitgate_expectations.table.columns import FEATURES, Kind

#: A model's cost grows with its classes. The rows of rarer ones are left out.
MOST_CLASSES = 100


class Task(NamedTuple):
    """What to predict from what.

    `rows` are the positions to fit on, in order. `classes` holds the encoded value of each class,
    and is empty for a numeric target.
    """

    features: dict[str, Feature]
    outcome: Outcome
    rows: Ints
    classes: Floats


def learning_task(
    table: FrameProfile,
    names: Sequence[str],
    target: str,
    *,
    has_classes: bool,
    most_rows: int = 4000,
    seed: int = 0,
) -> Task:
    """The task of predicting `target` from those of `names` that are features."""
    labels = table.values(target)
    rows: Ints = np.flatnonzero(~np.isnan(labels))
    if len(rows) > most_rows:
        rows = np.sort(np.random.default_rng(seed).choice(rows, most_rows, replace=False))
    classes, outcome = np.empty(0), Outcome(labels[rows])
    if has_classes:
        classes, sizes = np.unique(labels[rows], return_counts=True)
        classes = np.sort(classes[np.argsort(-sizes, kind="stable")[:MOST_CLASSES]])
        rows = rows[np.isin(labels[rows], classes)]
        outcome = Outcome.of_classes(np.searchsorted(classes, labels[rows]), len(classes))
    features = {
        one.name: Feature(table.values(one.name), rows, is_category=one.kind is Kind.CATEGORY)
        for one in table.columns(names)
        if one.kind in FEATURES and one.name != target
    }
    return Task(features, outcome, rows, classes)
