"""Fits the normal of a table's scores, and lets held-out cells say if mixtures fill them better."""

import numpy as np

from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.matrices import each_column
from fitgate_expectations.stats.normal.conditional import Normal, conditional_means
from fitgate_expectations.stats.normal.em import estimate_normal
from fitgate_expectations.stats.normal.mixture import Mixtures

#: Mixtures are fitted on so many rows at most.
SAMPLE_ROWS = 4_000
#: Beyond so many columns, each step of EM is dear.
WIDE = 400
_TOLERANCE = 5e-3
_HELD_OUT = 0.1
_STARTS, _MOST_COMPONENTS = 3, 24
_TRIAL_STEPS, _FINAL_STEPS = 3, 3
#: The multiplications that fitting and filling may take: so many, and so many more for each row.
_WORK, _WORK_PER_ROW = 4e9, 2.5e4


def fixed_sample(matrix: Floats, most: int) -> Floats:
    """Random rows, in order and column-major. They are always the same, so no fill needs a seed."""
    rows = np.random.default_rng(0).choice(len(matrix), min(most, len(matrix)), replace=False)
    rows.sort()
    sample = np.empty((len(rows), matrix.shape[1]), order="F")
    each_column(
        lambda at: matrix[:, at].take(rows, out=sample[:, at], mode="clip"),
        range(matrix.shape[1]),
        len(rows),
    )
    return sample


@serial_blas()
def fit_normal(points: Floats) -> Normal:
    """The normal of points of about unit scale, under a light prior of uncorrelated columns."""
    rows, width = points.shape
    ridge = max(1.0, width**2 / (4 * rows))  # so that rows and prior outnumber the columns
    if width <= WIDE:
        estimate = estimate_normal(points, ridge=ridge, tolerance=_TOLERANCE, rough=True)
        return Normal.of_covariance(estimate.mean, estimate.covariance)
    # EM's first step alone, which needs no inverse. The prior outweighs what later ones add.
    mean = np.nanmean(points, axis=0)
    deviations = np.nan_to_num(points - mean, copy=False)
    covariance = deviations.T @ deviations
    covariance /= rows + ridge
    np.fill_diagonal(covariance, np.nanvar(points, axis=0))
    return Normal.of_covariance(mean, covariance)


@serial_blas()
def choose_mixtures(points: Floats, column_of: Ints, table_rows: int) -> Mixtures | None:
    """The mixtures that best fill held-out cells, or None if one normal does.

    Points with the same `column_of` spell one cell, and are held out together. The longer the
    table that they must fill, the fewer the components.
    """
    rng = np.random.default_rng(1)
    if not 1 < points.shape[1] < min(len(points), WIDE):
        return None
    sample = np.ascontiguousarray(fixed_sample(points, SAMPLE_ROWS))
    if not (sizes := _sizes_to_try(sample, table_rows)):
        return None
    hidden = (rng.random(sample.shape) < _HELD_OUT)[:, column_of.searchsorted(column_of)]
    hidden &= ~np.isnan(sample)
    if not hidden.any():
        return None
    shown = np.where(hidden, np.nan, sample)
    normal = fit_normal(shown)
    start = conditional_means(shown, normal.mean, normal.precision)
    best, least = None, _misses(start, sample, hidden)
    for size in sizes:
        mixtures = Mixtures.of_clusters(start, size, _STARTS, rng)
        for _ in range(_TRIAL_STEPS):
            mixtures = mixtures.improved(shown)
        misses = _misses(mixtures.completed(shown), sample, hidden)
        loss = misses - least
        if loss.mean() < 0:
            best, least = mixtures, misses
        elif loss.mean() > 2 * loss.std() / np.sqrt(len(loss)):
            break  # more components would only be worse
    for _ in range(_FINAL_STEPS):
        best = best and best.improved(sample)
    return best


def _sizes_to_try(sample: Floats, table_rows: int) -> list[int]:
    """The most components that the rows can support and the work allows, and a quarter of that."""
    rows, width = sample.shape
    gaps = np.isnan(sample).sum(axis=1).astype(float)
    each = float(np.mean(width**2 + 2 * width * gaps + gaps**3))
    passes = (_TRIAL_STEPS + _FINAL_STEPS + 2) * (rows + 10 * width) + table_rows
    affordable = int((_WORK + _WORK_PER_ROW * table_rows) / (each * passes * _STARTS))
    supported = min(max(2, rows // width), rows // (3 * FEWEST_SHARING_ROWS))
    most = min(_MOST_COMPONENTS, supported, affordable)
    return [size for size in (most // 4, most) if size > 1]


def _misses(completed: Floats, truth: Floats, hidden: Mask) -> Floats:
    return np.asarray(np.abs(completed[hidden] - truth[hidden]))
