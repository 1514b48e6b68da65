"""Array types, and the comparisons that allow for rounding."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
AnyFloats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

_ROUNDING = 1e-9


def reaches(value: float | Floats, threshold: float) -> Any:
    """Whether a value is at or above a threshold, so that a true 0.7 fails despite rounding."""
    return value >= threshold * (1 - _ROUNDING)


def is_constant(lowest: float, highest: float) -> bool:
    """Whether two extremes differ by no more than rounding, as 0.3 and 0.1 + 0.2 do."""
    return highest - lowest <= 2 * float(np.spacing(max(abs(lowest), abs(highest))))
