"""Finds the columns that no longer go with their partners as they did."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.drift.significance import SMALLEST_SHIFT, normal_p

_WEAKEST = 0.25
_MOST_PARTNERS = 6
# The stored correlations are rounded, and many columns are nearly twins.
_RIDGE = 0.05
_STRONGEST = 0.95


class Estranged(NamedTuple):
    """A column whose correlation with a blend of its partners fell, or that moved without them."""

    column: int
    how: Literal["relation", "location"]
    partners: Ints
    before: float
    after: float
    evidence: float


def correlations(scores: Floats) -> Floats:
    """The correlations of the rows of `scores`, with 0 for one that does not vary."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    products = centred @ centred.T
    lengths = np.sqrt(products.diagonal())
    lengths = np.where(lengths > 1e-6, lengths, np.inf)
    return np.asarray(products / np.outer(lengths, lengths))


def estranged_columns(
    before: Floats, before_rows: int, scores: Floats, alpha: float
) -> Iterator[Estranged]:
    """The columns that left their partners, each at the level `alpha`.

    `scores` has a row for each column. The worst is taken out before the others are judged again,
    so that its partners are not blamed.
    """
    usable, after = np.ones(len(scores), bool), correlations(scores)
    while True:
        found = [
            one
            for column in np.flatnonzero(usable).tolist()
            if (one := _judge(column, before, before_rows, after, scores, usable, alpha))
        ]
        if not found:
            return
        worst = max(found, key=lambda one: (one.how == "relation", one.evidence))
        usable[worst.column] = False
        yield worst


def _judge(
    column: int,
    before: Floats,
    before_rows: int,
    after: Floats,
    scores: Floats,
    usable: Mask,
    alpha: float,
) -> Estranged | None:
    strengths = np.abs(before[column]) * usable
    strengths[column] = 0
    partners = np.argsort(-strengths, kind="stable")[:_MOST_PARTNERS]
    # The strongest of many chance correlations would seem to fall in any new table.
    partners = partners[strengths[partners] > 3.5 / math.sqrt(before_rows)]
    if not len(partners):
        return None
    among, own = before[partners][:, partners], before[column, partners]
    weights = np.linalg.solve(among + _RIDGE * np.eye(len(partners)), own)
    was = min(float(weights @ own) / math.sqrt(max(weights @ among @ weights, 1e-12)), 1.0)
    # The blend was chosen and fitted on the reference, which flatters it there.
    flattery = (1 - was**2) * 2 * len(partners) * math.log(len(before)) / before_rows
    was = math.sqrt(max(was**2 - flattery, 0))
    if was < _WEAKEST:
        return None
    values, blend = scores[column], weights @ scores[partners]
    now = float(correlations(np.array([values, blend]))[0, 1])
    if now < was / 2:
        fall = math.atanh(min(was, _STRONGEST)) - math.atanh(max(now, -_STRONGEST))
        rows = np.array([len(values), before_rows]) * _efficiency(values, blend)
        if rows.min() > 3 and normal_p(fall / math.sqrt((1 / (rows - 3)).sum())) < alpha:
            # A partner loses one correlation, and the column at fault loses them all.
            lost = float((before[column] * (before[column] - after[column])) @ usable)
            return Estranged(column, "relation", partners, was, now, lost)
    # What the partners do not explain varies less than the column, so a shift shows in fewer rows.
    rest, shift = values - blend, float(values.mean())
    spread = math.sqrt(max(rest.var(), 1 - was**2, _RIDGE) * (1 / len(rest) + 1 / before_rows))
    z = float(rest.mean() * np.sign(shift) / spread)
    large = min(abs(shift), abs(rest.mean())) >= SMALLEST_SHIFT
    if large and normal_p(z) < alpha:
        return Estranged(
            column, "location", partners, 0.0, shift, z + abs(shift) * len(rest) ** 0.5
        )
    return None


def _efficiency(*columns: Floats) -> float:
    """The worth of a row. Where a column is mostly one value, the few others decide everything."""
    squares = [np.square(values - values.mean()) for values in columns]
    return min(0.8, *(2.4 * one.mean() ** 2 / max((one**2).mean(), 1e-12) for one in squares))
