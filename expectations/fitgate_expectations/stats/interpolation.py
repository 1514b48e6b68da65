"""`np.interp`, several times as fast on long columns."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.kernels import kernel, read_only

_LANES = 256


class Polyline(NamedTuple):
    """Straight lines between ascending knots, and level beyond both ends."""

    knots: Floats
    heights: Floats
    slopes: Floats

    @classmethod
    def through(cls, knots: Floats, heights: Floats) -> Self:
        """The line that has these heights at these knots."""
        slopes = np.append(np.diff(heights) / np.maximum(np.diff(knots), 1e-300), 0.0)
        return cls(np.array(knots, float), np.array(heights, float), slopes)

    def at(self, values: Floats, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The heights at a column's values, with gaps kept."""
        column = read_only(values)
        out = np.empty(len(column)) if out is None else out
        _interpolate(column, *self, np.empty(_LANES, np.uint64), out)
        return out


@kernel()
def _interpolate(
    values: Floats, knots: Floats, heights: Floats, slopes: Floats, found: Ints, out: Floats
) -> None:
    """Many binary searches take each step together."""
    for start in range(0, len(values), _LANES):
        some, results = values[start : start + _LANES], out[start : start + _LANES]
        for lane in range(len(some)):
            found[lane] = 0
        left = len(knots)
        while left > 1:
            half = np.uint64(left >> 1)
            for lane in range(len(some)):
                found[lane] += half * np.uint64(knots[found[lane] + half] <= some[lane])
            left -= left >> 1
        for lane in range(len(some)):
            knot = found[lane]
            beyond = some[lane] - knots[knot]
            results[lane] = heights[knot] + slopes[knot] * (0.0 if beyond < 0 else beyond)
