"""The mean and covariance of a table with gaps, by expectation-maximisation.

`expect` turns a block of rows into sums that can be added, and `maximise` iterates over any
function that gives those sums, so the rows may live on other machines.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import AnyFloats, Floats
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.matrices import count_shared, each_column
from fitgate_expectations.stats.normal.conditional import (
    fill_gaps,
    invert,
    row_tasks,
    standardised_blocks,
)
from fitgate_expectations.stats.observed import Spread
from fitgate_expectations.threads import in_threads

TOLERANCE = 1e-5
# Thin data has no maximum to reach, so passes are limited, and more so where each is dear.
_COLUMN_PASSES, _FEWEST_PASSES, _MOST_PASSES = 4_000, 8, 1_000
#: A residual variance below this is exact dependence, and its further changes are rounding.
_NEGLIGIBLE_VARIANCE = 1e-6
#: The next step is never taken to be less than this share of the last.
_FASTEST_RATE = 0.25
_LONGEST_LEAP = 1_000.0
# A flag's expected value may pass its range by a little, and that is no extrapolation.
_LEAST_REACH = 3.0
_SAMPLE_STEP, _FEWEST_SAMPLED_ROWS = 16, 2_000
#: EM can start from a sample in which each pair shares this many rows for every column.
SAMPLED_ROWS_PER_COLUMN = 10


class NormalEstimate(NamedTuple):
    """A fitted normal. `iterations` counts passes over the rows."""

    mean: Floats
    covariance: Floats
    iterations: int
    converged: bool


@dataclass(frozen=True)
class Sums:
    """What completed rows add up to, as deviations from the mean that completed them.

    `uncertainty` sums the gaps' conditional covariances, and `log_determinant` their
    log det P[m, m].
    """

    rows: int
    deviations: Floats
    products: Floats
    uncertainty: Floats
    log_determinant: float

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*map(add, vars(self).values(), vars(other).values()))


#: The E-step over a whole standardised table, given a mean and a precision matrix.
Expectation = Callable[[Floats, Floats], Sums]


def affordable_passes(width: int, most: int) -> int:
    """A limit on EM's passes, which is `most` up to 100 columns and falls from there."""
    return min(most, max(_FEWEST_PASSES, most * 100 // width))


def estimate_normal(
    values: AnyFloats,
    *,
    ridge: float = 0.0,
    tolerance: float = TOLERANCE,
    max_iterations: int | None = None,
    extrapolate: bool = True,
    rough: bool = False,
) -> NormalEstimate:
    """The maximum-likelihood mean and covariance (divisor n) of `values`, where NaN is a gap.

    `ridge` is a prior worth that many rows of uncorrelated columns. A constant or empty column
    gets a variance of 0. By default the limit on iterations falls with the number of columns.

    Unless it may `extrapolate`, a row fades out if a gap's expected value is beyond all that its
    column holds. A `rough` fit of a long table starts from that of a sample, and goes on over
    every row until its steps are within the sampling error.
    """
    values = np.asfortranarray(values)
    centre, spread, furthest = _spreads(values)
    varies = spread > 0
    if not varies.any():
        return NormalEstimate(centre, np.diag(spread), 0, True)
    scale = np.where(varies, spread, 1.0)
    extremes = None if extrapolate else furthest / scale
    step = partial(expect, centre=centre, scale=scale, extremes=extremes)
    fit = partial(maximise, width=len(centre), max_iterations=max_iterations)
    sample, start = values[::_SAMPLE_STEP], None
    if rough and len(sample) >= _FEWEST_SAMPLED_ROWS:
        sample = np.asfortranarray(sample)
        if count_shared(sample.T, len(sample)).min() >= SAMPLED_ROWS_PER_COLUMN * len(centre):
            start = fit(partial(step, sample), ridge=ridge / _SAMPLE_STEP, tolerance=tolerance)
            tolerance = max(tolerance, start.converged / len(values) ** 0.5)
    fitted = fit(partial(step, values), ridge=ridge, tolerance=tolerance, start=start)
    return fitted._replace(
        mean=centre + spread * fitted.mean, covariance=fitted.covariance * np.outer(spread, spread)
    )


@serial_blas()
def first_estimate(values: AnyFloats, ridge: float) -> NormalEstimate:
    """EM's first step, which inverts nothing. With no more rows than columns, more are in vain."""
    mean, spread, _ = _spreads(values)
    filled = np.nan_to_num(values - mean)
    covariance = filled.T @ filled
    covariance[np.diag_indices_from(covariance)] = spread**2 * (len(values) + ridge)
    covariance /= len(values) + ridge
    return NormalEstimate(mean, covariance, 1, False)


@serial_blas()
def expect(
    values: AnyFloats,
    mean: Floats,
    precision: Floats,
    centre: Floats,
    scale: Floats,
    extremes: Floats | None = None,
) -> Sums:
    """The E-step for some rows. `mean` and `precision` describe `(values - centre) / scale`.

    `extremes` are the furthest that each of those columns lies from 0. Given them, a row that
    extrapolates fades out.
    """
    reach = None if extremes is None else np.maximum(extremes, _LEAST_REACH)
    width, values = len(mean), np.asfortranarray(values)

    def summed(parts: list[slice]) -> Sums:
        total, products, lower = np.zeros(width), np.zeros((width, width)), np.zeros((width, width))
        count, log_determinant = 0, 0.0
        for block in standardised_blocks(values, parts, centre, scale):
            block -= mean
            log_determinant += fill_gaps(block, precision, uncertainty=lower, reach=reach)
            count += len(block)
            total += np.ones(len(block)) @ block
            products += block.T @ block
        return Sums(count, total, products, lower + np.tril(lower, -1).T, log_determinant)

    return reduce(add, in_threads(summed, row_tasks(values) or [[slice(0)]]))


@serial_blas()
def maximise(
    expectation: Expectation,
    width: int,
    *,
    ridge: float = 0.0,
    tolerance: float = TOLERANCE,
    max_iterations: int | None = None,
    start: NormalEstimate | None = None,
) -> NormalEstimate:
    """Run EM on standardised columns, leaping ahead after every two steps (SQUAREM).

    It has converged when a step moves no mean or covariance by `tolerance`, and no column's
    residual variance by that share of itself, which follows exact dependence all the way down.
    """
    limit = max_iterations or min(_MOST_PASSES, max(_FEWEST_PASSES, _COLUMN_PASSES // width))
    passes, complete = 0, False

    def step(point: _Point) -> tuple[_Point, float]:
        nonlocal passes, complete
        passes += 1
        sums = expectation(point.mean, point.precision)
        complete = not sums.uncertainty.diagonal().any()
        return point.updated(sums, ridge), point.log_posterior(sums, ridge)

    unrelated = _Point(np.zeros(width), np.eye(width), np.eye(width), 0.0)
    trail = [_Point.at(start.mean, start.covariance) if start else unrelated]
    reach, converged = 8.0, False
    while passes < limit and not converged:
        latest, fit = step(trail[-1])
        trail = [*trail[-2:], latest]
        moved = latest.distance(trail[-2])
        if start and len(trail) == 3 and tolerance:
            # Near the end steps shrink at a steady rate, so a pass need not confirm the next one.
            moved *= min(1.0, max(_FASTEST_RATE, 2 * moved / trail[1].distance(trail[0])))
        converged = complete or moved < tolerance
        if not converged and len(trail) == 3 and 3 <= passes <= limit - 2:
            # A leap disturbs what had settled, so it is judged after one step has mended that.
            landed, _ = step(_leap(trail, reach))
            onward, new_fit = step(landed)
            gained = new_fit >= fit
            trail = [landed, onward] if gained else [latest]
            reach = min(reach * 4, _LONGEST_LEAP) if gained else max(2.0, reach / 4)
            converged = gained and onward.distance(landed) < tolerance
    return NormalEstimate(trail[-1].mean, trail[-1].covariance, passes, converged)


@dataclass(frozen=True)
class _Point:
    mean: Floats
    covariance: Floats
    precision: Floats
    log_determinant: float

    @classmethod
    def at(cls, mean: Floats, covariance: Floats) -> "_Point":
        return cls(mean, covariance, *invert(covariance))

    def updated(self, sums: Sums, ridge: float) -> "_Point":
        shift = sums.deviations / sums.rows
        scatter = sums.products + sums.uncertainty - sums.rows * np.outer(shift, shift)
        scatter[np.diag_indices_from(scatter)] += ridge
        return self.at(self.mean + shift, scatter / (sums.rows + ridge))

    def log_posterior(self, sums: Sums, ridge: float) -> float:
        """Twice the log likelihood of the observed cells and the prior, but for a constant."""
        distances = (self.precision * sums.products).sum() + ridge * self.precision.trace()
        volume = (sums.rows + ridge) * self.log_determinant + sums.log_determinant
        return -float(distances + volume)

    def distance(self, other: "_Point") -> float:
        ours, theirs = 1 / self.precision.diagonal(), 1 / other.precision.diagonal()
        changes = (
            self.mean - other.mean,
            self.covariance - other.covariance,
            (ours - theirs) / (ours + _NEGLIGIBLE_VARIANCE),
        )
        return max(float(np.abs(change).max()) for change in changes)


def _leap(trail: list[_Point], reach: float) -> _Point:
    """Where three successive points are heading, as far as that is still a covariance."""
    first, second, third = trail
    means, covariances = (
        (a, b - a, c - 2 * b + a)
        for a, b, c in [
            (first.mean, second.mean, third.mean),
            (first.covariance, second.covariance, third.covariance),
        ]
    )
    # Measured against the residual variances, so that a slow approach to dependence counts.
    weights = np.sqrt(third.precision.diagonal())
    step, bend = (np.linalg.norm(weights * part * weights[:, None]) for part in covariances[1:])
    length = min(reach, float(step / bend)) if bend else 1.0
    while length > 1.01:
        try:
            return _Point.at(
                *(a + 2 * length * r + length**2 * v for a, r, v in (means, covariances))
            )
        except np.linalg.LinAlgError:
            length = (length + 1) / 2 if length > 1.2 else 1.0
    return third


def _spreads(values: AnyFloats) -> Floats:
    return np.array(each_column(Spread.of, values.T, len(values))).reshape(-1, 3).T
