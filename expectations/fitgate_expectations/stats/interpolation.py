"""`np.interp`, several times as fast on long columns."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.kernels import kernel, read_only

_LANES = 256
_BUCKETS_A_KNOT = 4


class Polyline(NamedTuple):
    """Straight lines between ascending knots, and level beyond both ends.

    The knots' range is cut into equal buckets, `density` to a unit. For a value in a bucket, the
    last knot that it reaches is among the `window` from that bucket's entry in `starts`.
    """

    knots: Floats
    heights: Floats
    slopes: Floats
    density: float
    starts: Ints
    window: int

    @classmethod
    def through(cls, knots: Floats, heights: Floats) -> Self:
        """The line that has these heights at these knots."""
        slopes = np.append(np.diff(heights) / np.maximum(np.diff(knots), 1e-300), 0.0)
        knots, buckets = np.array(knots, float), _BUCKETS_A_KNOT * len(knots)
        density = buckets / max(float(knots[-1] - knots[0]), 1e-290)
        places = np.fmin((knots - knots[0]) * density, buckets - 1).astype(np.intp)
        sizes = np.bincount(places, minlength=buckets)
        window = min(int(sizes.max()) + 1, len(knots))
        starts = (sizes.cumsum() - sizes - 1).clip(0, len(knots) - window).astype(np.uint32)
        return cls(knots, np.array(heights, float), slopes, density, starts, window)

    def at(self, values: Floats, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The heights at a column's values, with gaps kept."""
        column = read_only(values)
        out = np.empty(len(column)) if out is None else out
        _interpolate(column, *self, np.empty(_LANES, np.uint64), out)
        return out


@kernel()
def _interpolate(
    values: Floats,
    knots: Floats,
    heights: Floats,
    slopes: Floats,
    density: float,
    starts: Ints,
    window: int,
    found: Ints,
    out: Floats,
) -> None:
    """Many binary searches take each step together."""
    last = len(starts) - 1.0
    for start in range(0, len(values), _LANES):
        some, results = values[start : start + _LANES], out[start : start + _LANES]
        for lane in range(len(some)):
            place = (some[lane] - knots[0]) * density
            place = place if place < last else last  # a gap goes there too
            found[lane] = starts[np.uint64(place if place > 0.0 else 0.0)]
        left = window
        while left > 1:
            half = np.uint64(left >> 1)
            for lane in range(len(some)):
                found[lane] += half * np.uint64(knots[found[lane] + half] <= some[lane])
            left -= left >> 1
        for lane in range(len(some)):
            knot = found[lane]
            beyond = some[lane] - knots[knot]
            results[lane] = heights[knot] + slopes[knot] * (0.0 if beyond < 0 else beyond)
