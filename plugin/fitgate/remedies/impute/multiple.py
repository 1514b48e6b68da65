"""Multiple imputation of an encoded table, by matching that starts from the fitted model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fitgate.remedies.distance import categorical
from fitgate.remedies.impute.copula_model import CopulaModel
from fitgate.remedies.rules import Rules
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.missing.chains import Convergence, run_chains
from fitgate_expectations.stats.one_hot import OneHotSet
from fitgate_expectations.threads import in_threads

#: With fewer donors, a column of a short batch is better drawn from the fitted model.
_FEWEST_DONORS = 50


class Imputation(NamedTuple):
    """A completed matrix, and for each matched column the donor of each of its gaps."""

    matrix: Floats
    donors: dict[int, Ints]


@serial_blas()
def draw_imputations(
    matrix: Floats, model: CopulaModel, rules: Rules, rngs: Sequence[np.random.Generator]
) -> tuple[list[Imputation], Convergence]:
    """An imputation for each generator. Donors are rows of `matrix`, which has a gap."""
    points = model.layout.points(matrix)
    imputations = in_threads(lambda rng: Imputation(model.drawn(matrix, points, rng), {}), rngs)
    # A one-hot set is drawn as one category, which stands in the place of its first flag.
    sets = {one.members[0]: one for one in rules.one_hots}
    units, coded = matrix.copy(order="F"), categorical(rules.columns)
    for j, one in sets.items():
        units[:, one.members] = np.nan
        units[:, j], coded[j] = _known_levels(matrix[:, one.members], one), True
    missing = np.isnan(units)
    fewest = _FEWEST_DONORS if len(matrix) < model.rows else 1
    used = np.flatnonzero(len(matrix) - missing.sum(axis=0) >= fewest).tolist()
    gaps = {j: rows for j in used if len(rows := np.flatnonzero(missing[:, j]))}
    if not gaps:
        return imputations, Convergence(0, 0.0)

    def first_guesses(drawn: Floats) -> Iterator[tuple[int, Floats]]:
        for j, rows in gaps.items():
            guess = _levels(drawn[:, sets[j].members][rows]) if j in sets else drawn[rows, j]
            yield used.index(j), guess

    starts = [dict(first_guesses(one.matrix)) for one in imputations]
    chains, convergence = run_chains(units[:, used], coded[used], starts, rngs)
    for (completed, donors), draws in zip(imputations, chains, strict=True):
        for at, draw in draws.items():
            j = used[at]
            if j not in sets:
                excess = draw.excess * np.nanstd(units[:, j]) if draw.excess.any() else 0
                completed[gaps[j], j], donors[j] = units[draw.donors, j] + excess, draw.donors
                continue
            for level, flag in enumerate(sets[j].members):
                is_open = np.isnan(matrix[gaps[j], flag])
                completed[gaps[j][is_open], flag] = units[draw.donors[is_open], j] == level
    return imputations, convergence


def _levels(flags: Floats) -> Floats:
    """The position of each row's set flag, or the position after the last."""
    is_set = flags > 0.5
    return np.where(is_set.any(axis=1), is_set.argmax(axis=1), float(flags.shape[1]))


def _known_levels(flags: Floats, one: OneHotSet) -> Floats:
    """`_levels`, with a gap wherever the observed flags leave a choice."""
    gaps = np.isnan(flags).sum(axis=1)
    undecided = (gaps > 0) & ~(flags == 1).any(axis=1)
    implied = undecided & (gaps == 1) & one.complete
    levels = _levels(np.where(implied[:, None] & np.isnan(flags), 1, flags))
    return np.where(undecided & ~implied, np.nan, levels)
