"""Finds values far outside their column, such as wrong units. Ranks hide how far out they are.

Every limit widens with the column's own spread, so that a long honest tail stays within it.
"""

from collections.abc import Callable

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.noise.alike import FEWEST_ALIKE, how_many
from fitgate_expectations.stats.normal.scores import Scores

# benchmarks/noise_accuracy.py measures these, and docs/noise.md says how they were chosen.
# A step leads from the median to the 20th or the 80th percentile. Ratios are natural logarithms.
_LEAST_RATIO = 1.5
_STEPS_UP, _STEPS_IF_WIDE, _STEPS_DOWN = 0.5, 2.3, 3.5
_FENCE_STEPS = 8
_FEWEST_CAPPED = 5
# Where mistakes are common, a few meet by chance. So a gross one needs more company to be cleared.
_GROSS, _FEWEST_ALIKE_IF_GROSS = 2.7, 6
#: A column whose step down is shorter than this keeps well away from zero.
_TIGHT = 0.2


def far_values(
    values: Floats,
    judged: Mask,
    reference: Ints,
    predicted: Scores,
    alike: Callable[[Ints], Ints],
) -> tuple[Ints, Ints]:
    """The `judged` rows whose values are far, and their neighbours.

    A value is far if it is many times what its row predicts and what nearly all rows like it hold.
    So is one beyond the column's fences, unless rows like it are there too.
    """
    known = values[reference]
    ordered = np.sort(known)
    sizes = ordered if ordered[0] >= 0 else np.sort(np.abs(known))
    floor, middle, high = _quintiles(sizes[sizes > 0] if sizes[-1] else np.ones(1))
    up, down = np.log(high / middle), np.log(middle / floor)
    ratio = max(_LEAST_RATIO + _STEPS_UP * up, _STEPS_IF_WIDE * min(up, down))

    with np.errstate(over="ignore"):
        logs = np.multiply(values, 1 / floor, dtype=float).astype(np.float32)
    logs = np.log(np.clip(np.abs(logs, out=logs), 1, 1e38, out=logs), out=logs)
    slope, intercept = _line(predicted[reference], logs[reference])
    large = logs - slope * predicted > intercept + ratio
    lowest, highest = _fences(ordered)
    outside = (values < lowest) | (values > highest)
    small = values < (least := middle * np.exp(-_LEAST_RATIO - _STEPS_DOWN * down))
    if _quintiles(sizes)[0] <= middle * np.exp(-_TIGHT):
        small &= values > 0
    # Wrong units stand apart, where an honest column thins out gradually towards zero.
    just_above = np.count_nonzero((sizes >= least) & (sizes < 3 * least))
    small &= ordered[0] >= 0 and np.count_nonzero(small[reference]) >= 2 * just_above

    rows = np.flatnonzero((large | outside | small) & judged)
    neighbors = alike(rows)
    ratios = logs[rows, None] - logs.take(neighbors)
    far = large[rows] & (how_many(ratios <= ratio) < FEWEST_ALIKE)
    # A highest value that is often repeated is a cap, such as on capital gains.
    if np.count_nonzero(sizes == sizes[-1]) >= _FEWEST_CAPPED:
        far &= np.abs(values[rows]) != sizes[-1]
    far |= large[rows] & (how_many(ratios <= _GROSS * ratio) < _FEWEST_ALIKE_IF_GROSS)
    for marked, fewest in ((outside, FEWEST_ALIKE), (small, _FEWEST_ALIKE_IF_GROSS)):
        among = np.flatnonzero(marked[rows])
        far[among] |= how_many(marked[neighbors[among]]) < fewest
    return rows[far], neighbors[far]


def _quintiles(ordered: Floats) -> Floats:
    """The 20th, 50th and 80th percentiles."""
    return np.asarray(ordered[(len(ordered) - 1) * np.array([2, 5, 8]) // 10])


def _line(predicted: Scores, logs: Scores) -> tuple[float, float]:
    centred = predicted - predicted.mean()
    slope = float(centred @ logs / max(centred @ centred, 1e-6))
    return slope, float(np.median(logs - slope * predicted))


def _fences(ordered: Floats) -> tuple[float, float]:
    """Each step outward grows by the ratio of the two middle steps, as a log-normal's do."""
    low, middle, high = _quintiles(ordered)
    if not low < middle < high:
        return -np.inf, np.inf
    steps = np.array([middle - low, high - middle])
    growth = np.clip(steps / steps[::-1], 1e-3, 1e3)
    # A short side is often a heap near the middle, which says little of how far its tail goes.
    lengths = (np.maximum(growth, 1)[:, None] ** np.arange(_FENCE_STEPS)).sum(axis=1)
    down, up = steps * lengths / np.sqrt(np.minimum(growth, 1))
    return middle - down, middle + up
