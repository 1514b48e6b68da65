"""Decides whether a column's values have changed, and which change describes them best."""

import math
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.drift.histogram import Histogram
from fitgate_expectations.stats.drift.significance import (
    SMALLEST_H,
    cohens_h,
    most_moved,
    share_p,
    trend_p,
)

# A column has gone constant if one value has this share, where it had no more than the other.
_CONSTANT_NOW, _CONSTANT_BEFORE = 0.98, 0.8
_FEWEST_STUCK_ROWS = 3
# From this many rows, a batch itself shows which of its values are common.
_SURE_ROWS = 40


class Change(NamedTuple):
    """A share that has moved: that of the rows on `at`, or beyond it, as `code` says."""

    code: str
    before: float
    after: float
    at: tuple[float, ...] = ()


class Heap(NamedTuple):
    """The commonest value that is no cut: its rows, and out of how many.

    In the reference it had `share_before` at most, and no such value had over `repeats`. `peers`
    counts the values that have at least half as many rows as it has.
    """

    value: float
    rows: int
    among: int
    share_before: float = 0.0
    repeats: float = 0.0
    peers: int = 1


def gap_change(before: Histogram, after: Histogram, alpha: float) -> Change | None:
    """The change in the share of gaps."""
    rows, new_rows = before.observed + before.gaps, after.observed + after.gaps
    if share_p(before.gaps, rows, after.gaps, new_rows) * 2 >= alpha:
        return None
    was, now = before.gaps / rows, after.gaps / new_rows
    return Change("mostly_empty" if 1 - now < (1 - was) / 2 else "gaps", was, now)


def level_change(
    before: Histogram, after: Histogram, heap: Heap, alpha: float, new_level_alpha: float
) -> Change | None:
    """The main change among levels, whose codes are the cuts. The first bin has all others."""
    rows = before.observed, after.observed
    others = share_p(int(before.counts[0]), rows[0], int(after.counts[0]), rows[1])
    others = others if after.shares[0] > before.shares[0] else 1.0
    if min(others, _heap_p(before, heap)) < (alpha if before.counts[0] else new_level_alpha):
        return Change("new_levels", before.shares[0], after.shares[0])
    at, p = most_moved(before.counts[1::2], rows[0], after.counts[1::2], rows[1])
    if p * 2 * max(len(before.cuts) - 1, 1) >= alpha:
        return None
    return _constant(before, after) or _share_on(before, after, at, "shares")


def number_change(before: Histogram, after: Histogram, heap: Heap, alpha: float) -> Change | None:
    """The main change among ordered values."""
    rows, scores = (before.observed, after.observed), before.scores()
    edges = before.counts.cumsum()[:-1], after.counts.cumsum()[:-1]
    _, on_p = most_moved(before.counts[1::2], rows[0], after.counts[1::2], rows[1])
    # Neighbouring edges share most of their rows, and so count as far fewer tests.
    evidence = [
        most_moved(edges[0], rows[0], edges[1], rows[1])[1] * math.sqrt(len(edges[0]) or 1) * 3,
        on_p * max(int(np.count_nonzero(before.counts[1::2])), 1) * 3,
        _heap_p(before, heap),
        trend_p(before.counts, after.counts, scores) * 3,
        trend_p(before.counts, after.counts, scores**2) * 3,
    ]
    if min(evidence) >= alpha:
        return None
    heaped = Change("stuck", heap.share_before, heap.rows / heap.among, (heap.value,))
    if heaped.after >= _CONSTANT_NOW and before.shares.max() <= _CONSTANT_BEFORE:
        return heaped._replace(code="constant")
    if constant := _constant(before, after):
        return constant
    if len(before.cuts):
        on = _share_on(before, after, int((after.shares - before.shares)[1::2].argmax()), "stuck")
        heaped = max(heaped, on, key=lambda one: float(cohens_h(one.before, one.after)))
    if not len(before.cuts) or _explains(heaped, before, after):
        return heaped
    return movement(before, after)


def movement(before: Histogram, after: Histogram) -> Change:
    """A change as one of location or of spread, at the cuts where it is plainest."""
    was, now = before.shares.cumsum()[:-1], after.shares.cumsum()[:-1]
    fell, rose = int((now - was).argmax()), int((was - now).argmax())
    sizes = now[fell] - was[fell], was[rose] - now[rose]
    if min(sizes) > 0.4 * max(sizes) and fell // 2 != rose // 2:
        low, high = sorted((fell, rose))
        # An even edge lies just below its cut, so a range with both its ends is wanted.
        low, high = low - low % 2, high + 1 - high % 2
        ends = before.cuts[low // 2], before.cuts[high // 2]
        return Change("spread", was[high] - was[low], now[high] - now[low], ends)
    if sizes[0] > sizes[1]:
        code = "at most" if fell % 2 else "below"
        return Change(code, was[fell], now[fell], (before.cuts[fell // 2],))
    code = "above" if rose % 2 else "at least"
    return Change(code, 1 - was[rose], 1 - now[rose], (before.cuts[rose // 2],))


def looks_like(before: Histogram, values: Floats) -> bool:
    """Whether some encoded values might be a fresh sample of a column."""
    after = Histogram.of(np.sort(values), before.cuts)
    chance = 1.5 * math.sqrt(1 / max(before.observed, 1) + 1 / max(after.observed, 1))
    return distance(before, after, ordered=True) <= max(chance, 0.05)


def distance(before: Histogram, after: Histogram, *, ordered: bool) -> float:
    """From 0 to 1: Kolmogorov's distance at the cuts, or the total variation of levels."""
    moved: Floats = after.shares - before.shares
    return float(np.abs(moved.cumsum()).max() if ordered else np.abs(moved).sum() / 2)


def _heap_p(before: Histogram, heap: Heap) -> float:
    if heap.rows < _FEWEST_STUCK_ROWS or heap.rows / heap.among <= heap.share_before:
        return 1.0
    rows = before.observed
    # Where values repeat of themselves, any of many might have been the commonest.
    rivals = before.shares[::2].sum() / heap.repeats / 2 if heap.repeats * rows > 1.5 else 1
    if heap.rows >= _SURE_ROWS:
        rivals = min(rivals, heap.peers)
    p = share_p(round(heap.share_before * rows), rows, heap.rows, heap.among)
    return float(min(max(rivals, 1), 40) * p)


def _share_on(before: Histogram, after: Histogram, cut: int, code: str) -> Change:
    return Change(code, before.shares[2 * cut + 1], after.shares[2 * cut + 1], (before.cuts[cut],))


def _constant(before: Histogram, after: Histogram) -> Change | None:
    if not len(before.cuts):
        return None
    change = _share_on(before, after, int(after.counts[1::2].argmax()), "constant")
    return change if change.after >= _CONSTANT_NOW and change.before <= _CONSTANT_BEFORE else None


def _explains(heaped: Change, before: Histogram, after: Histogram) -> bool:
    """Whether the rows that joined one value left the others much as they were."""
    joined = (heaped.after - heaped.before) / max(1 - heaped.before, 1e-9)
    if cohens_h(heaped.before, heaped.after) < SMALLEST_H:
        return False
    expected = before.shares * (1 - joined)
    expected[before.bins(np.array(heaped.at))] += joined
    chance = math.sqrt(1 / before.observed + 1 / after.observed)
    left = np.abs((after.shares - expected).cumsum()).max()
    is_large = joined > chance / 2 or heaped.before < joined / 10
    return bool(is_large and left <= max(1.2 * chance, distance(before, after, ordered=True) / 3))
