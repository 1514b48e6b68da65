"""What the observed cells of a column come to, without a copy that leaves out its gaps."""

import math
from typing import NamedTuple, Self

import numpy as np

from fitgate_expectations.stats.arrays import AnyFloats, Floats
from fitgate_expectations.stats.compute.kernels import kernel, read_only


class Spread(NamedTuple):
    """A column's mean, its standard deviation, and its furthest cell's distance from the mean."""

    mean: float
    deviation: float
    furthest: float

    @classmethod
    def of(cls, column: AnyFloats) -> Self:
        """That of the observed cells. Without any, it is all zeros."""
        cells = read_only(column)
        lowest, highest = extremes(cells)
        if math.isnan(lowest):
            return cls(0.0, 0.0, 0.0)
        # Squares of very large or very small values would leave the range of a float.
        size = max(highest - lowest, 1e-300)
        count, total, _ = observed_sums(cells, lowest, 1 / size)
        mean = lowest + size * (total / count)
        _, rest, squares = observed_sums(cells, mean, 1 / size)
        deviation = size * math.sqrt(max(0.0, squares / count - (rest / count) ** 2))
        return cls(mean, deviation, max(mean - lowest, highest - mean))


def extremes(column: AnyFloats) -> tuple[float, float]:
    """The lowest and the highest cell, which are NaN if there is none."""
    lowest, highest = (float(end.reduce(column, initial=np.nan)) for end in (np.fmin, np.fmax))
    return lowest, highest


def observed_sums(
    column: AnyFloats, origin: float = 0.0, factor: float = 1.0
) -> tuple[int, float, float]:
    """The number of cells, and the sums of `(cell - origin) * factor` and of its square."""
    return _sums(read_only(column), float(origin), float(factor))


@kernel(fastmath={"reassoc"})
def _sums(cells: Floats, origin: float, factor: float) -> tuple[int, float, float]:
    count, total, squares = 0, 0.0, 0.0
    for row in range(len(cells)):
        seen = not math.isnan(cells[row])
        step = ((cells[row] if seen else origin) - origin) * factor
        count += seen
        total += step
        squares += step * step
    return count, total, squares
