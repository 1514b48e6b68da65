"""Makes the quick models' inputs from a table: a seeded sample of its labelled rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.limits import MAX_COLUMNS
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.target.features import Feature, Outcome, standardised
from fitgate_expectations.table.columns import FEATURES, Kind

#: A model's cost grows with its classes. The rows of rarer ones are left out.
MOST_CLASSES = 100
_SCREENED_ROWS = 1000


class Task(NamedTuple):
    """What to predict from what.

    `rows` are the positions to fit on. `classes` holds the encoded value of each class, and
    is empty for a numeric target.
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
    most_columns: int = MAX_COLUMNS,
    seed: int = 0,
) -> Task:
    """The task of predicting `target` from those of `names` that are features."""
    labels = table.values(target)
    rows = labelled_sample(labels, most_rows, seed)
    classes = np.empty(0)
    if has_classes:
        classes, sizes = np.unique(labels[rows], return_counts=True)
        classes = np.sort(classes[np.argsort(-sizes, kind="stable")[:MOST_CLASSES]])
        rows = rows[np.isin(labels[rows], classes)]

    def outcome(rows: Ints) -> Outcome:
        if not has_classes:
            return Outcome(labels[rows])
        return Outcome.of_classes(np.searchsorted(classes, labels[rows]), len(classes))

    names = [name for name in table.of_kind(names, FEATURES) if name != target]
    names = most_related(table, names, rows, outcome(rows), most_columns)
    rows = _by_content(rows, [table.values(name) for name in (target, *names)])
    features = {
        one.name: Feature(table.values(one.name), rows, is_category=one.kind is Kind.CATEGORY)
        for one in table.columns(names)
    }
    return Task(features, outcome(rows), rows, classes)


def labelled_sample(labels: Floats, most: int, seed: int = 0) -> Ints:
    """The positions of at most `most` rows that have a label, in order."""
    rows = np.flatnonzero(~np.isnan(labels))
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def most_related(
    table: FrameProfile, names: Sequence[str], rows: Ints, outcome: Outcome, most: int
) -> list[str]:
    """Of a wide table, the `most` columns that correlate most with the outcome. Sorted by name."""
    names = sorted(names)
    if len(names) <= most:
        return names
    some = slice(None, None, -(-len(rows) // _SCREENED_ROWS))
    columns = standardised(np.array([table.values(name)[rows[some]] for name in names]))
    with serial_blas():
        strength = ((columns @ standardised(outcome.matrix[some].T).T) ** 2).sum(axis=1)
    return [names[at] for at in np.sort(np.argsort(-strength, kind="stable")[:most])]


def _by_content(rows: Ints, columns: Sequence[Floats]) -> Ints:
    """The rows in the order of a hash of their cells, so that the table's order decides nothing."""
    keys = np.zeros(len(rows), np.uint64)
    for values in columns:
        keys ^= np.fmax(values[rows], -np.inf).view(np.uint64)
        keys ^= keys >> np.uint64(32)
        keys *= np.uint64(0x9E3779B97F4A7C15)
    return rows[np.argsort(keys, kind="stable")]
