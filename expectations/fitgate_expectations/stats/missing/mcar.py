"""Little's test: whether rows with different patterns of gaps have different means."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from fitgate_expectations.stats.arrays import AnyFloats, Floats, Ints, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.normal.conditional import row_blocks, squared_distances
from fitgate_expectations.stats.normal.em import NormalEstimate
from fitgate_expectations.threads import blocks, in_threads


class McarResult(NamedTuple):
    """Little's chi-squared test. With nothing to compare, `df` is 0 and `pvalue` is 1.

    Parameters
    ----------
    statistic, df, pvalue
        The statistic, its degrees of freedom, and the chance of one so high.
    patterns : int
        The number of different patterns of gaps.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> fitgate.mcar_test(pd.DataFrame({"a": [1.5, 2.5, 4.0], "b": [3.0, 1.0, 5.0]}))
    McarResult(statistic=0.0, df=0, pvalue=1.0, patterns=1)
    """

    statistic: float
    df: int
    pvalue: float
    patterns: int


@serial_blas()
def little_test(
    values: AnyFloats, estimate: NormalEstimate, gaps: Mask, *, heavy_tails: bool = False
) -> McarResult:
    """Test the columns that vary, by the patterns in `gaps`, which may cover others too.

    `heavy_tails` widens the chi-squared distribution where rows stray further than a normal's do.
    """
    groups = _pattern_numbers(gaps)
    sizes = np.bincount(groups)
    varies = estimate.covariance.diagonal() > 0
    if len(sizes) == 1 or not varies.any():
        return McarResult(0.0, 0, 1.0, len(sizes))

    by_row = squared_distances(values, *estimate[:2])
    # A pattern's sum over the root of its size varies about the mean as one row does. So a row
    # with a pattern of its own has its distance already.
    is_shared = sizes > 1
    rows, roots = np.flatnonzero(is_shared[groups]), np.sqrt(sizes[is_shared])
    shared = (is_shared.cumsum() - 1)[groups[rows]]
    typical = np.empty((len(roots), len(varies)), values.dtype, order="F")

    def summarise(j: int, mean: float) -> None:
        typical[:, j] = mean + np.bincount(shared, values[:, j].take(rows) - mean) / roots

    in_threads(summarise, range(len(varies)), estimate.mean, rows=len(rows))
    of_patterns, of_rows = squared_distances(typical, *estimate[:2]), np.array(by_row)
    statistic, cells = (np.sum(of_patterns, 1) + of_rows @ ~is_shared[groups]).tolist()
    df = round(cells) - int(varies.sum())
    if not df:
        return McarResult(statistic, 0, 1.0, len(sizes))
    variance, third = 2.0 * df, 8.0 * df
    if heavy_tails:
        extra_variance, extra_third = _extra_cumulants(*by_row, sizes)
        variance += extra_variance
        third = max(third + extra_third, 2 * variance**2 / df)
    # The shifted and scaled chi-squared with these cumulants: without extras, the plain one.
    scale, shape = third / (4 * variance), 8 * variance**3 / third**2
    pvalue = chdtrc(shape, max(0.0, shape + (statistic - df) / scale))
    return McarResult(statistic, df, float(pvalue), len(sizes))


@serial_blas()
def strongest_link(scores: AnyFloats, gaps: Mask) -> tuple[int, int, bool]:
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


def _pattern_numbers(gaps: Mask) -> Ints:
    """A number for each row, from 0 up, that rows with the same gaps share."""
    groups = np.zeros(len(gaps), np.int64)
    for some in blocks(gaps.shape[1], 32):
        bits = np.zeros(len(gaps), np.uint32)
        for column in gaps.T[some]:
            bits += bits
            bits += column
        groups = pd.factorize(groups << 32 | bits)[0]
    return groups


def _extra_cumulants(distances: Floats, observed: Floats, sizes: Ints) -> tuple[float, float]:
    """What heavy tails add to the statistic's second and third cumulants.

    One stray row can carry a small pattern, while a large one averages it away. The distances have
    a fixed total, so the effect also fades as small patterns take up the whole table.
    """
    excess = distances - observed
    excess -= excess.mean()
    second = max(0.0, float((excess**2).mean() - 2 * observed.mean()))
    third = max(0.0, float((excess**2 * excess).mean() - 8 * observed.mean()))
    weights = 1 / sizes - len(sizes) / len(distances)
    return second * float(sizes @ weights**2), third * float(sizes @ (weights**2 * weights))
