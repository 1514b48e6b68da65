"""How many rows VIF needs before independent columns stop failing it by chance."""

from bisect import bisect_left

import numpy as np
from scipy.special import betainc

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.collinearity.correlation import FEWEST_SHARED_ROWS

# The share of normal tables allowed to fail by chance; well under 1% to leave room for skew.
_CHANCE = 0.002
_MOST_ROWS = 10**12


def rows_needed(columns: int, threshold: float) -> int:
    """The fewest complete rows. For independent normal columns, R squared has a beta law."""
    if columns < 2 or threshold <= 1:
        return 0

    def enough(rows: int) -> bool:
        failing = betainc((rows - columns) / 2, (columns - 1) / 2, 1 / threshold)
        return bool(columns * failing < _CHANCE)

    return bisect_left(range(_MOST_ROWS), True, lo=columns + 1, key=enough)


def effective_rows(shared: Ints) -> Floats:
    """For each column, the number of complete rows that its observed rows are worth."""
    observed, others = shared.diagonal(), len(shared) - 1
    if not others:
        return observed.astype(float)
    with np.errstate(divide="ignore"):
        loss = -np.log((shared.sum(axis=1) - observed) / (others * observed))
    # What the other columns' gaps cost EM is fitted to simulations (`benchmarks.vif_calibration`).
    # It is never more than dropping every incomplete row would cost.
    cost = np.minimum((1.5 + 0.24 * np.log(len(shared))) * loss**0.65, others * loss)
    worth: Floats = observed * np.exp(-cost)
    return worth


def assessable(shared: Ints, rows: int, threshold: float) -> Mask:
    """The columns whose VIFs can be judged together, which may be none.

    A few sparse columns must not silence the check, so they are left out first: the sparser of a
    pair that shares too few rows, and then those with under half the rows of the fullest.
    """
    observed = shared.diagonal()
    if (observed == rows).all():
        return np.full(len(shared), rows >= rows_needed(len(shared), threshold))
    chosen = np.ones(len(shared), bool)
    thin = shared < min(FEWEST_SHARED_ROWS, rows)
    sparsest_first = np.argsort(observed, kind="stable")
    for column in sparsest_first:
        chosen[column] = not (thin[column] & chosen).any()
    while chosen.any():
        worth = effective_rows(shared[np.ix_(chosen, chosen)])
        if worth.min() >= rows_needed(len(worth), threshold):
            break
        fewest = observed[chosen].min()
        sparse = observed < min(observed.max() / 2, 1.1 * fewest)
        chosen &= ~sparse if (sparse & chosen).any() else False
    return chosen
