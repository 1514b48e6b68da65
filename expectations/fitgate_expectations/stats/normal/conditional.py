"""The gaps of each row given its other cells, under a multivariate normal.

With the precision matrix P, a row's gaps m have covariance inv(P[m, m]) and mean
-inv(P[m, m]) P[m, o] x[o], so only that small block is ever solved.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack

from fitgate_expectations.stats.arrays import AnyFloats, Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.threads import blocks, in_threads

#: Added to every variance, so that exact dependence can be inverted.
JITTER = 1e-10
_BLOCK_CELLS = 100_000
_FEWEST_BLOCK_ROWS = 512
_BLOCKS_PER_TASK = 4


class Normal(NamedTuple):
    """A multivariate normal, with its covariance both ways round."""

    mean: Floats
    covariance: Floats
    precision: Floats

    @classmethod
    def of_covariance(cls, mean: Floats, covariance: Floats) -> Self:
        """The normal with this covariance."""
        return cls(mean, covariance, precision_of(covariance))


def precision_of(covariance: Floats) -> Floats:
    """The inverse of a covariance of columns of about unit scale, which may be singular."""
    return invert(covariance)[0]


@serial_blas()
def invert(covariance: Floats) -> tuple[Floats, float]:
    """`precision_of`, with the log determinant. Raises `LinAlgError` for a negative variance."""
    if not len(covariance):
        return covariance, 0.0
    factor = np.linalg.cholesky(covariance + JITTER * np.eye(len(covariance)))
    upper = lapack.dpotri(factor.T)[0]
    precision = np.ascontiguousarray(upper + np.triu(upper, 1).T)
    return precision, 2 * float(np.log(factor.diagonal()).sum())


def row_blocks(values: AnyFloats) -> list[slice]:
    """Blocks of rows that are small enough to stay in the processor's cache."""
    return blocks(len(values), max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // max(1, values.shape[1])))


def row_tasks(values: AnyFloats) -> list[list[slice]]:
    """Those blocks, a few to each task of a thread."""
    parts = row_blocks(values)
    return [parts[some] for some in blocks(len(parts), _BLOCKS_PER_TASK)]


def standardised_blocks(
    values: AnyFloats, parts: Sequence[slice], centre: Floats, scale: Floats
) -> Iterator[Floats]:
    """Blocks of a column-major table as row-major `(values - centre) / scale`, in one array."""
    room, factors = np.empty(values[parts[0]].shape), 1 / scale
    for rows in parts:
        block = room[: len(values[rows])]
        _standardise_rows(values.T, rows.start or 0, centre, factors, block)
        yield block


def conditional_means(values: Floats, mean: Floats, precision: Floats) -> Floats:
    """A row-major copy of `values` with each gap at its expected value."""
    completed = np.empty(values.shape)

    def complete(rows: slice) -> None:
        fill_gaps(np.subtract(values[rows], mean, out=completed[rows]), precision)
        completed[rows] += mean

    in_threads(complete, row_blocks(values))
    return completed


@serial_blas()
def squared_distances(values: AnyFloats, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Each row's squared Mahalanobis distance over its observed cells, and their number.

    That equals the whole row's distance with its gaps at their expected values, so no pattern
    needs an inverse of its own. Columns without variance are left out.
    """
    varying = np.flatnonzero(covariance.diagonal())
    spread = np.sqrt(covariance.diagonal()[varying])
    precision = precision_of(covariance[np.ix_(varying, varying)] / np.outer(spread, spread))
    # A distance is the length of the row times this factor, which cancels no digits.
    factor = np.linalg.cholesky(precision).astype(values.dtype)
    values = np.asfortranarray(values if len(varying) == len(mean) else values[:, varying])
    distances, observed = np.empty((2, len(values)))

    def measure(parts: list[slice]) -> None:
        filled = standardised_blocks(values, parts, mean[varying], spread)
        for rows, block in zip(parts, filled, strict=True):
            observed[rows] = len(varying) - np.isnan(values[rows]).sum(axis=1, dtype=np.uint16)
            fill_gaps(block, precision)
            whitened = block.astype(factor.dtype, copy=False) @ factor
            distances[rows] = np.einsum("ij,ij->i", whitened, whitened)

    in_threads(measure, row_tasks(values))
    return distances, observed


def fill_gaps(
    deviations: Floats,
    precision: Floats,
    *,
    rng: np.random.Generator | None = None,
    uncertainty: Floats | None = None,
    reach: Floats | None = None,
) -> float:
    """Fill, in place, the gaps of a row-major block of deviations from the mean.

    A gap gets its expected value, or a draw if there is an `rng`. Each row's conditional
    covariance is added to the lower triangle of `uncertainty`. Returns the sum over rows of
    log det P[m, m].

    A row whose fill lies k times its column's `reach` from the mean is shrunk k² times, so that
    the further a row extrapolates, the less it counts.
    """
    width = deviations.shape[1]
    return _fill_rows(
        deviations,
        precision,
        rng.standard_normal(np.count_nonzero(np.isnan(deviations))) if rng else np.empty(0),
        np.empty((0, 0)) if uncertainty is None else uncertainty,
        np.empty(0) if reach is None else reach,
        np.empty(width + 1, np.uint64),
        np.empty(width),
        np.empty((width, width)),
        np.empty((width, width)),
    )


@kernel()
def _standardise_rows(
    columns: AnyFloats, start: int, centre: Floats, factors: Floats, out: Floats
) -> None:
    for row in range(len(out)):
        source = np.uint64(start + row)
        for column in range(len(columns)):
            out[row, column] = (columns[column, source] - centre[column]) * factors[column]


@kernel(fastmath={"reassoc", "contract"})
def _fill_rows(
    rows: Floats,
    precision: Floats,
    noise: Floats,
    uncertainty: Floats,
    reach: Floats,
    gaps: Ints,
    solution: Floats,
    factor: Floats,
    inverse: Floats,
) -> float:
    width = rows.shape[1]
    log_determinant, determinant = 0.0, 1.0
    drawn = 0
    for row in range(rows.shape[0]):
        count = 0
        for column in range(width):
            gaps[count] = column
            count += math.isnan(rows[row, column])
        for i in range(count):
            rows[row, gaps[i]] = 0.0

        # The Cholesky factor of the block, with reciprocals on its diagonal, and the forward solve.
        for i in range(count):
            gap = gaps[i]
            pull = 0.0
            for column in range(width):
                pull -= precision[gap, column] * rows[row, column]
            pivot = precision[gap, gap]
            for j in range(i):
                total = precision[gap, gaps[j]]
                for k in range(j):
                    total -= factor[i, k] * factor[j, k]
                total *= factor[j, j]
                factor[i, j] = total
                pivot -= total * total
                pull -= total * solution[j]
            if pivot < JITTER:
                pivot = JITTER
            determinant *= pivot  # a logarithm of each would be slow
            if not 1e-200 < determinant < 1e200:
                log_determinant, determinant = log_determinant + math.log(determinant), 1.0
            factor[i, i] = 1.0 / math.sqrt(pivot)
            solution[i] = pull * factor[i, i]

        for i in range(count - 1, -1, -1):
            total = solution[i]
            if drawn < noise.shape[0]:
                total += noise[drawn]
                drawn += 1
            total *= factor[i, i]
            rows[row, gaps[i]] = total
            for j in range(i):
                solution[j] -= factor[i, j] * total

        excess = 1.0
        for i in range(count if reach.shape[0] else 0):
            excess = max(excess, abs(rows[row, gaps[i]]) / reach[gaps[i]])
        if excess > 1.0:
            for column in range(width):
                rows[row, column] /= excess * excess

        # The block's inverse, from its last row up, as the factor's transpose gives it.
        for i in range(count - 1 if uncertainty.shape[0] else -1, -1, -1):
            later = count - 1 - i
            for j in range(later):
                solution[j] = -factor[count - 1 - j, i] * factor[i, i]
            variance = factor[i, i] * factor[i, i]
            for j in range(later):
                total = 0.0
                for k in range(later):
                    total += inverse[j, k] * solution[k]
                inverse[later, j] = inverse[j, later] = total
                variance += total * solution[j]
                uncertainty[gaps[count - 1 - j], gaps[i]] += total
            inverse[later, later] = variance
            uncertainty[gaps[i], gaps[i]] += variance
    return log_determinant + math.log(determinant)
