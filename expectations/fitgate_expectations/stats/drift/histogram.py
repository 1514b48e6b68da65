"""Counts of a column's rows on and between cut points, none of which is a rare value."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats, Ints

_LOWER_SHARES = np.array([0.004, 0.015, 0.04, 0.08, 0.13, 0.19, 0.26, 0.34, 0.42])
_SHARES = np.concatenate([_LOWER_SHARES, [0.5], 1 - _LOWER_SHARES[::-1]])
_WINDOWS = 400
_MOST_SCANNED = 4_096


class Histogram(NamedTuple):
    """`counts` has the rows below the first cut, on it, between it and the next, and so on."""

    cuts: Floats
    counts: Ints
    gaps: int

    @classmethod
    def of(cls, ascending: Floats, cuts: Floats) -> "Histogram":
        """The histogram of sorted values, whose gaps come last."""
        return cls.from_totals(cuts, ascending.searchsorted(bin_edges(cuts)), len(ascending))

    @classmethod
    def from_totals(cls, cuts: Floats, below: Ints, rows: int) -> "Histogram":
        """The histogram of a column that has this many rows below each of its `bin_edges`."""
        counts = below.astype(np.int64)
        counts[1:] -= below[:-1]
        return cls(cuts, counts, rows - int(below[-1]))

    @property
    def observed(self) -> int:
        """The rows that are no gaps."""
        return int(self.counts.sum())

    @property
    def shares(self) -> Floats:
        """Each bin's share of the observed rows."""
        return self.counts / max(self.observed, 1)

    def bins(self, values: Floats) -> Ints:
        """The bin of each value. That of a gap is one past the last."""
        return bin_edges(self.cuts).searchsorted(values, "right")

    def scores(self) -> Floats:
        """Each bin's normal score, with a mean of 0 and a variance of 1 over the counted rows."""
        shares = self.shares
        ranks = (self.counts.cumsum() - self.counts / 2 + 0.5) / (self.observed + 1)
        scores: Floats = ndtri(ranks)
        scores -= shares @ scores
        return scores / (math.sqrt(shares @ scores**2) or 1.0)

    def fence(self, spans: float) -> tuple[float, float]:
        """The range of the cuts, widened on each side by so many times its length."""
        low, high = float(self.cuts[0]), float(self.cuts[-1])
        return low - spans * (high - low), high + spans * (high - low)

    def without_rare_cuts(self) -> "Histogram":
        """The histogram less any cut that happens to be a value that few rows share."""
        on = self.counts[1::2]
        kept = (on == 0) | (on >= FEWEST_SHARING_ROWS)
        if kept.all():
            return self
        below = np.append(self.counts.cumsum()[:-1][kept.repeat(2)], self.observed)
        return Histogram(self.cuts[kept], np.diff(below, prepend=0), self.gaps)


def bin_edges(cuts: Floats) -> Floats:
    """What each bin's values lie below. A cut's own bin has room for its value as a float32."""
    room = np.minimum(np.abs(cuts) * 2e-7, (cuts[1:] - cuts[:-1]).min(initial=1) / 100)
    edges = np.full(2 * len(cuts) + 1, np.inf)
    edges[:-1:2], edges[1::2] = cuts - room, np.nextafter(cuts + room, np.inf)
    return edges


def choose_cuts(ascending: Floats) -> Floats:
    """Cuts near the quantiles of sorted values, whose gaps come last.

    Each is a value that many rows share, or else the rounded mean of a window of neighbouring
    values. The windows do not overlap, and leave out the smallest and the largest values.
    """
    rows = int(ascending.searchsorted(np.nan))
    if rows < FEWEST_SHARING_ROWS:
        return np.empty(0)
    positions = (_SHARES * rows).astype(np.intp)
    shared = _rows_on(ascending, ascending[positions]) >= FEWEST_SHARING_ROWS
    width = max(FEWEST_SHARING_ROWS, rows // _WINDOWS)
    starts = np.unique(positions[~shared] // width) * width
    starts = starts[(starts > 0) & (starts + 2 * width <= rows)]
    windows = ascending[starts[:, None] + np.arange(width)]
    # A last digit of 5 keeps a cut short, and off most of the values that the column can hold.
    means, spans = (windows / width).sum(axis=1), windows[:, -1] - windows[:, 0]
    rounded = np.array(
        [_rounded(*pair) for pair in zip(means.tolist(), spans.tolist(), strict=True)]
    )
    for at in np.flatnonzero(_rows_on(ascending, rounded)):
        rounded[at] = _rounded(means[at], spans[at] / 10)
    return np.unique(np.concatenate([ascending[positions[shared]], rounded]))


def has_short_tails(ascending: Floats, histogram: Histogram) -> bool:
    """Whether enough values were seen, all near enough to the cuts, to call a distant one odd."""
    if len(histogram.cuts) < 3 or histogram.observed < 100:
        return False
    low, high = histogram.fence(2)
    return bool(low <= ascending[0] and ascending[histogram.observed - 1] <= high)


def largest_other_share(ascending: Floats, cuts: Floats) -> float:
    """About the largest share of the observed rows that one value holds, the cuts apart."""
    rows = int(ascending.searchsorted(np.nan))
    scanned = ascending[: rows : 1 + rows // _MOST_SCANNED]
    repeated = scanned[1:][scanned[1:] == scanned[:-1]]
    repeated = repeated[_rows_on(cuts, repeated) == 0]
    return float(_rows_on(scanned, repeated).max(initial=1) / max(len(scanned), 1))


def _rows_on(ascending: Floats, values: Floats) -> Ints:
    return ascending.searchsorted(values, "right") - ascending.searchsorted(values, "left")


def _rounded(value: float, span: float) -> float:
    if not 1e-300 < span < 1e300:
        return value
    digits = math.floor(math.log10(span))
    return float(f"{10 * math.floor(value / 10.0**digits) + 5}e{digits - 1}")
