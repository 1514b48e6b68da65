"""The solution of a few linear equations that is nearest to a guess, in whole steps if need be."""

from collections.abc import Sequence

import numpy as np

from fitgate_expectations.stats.arrays import Floats

_MOST_NODES = 200


def nearest_solution(
    factors: Floats, totals: Floats, guess: Sequence[float], steps: Floats, bounds: Floats
) -> Floats:
    """Values for which `factors @ values` is `totals`, or an empty array if none is found.

    Each lies within its row of `bounds`, and is a multiple of its step unless that is 0. The sum of
    their relative distances from `guess` is least.
    """
    from scipy.optimize import milp

    count, units, used = len(guess), np.where(steps, steps, 1), factors.any(axis=1)
    near, same = guess / units, np.eye(count)
    # The unknowns are the values in their units, and then their distances from the guess.
    found = milp(
        np.append(np.zeros(count), (1 + np.abs(near).max()) / (1 + np.abs(near))),
        integrality=np.append(steps > 0, np.zeros(count)),
        bounds=tuple(np.r_[bounds / units[:, None], [[0, np.inf]] * count].T),
        constraints=[
            (np.c_[factors * units, 0 * factors][used], totals[used], totals[used]),
            (np.block([[same, same], [-same, same]]), np.append(near, -near), np.inf),
        ],
        options={"node_limit": _MOST_NODES},
    )
    if found.x is None:
        return np.empty(0)
    values = np.where(steps, np.rint(found.x[:count]), found.x[:count]) * units
    return np.asarray(values.clip(*bounds.T) + 0.0)
