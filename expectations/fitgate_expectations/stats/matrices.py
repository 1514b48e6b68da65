"""The steps on whole matrices that correlation and VIF share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fitgate_expectations.stats.arrays import AnyFloats, Floats, Ints, is_constant
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.observed import extremes, observed_sums
from fitgate_expectations.threads import blocks, in_threads

BLOCK_ROWS = 16_384
_PANEL_COLUMNS = 256
_CELLS_PER_TASK = 500_000

Result = TypeVar("Result")
Square = TypeVar("Square", bound=NDArray[Any])


def column_groups(rows: int, width: int) -> list[slice]:
    """A table's columns, in groups with enough work to be worth a thread's while."""
    return blocks(width, max(1, _CELLS_PER_TASK // max(1, rows)))


def each_column(
    work: Callable[[Any], Result], columns: Sequence[Any] | NDArray[Any], rows: int
) -> list[Result]:
    """`map` over columns of so many rows, on threads."""
    groups = column_groups(rows, len(columns))
    done = in_threads(lambda some: [work(column) for column in columns[some]], groups)
    return [result for results in done for result in results]


def side_by_side(columns: Sequence[Floats], rows: int) -> Floats:
    """A new column-major matrix of these columns."""
    matrix = np.empty((rows, len(columns)), order="F")
    each_column(lambda at: np.copyto(matrix[:, at], columns[at]), range(len(columns)), rows)
    return matrix


def standardise(values: Floats) -> bool:
    """Centre each column in place, and scale it to about 1. Returns whether there are gaps.

    A column that is constant, if only but for rounding, becomes zeros.
    """
    return any(each_column(_standardise_column, values.T, len(values)))


def count_shared(columns: Sequence[AnyFloats] | AnyFloats, rows: int) -> Ints:
    """For each pair of columns, the number of rows where both are observed."""
    bits = np.zeros((len(columns), -(-rows // 64)), np.uint64)

    def mark_gaps(at: int) -> None:
        marks = np.packbits(np.isnan(columns[at]))
        bits[at].view(np.uint8)[: len(marks)] = marks

    each_column(mark_gaps, range(len(columns)), rows)
    gaps = np.bitwise_count(bits).sum(axis=1, dtype=np.int64)
    if not gaps.any():
        return all_shared(rows, len(columns))
    shared: Ints = (rows - gaps)[:, None] - gaps
    bits = bits[gappy := np.flatnonzero(gaps)]
    for at, first in enumerate(gappy):
        both = np.bitwise_count(bits[at:] & bits[at]).sum(axis=1, dtype=np.uint32)
        shared[first, gappy[at:]] = shared[gappy[at:], first] = shared[first, gappy[at:]] + both
    return shared


def all_shared(rows: int, width: int) -> Ints:
    """What `count_shared` gives without gaps: a read-only matrix that takes no memory."""
    return np.broadcast_to(np.int64(rows), (width, width))


@serial_blas()
def cosines(centred: Floats) -> Floats:
    """The correlation matrix of centred columns without gaps."""
    rows, width = centred.shape
    products = np.zeros((width, width))

    def fill(panel: slice) -> None:
        own, later = centred[:, panel], slice(panel.stop, None)
        products[panel, panel] = own.T @ own
        products[panel, later] = beside = own.T @ centred[:, later]
        products[later, panel] = beside.T

    if width > _PANEL_COLUMNS:
        in_threads(fill, blocks(width, _PANEL_COLUMNS))
    else:
        parts = [centred[block] for block in blocks(rows, BLOCK_ROWS)]
        products += sum(in_threads(lambda part: part.T @ part, parts))
    return unit_diagonal(products)


def unit_diagonal(covariance: Floats) -> Floats:
    """Turn a covariance matrix into a correlation matrix, in place."""
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = np.sqrt(covariance.diagonal())
        for rows in blocks(len(spread), 32):
            covariance[rows] /= np.outer(spread[rows], spread)
    return covariance


def mirrored(upper: Floats) -> Floats:
    """Copy a matrix's upper triangle onto its lower one, in place."""
    for panel in blocks(len(upper), _PANEL_COLUMNS):
        corner = upper[panel, panel]
        upper[panel, panel] = np.triu(corner) + np.triu(corner, 1).T
        upper[panel.stop :, panel] = upper[panel, panel.stop :].T
    return upper


def among(matrix: Square, positions: Ints) -> Square:
    """A copy of the rows and columns at `positions`, in that order."""
    chosen: Square = np.empty_like(matrix, shape=(len(positions), len(positions)), order="C")
    for rows in blocks(len(positions), 32):
        matrix[positions[rows]].take(positions, axis=1, out=chosen[rows], mode="clip")
    return chosen


def _standardise_column(column: Floats) -> bool:
    lowest, highest = extremes(column)
    if np.isnan(lowest) or is_constant(lowest, highest):
        column *= 0
        return bool(np.isnan(column).any())
    # A power of two scales without rounding, and keeps the squares of 1e200 finite.
    scale = 2.0 ** -max(int(np.frexp(highest / 2 - lowest / 2)[1]), -1000)
    column *= scale
    if lowest > highest / 2 or highest < lowest / 2:  # a mean near 1e9 is off by rounding
        column -= lowest * scale
    count, total, _ = observed_sums(column)
    column -= total / count
    return count < len(column)
