"""Little's test: whether rows with different patterns of gaps have different means."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.normal.conditional import fill_gaps, precision_of, row_blocks
from fitgate_expectations.stats.normal.em import NormalEstimate
from fitgate_expectations.threads import in_threads


class McarResult(NamedTuple):
    """Little's chi-squared test. With nothing to compare, `df` is 0 and `pvalue` is 1."""

    statistic: float
    df: int
    pvalue: float
    patterns: int


@serial_blas()
def little_test(
    values: Floats, estimate: NormalEstimate, gaps: Mask, *, heavy_tails: bool = False
) -> McarResult:
    """Test the columns that vary, by the patterns in `gaps`, which may cover others too.

    `heavy_tails` widens the chi-squared distribution where rows stray further than a normal's do.
    """
    patterns = pd.DataFrame(np.packbits(gaps, axis=1))
    groups = patterns.groupby(list(patterns), sort=False).ngroup().to_numpy()
    sizes = np.bincount(groups)
    varies = estimate.covariance.diagonal() > 0
    if len(sizes) == 1 or not varies.any():
        return McarResult(0.0, 0, 1.0, len(sizes))

    # A pattern's sum over the root of its size varies about the mean as one row does.
    typical = np.empty((len(sizes), len(varies)), order="F")
    for j, mean in enumerate(estimate.mean):
        typical[:, j] = mean + np.bincount(groups, values[:, j] - mean) / np.sqrt(sizes)
    distances, observed = _distances(typical, estimate)
    statistic, df = float(distances.sum()), int(observed.sum() - varies.sum())
    if not df:
        return McarResult(statistic, 0, 1.0, len(sizes))
    variance, third = 2.0 * df, 8.0 * df
    if heavy_tails:
        extra_variance, extra_third = _extra_cumulants(*_distances(values, estimate), sizes)
        variance += extra_variance
        third = max(third + extra_third, 2 * variance**2 / df)
    # The shifted and scaled chi-squared with these cumulants: without extras, the plain one.
    scale, shape = third / (4 * variance), 8 * variance**3 / third**2
    pvalue = chdtrc(shape, max(0.0, shape + (statistic - df) / scale))
    return McarResult(statistic, df, float(pvalue), len(sizes))


@serial_blas()
def strongest_link(scores: Floats, gaps: Mask) -> tuple[int, int, bool]:
    """The column of `gaps` and the column of `scores` that go together most surely.

    The last value says whether the scores are higher where the gaps are.
    """
    sums, counts = np.zeros((2, gaps.shape[1], scores.shape[1]))
    totals, seen = np.zeros((2, scores.shape[1]))
    for rows in row_blocks(scores):
        marks, observed = gaps[rows].T.astype(float), ~np.isnan(scores[rows])
        filled = np.where(observed, scores[rows], 0.0)
        sums += marks @ filled
        counts += marks @ observed
        totals += filled.sum(axis=0)
        seen += observed.sum(axis=0)
    shifts = (sums - counts * totals / seen) / np.sqrt(np.maximum(counts * (1 - counts / seen), 1))
    gappy, other = np.unravel_index(np.abs(shifts).argmax(), shifts.shape)
    return int(gappy), int(other), bool(shifts[gappy, other] > 0)


def _distances(values: Floats, estimate: NormalEstimate) -> tuple[Floats, Floats]:
    """Each row's squared Mahalanobis distance over its observed cells, and their number.

    That equals the whole row's distance with its gaps at their expected values, so no pattern
    needs an inverse of its own.
    """
    varying = np.flatnonzero(estimate.covariance.diagonal())
    covariance = estimate.covariance[np.ix_(varying, varying)]
    spread = np.sqrt(covariance.diagonal())
    precision = precision_of(covariance / np.outer(spread, spread))
    distances, observed = np.empty((2, len(values)))

    def measure(rows: slice) -> None:
        block = np.divide(values[rows, varying] - estimate.mean[varying], spread, order="C")
        observed[rows] = len(varying) - np.isnan(block).sum(axis=1)
        fill_gaps(block, precision)
        distances[rows] = np.einsum("ij,ij->i", block @ precision, block)

    in_threads(measure, row_blocks(values))
    return distances, observed


def _extra_cumulants(distances: Floats, observed: Floats, sizes: Ints) -> tuple[float, float]:
    """What heavy tails add to the statistic's second and third cumulants.

    One stray row can carry a small pattern, while a large one averages it away. The distances have
    a fixed total, so the effect also fades as small patterns take up the whole table.
    """
    excess = distances - observed
    excess -= excess.mean()
    second = max(0.0, float((excess**2).mean() - 2 * observed.mean()))
    third = max(0.0, float((excess**3).mean() - 8 * observed.mean()))
    weights = 1 / sizes - len(sizes) / len(distances)
    return second * float(sizes @ weights**2), third * float(sizes @ weights**3)
