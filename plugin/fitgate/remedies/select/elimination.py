"""The order in which correlated and inflated columns go, worked out on matrices alone.

Columns come in the order of the tie rule: between equals, the earlier one goes. With `in_order`
they come worst first, and the earliest of the columns at fault goes whether or not they are equal.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Mask, reaches
from fitgate_expectations.stats.collinearity.dependence import EXACT

_PAIRS_AT_ONCE = 4096
# Taking a column with a higher VIF out of an inverse leaves too few digits to go on with.
_HIGHEST_DOWNDATED_VIF = 1e6
# A column that weighs less in a dependence, beside the heaviest, would leave it nearly exact.
_LEAST_WEIGHT = 0.3


class Loss(NamedTuple):
    """A column that goes, the one that it lost to, and the value that failed.

    `on_behalf` says that the value is the rival's own, which is protected or better.
    """

    column: int
    rival: int
    value: float
    on_behalf: bool = False


def correlated_losses(
    strengths: Floats, threshold: float, protected: Mask, *, mean_over_all: bool, in_order: bool
) -> Iterator[Loss]:
    """From the strongest pair down, drop the member that is more correlated with the rest.

    The rest is the columns that remain, or with `mean_over_all` those that there were at first.
    """
    remaining = np.ones(len(strengths), bool)

    def mean_strength(column: int, partner: int) -> float:
        others = ~np.isnan(strengths[column]) & (remaining | mean_over_all)
        others[partner] = False
        return float(strengths[column, others].sum() / max(np.count_nonzero(others), 1))

    cells = np.flatnonzero(reaches(strengths, threshold))
    pairs = np.column_stack(np.divmod(cells, len(strengths)))
    pairs = pairs[(pairs[:, 0] < pairs[:, 1]) & ~protected[pairs].all(axis=1)]
    pairs = pairs[np.argsort(-strengths[*pairs.T].round(12), kind="stable")]
    if in_order:  # the best column evicts its partners first, so none goes for one that goes too
        pairs = pairs[np.lexsort((-pairs[:, 1], ~protected[pairs].any(axis=1)))]
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        batch = pairs[start : start + _PAIRS_AT_ONCE]
        for first, second in batch[remaining[batch].all(axis=1)].tolist():
            if not (remaining[first] and remaining[second]):
                continue
            first_goes = protected[second] or (
                not protected[first]
                and (
                    in_order or reaches(mean_strength(first, second), mean_strength(second, first))
                )
            )
            loser, rival = (first, second) if first_goes else (second, first)
            remaining[loser] = False
            yield Loss(loser, rival, float(strengths[first, second]))


def dependent_losses(relations: Floats, protected: Mask, in_order: bool = False) -> Iterator[Loss]:
    """Break each exact dependence at the column that weighs most in it, such as a total.

    That is the column whose VIF would be highest if the dependence were not quite exact.
    """
    if not len(relations):
        return
    flat = np.linalg.qr(relations.T)[0]
    weights = _Shrinking(flat @ flat.T)
    for _ in relations:
        candidates = np.where(protected, 0.0, weights.diagonal)
        if candidates.max() < EXACT:
            return
        loser = int(
            np.argmax(reaches(candidates, candidates.max() * (_LEAST_WEIGHT if in_order else 1)))
        )
        rival = _first_highest(weights.closeness(loser))
        weights.remove(loser)
        yield Loss(loser, rival, np.inf)


def inflated_losses(
    precision: Floats, threshold: float, protected: Mask, beyond_help: Mask
) -> Iterator[Loss]:
    """Drop the highest VIF while one fails, or until the inverse should be computed afresh.

    Once only protected columns fail, their closest partners go, unless `beyond_help`.
    """
    inverse = _Shrinking(precision)
    while (failing := reaches(inverse.diagonal, threshold) & ~beyond_help).any():
        droppable = failing & ~protected
        worst = _first_highest(inverse.diagonal * (droppable if droppable.any() else failing))
        value, closeness = float(inverse.diagonal[worst]), inverse.closeness(worst)
        if protected[worst]:
            closeness[protected] = -1
        if closeness.max() <= 0:
            return
        partner = _first_highest(closeness)
        loss = (
            Loss(partner, worst, value, True) if protected[worst] else Loss(worst, partner, value)
        )
        yield loss
        if inverse.diagonal[loss.column] > _HIGHEST_DOWNDATED_VIF:
            return
        inverse.remove(loss.column)


def crowded_out(correlation: Floats, threshold: float, protected: Mask) -> Iterator[Loss]:
    """Take the protected columns and then the rest, last first, unless one makes a VIF fail."""
    taken: list[int] = []
    # The inverse of the Cholesky factor of the columns taken, and their VIFs.
    root, vifs = np.zeros_like(correlation), np.empty(0)
    for column in np.argsort(protected, kind="stable")[::-1].tolist():
        known = root[: len(taken), : len(taken)]
        along = known @ correlation[column, taken]
        slopes, left = along @ known, max(correlation[column, column] - along @ along, EXACT)
        raised = np.append(vifs + slopes**2 / left, 1 / left)
        failing = reaches(raised, threshold) & ~reaches(np.append(vifs, 0), threshold)
        if failing.any() and not protected[column]:
            worst = len(taken) if failing[-1] else _first_highest(raised * failing)
            rival = _first_highest(slopes**2 / vifs) if failing[-1] else worst
            yield Loss(column, taken[rival], float(raised[worst]), not failing[-1])
        elif left > EXACT:
            root[len(taken), : len(taken) + 1] = np.append(-slopes, 1) / np.sqrt(left)
            taken, vifs = [*taken, column], raised


class _Shrinking:
    """An inverse from which columns are taken out. Only its diagonal is kept up to date."""

    def __init__(self, matrix: Floats) -> None:
        self.diagonal = matrix.diagonal().copy()
        self._matrix = matrix
        self._updates = np.empty_like(matrix)
        self._removed: list[int] = []

    def closeness(self, column: int) -> Floats:
        """The column's squared partial correlations, up to a factor; -1 for what is no partner."""
        present = self.diagonal > EXACT
        present[column] = False
        return np.where(present, self._row(column) ** 2 / np.maximum(self.diagonal, EXACT), -1.0)

    def remove(self, column: int) -> None:
        update = self._row(column) / np.sqrt(self.diagonal[column])
        self._updates[len(self._removed)] = update
        self._removed.append(column)
        self.diagonal -= update**2
        self.diagonal[self._removed] = 0

    def _row(self, column: int) -> Floats:
        updates = self._updates[: len(self._removed)]
        row: Floats = self._matrix[column] - updates[:, column] @ updates
        return row


def _first_highest(values: Floats) -> int:
    return int(np.argmax(reaches(values, values.max())))
