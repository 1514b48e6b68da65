"""Tells a change of units from any other change in a column."""

import math
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.drift.histogram import Histogram

# Miles, pounds, inches, feet, gallons, days in a week, months, hours, ounces, minutes, years ...
_FACTORS = (1.609, 2.205, 2.54, 3.281, 3.785, 7, 12, 24, 25.4, 28.35, 60, 365, 1024, 3600, 86_400)
_POWERS = tuple(10.0**power for power in range(1, 10))
_TEMPERATURES = ((1.8, 32.0), (1.0, 273.15))
# Honest data seldom grows this many times over and keeps its shape, whatever the factor.
_LARGE_FACTOR = 8.0
# Counts, such as changed lines, do grow tenfold when they are taken over a longer time.
_LARGE_FOR_COUNTS = 30.0
_FEWEST_ROWS = 8
_FEWEST_ROWS_FOR_A_SMALL_FACTOR = 150


class Conversion(NamedTuple):
    """New values are the old ones times `factor`, plus `offset`."""

    factor: float
    offset: float = 0.0


_KNOWN = [Conversion(factor) for factor in (*_POWERS, *_FACTORS)]
_KNOWN += [Conversion(*pair) for pair in _TEMPERATURES]
_KNOWN += [Conversion(1 / factor, -offset / factor) for factor, offset in _KNOWN]


def find_conversion(reference: Histogram, values: Floats, *, whole: bool) -> Conversion | None:
    """The conversion that turns the reference into these observed values, if one does.

    `whole` says that the reference had whole numbers alone.
    """
    large = _LARGE_FOR_COUNTS if whole and (values % 1 == 0).all() else _LARGE_FACTOR
    # Zero is zero in any unit, and a column that is mostly zero would hide the rest.
    counts = np.where(np.arange(len(reference.counts)) == _zero_bin(reference), 0, reference.counts)
    others, values = reference._replace(counts=counts), np.sort(values[values != 0])
    if min(len(values), others.observed) < _FEWEST_ROWS or np.count_nonzero(others.cuts) < 2:
        return None

    def misfit(conversion: Conversion) -> float:
        return _misfit(reference if conversion.offset else others, values, conversion)

    unconverted = misfit(Conversion(1))
    if unconverted < 0.3:
        return None
    chance = 0.01 + 1.6 * math.sqrt(1 / len(values) + 1 / others.observed)
    best = min(_KNOWN, key=lambda one: misfit(one) + (0 if _is_power(one) else chance / 2))
    is_plain = _size(best.factor) >= large or (best.offset and unconverted > 0.9)
    is_sure = is_plain or len(values) >= _FEWEST_ROWS_FOR_A_SMALL_FACTOR
    if is_sure and misfit(best) <= min(chance, unconverted / (2 if is_plain else 5)):
        return best
    factor = _ratio(others, values)
    fits = _size(factor) >= large and misfit(Conversion(factor)) <= unconverted / 3
    return Conversion(float(f"{factor:.2g}")) if fits and unconverted > 0.6 else None


def _zero_bin(histogram: Histogram) -> int:
    return int(histogram.bins(np.zeros(1))[0]) if 0 in histogram.cuts else -1


def _is_power(conversion: Conversion) -> bool:
    return not conversion.offset and round(math.log10(conversion.factor), 6).is_integer()


def _size(factor: float) -> float:
    return max(factor, 1 / factor) if factor > 0 else 0.0


def _misfit(reference: Histogram, ascending: Floats, conversion: Conversion) -> float:
    """Kolmogorov's distance at the cuts, which forgives the rounding of a converted value."""
    cuts = reference.cuts * conversion.factor + conversion.offset
    steps = np.diff(cuts)
    slack = np.minimum(np.append(steps, steps[-1]), np.append(steps[0], steps)) / 10
    below, up_to = (
        ascending.searchsorted(cuts + side * slack) / len(ascending) for side in (-1, 1)
    )
    edges = reference.shares.cumsum()
    return float(max(np.abs(below - edges[:-1:2]).max(), np.abs(up_to - edges[1::2]).max()))


def _ratio(reference: Histogram, ascending: Floats) -> float:
    shares, kept = reference.shares, reference.cuts != 0
    middles = (shares.cumsum() - shares / 2)[1::2][kept]
    return float(np.median(np.quantile(ascending, middles.clip(0, 1)) / reference.cuts[kept]))
