"""Sorts a column once, and describes it by its distinct values."""

import math
from typing import NamedTuple, TypeVar

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask, is_constant
from fitgate_expectations.stats.compute.kernels import kernel, read_only
from fitgate_expectations.stats.matrices import each_column

Numbers = TypeVar("Numbers", Floats, Ints)

_ALL_BUT_SIGN = np.iinfo(np.int64).max


class Ranking(NamedTuple):
    """The observed rows, smallest value first, and the size of each run of equal values."""

    order: Ints
    ties: Ints

    def by_position(self, per_value: Numbers) -> Numbers:
        """From one number per distinct value to one per entry of `order`."""
        return per_value if len(self.ties) == len(self.order) else per_value.repeat(self.ties)

    def write_codes(self, codes: Ints) -> None:
        """Give each row the position of its value; a gap gets the position after the last."""
        codes.fill(len(self.ties))
        codes[self.order] = self.by_position(np.arange(len(self.ties), dtype=codes.dtype))

    def write_centred(self, ranks: Floats) -> None:
        """Give each row of a column without gaps twice its average rank, centred on zero."""
        rows = len(self.order)
        if len(self.ties) == rows:
            ranks[self.order] = np.arange(1.0 - rows, rows, 2.0)
        else:
            ranks[self.order] = (2.0 * self.ties.cumsum() - self.ties - rows).repeat(self.ties)

    def only(self, kept: Mask) -> "Ranking":
        """The ranking of the entries of `order` that are `kept`."""
        ties = np.add.reduceat(kept, self.ties.cumsum() - self.ties, dtype=np.int32)
        return Ranking(self.order[kept], ties[ties > 0])

    def packed(self) -> "Ranking":
        """The same in the least memory, to be stored until it is `unpacked`."""
        ties = self.ties.astype(np.min_scalar_type(self.ties.max(initial=0)))
        return Ranking(self.order.astype(np.uint32), ties)

    def unpacked(self) -> "Ranking":
        """The same in types that are quick to index with, and safe to compute with."""
        return Ranking(self.order.astype(np.intp), self.ties.astype(np.int32))


def rank(column: Floats) -> Ranking:
    """Sort a column. One that is constant but for rounding has a single value."""
    order, ascending = _sorted(read_only(column))
    if not len(order) or is_constant(ascending[0], ascending[-1]):
        return Ranking(order, np.array([len(order)] if len(order) else [], dtype=np.int32))
    edges = np.ones(len(order) + 1, bool)
    np.not_equal(ascending[1:], ascending[:-1], out=edges[1:-1])
    if edges.all():
        return Ranking(order, np.ones(len(order), np.int32))
    return Ranking(order, np.diff(np.flatnonzero(edges)).astype(np.int32))


def centre_ranks(values: Floats) -> None:
    """Overwrite gapless columns with twice their average ranks, centred on zero."""
    each_column(lambda column: rank(column).write_centred(column), values.T, len(values))


def _sorted(column: Floats) -> tuple[Ints, Floats]:
    """The observed rows in order, and their values.

    A value's last bits make room for its row number, since sorting integers is several times
    faster than `argsort`. Values that differ only in those bits are put right afterwards.
    """
    row_bits, keys = (1 << len(column).bit_length()) - 1, np.empty(len(column), np.int64)
    observed = _write_keys(column, column.view(np.int64), row_bits, keys)
    keys.sort()
    order, ascending = keys[:observed], np.empty(observed)
    if _read_keys(column, row_bits, order, ascending):
        return order, ascending
    mended = ascending.argsort(kind="stable")
    return order.take(mended), ascending.take(mended)


@kernel()
def _write_keys(column: Floats, bits: Ints, row_bits: int, keys: Ints) -> int:
    """Integers that compare as the floats do, with gaps last. Gives the number of the others."""
    observed = 0
    for row in range(len(column)):
        key = (bits[row] ^ ((bits[row] >> 63) & _ALL_BUT_SIGN)) & ~row_bits | row
        keys[row] = _ALL_BUT_SIGN if math.isnan(column[row]) else key
        observed += not math.isnan(column[row])
    return observed


@kernel()
def _read_keys(column: Floats, row_bits: int, order: Ints, ascending: Floats) -> bool:
    """Turn sorted keys into rows, and move the misplaced ones down. False if they are too many."""
    moves_left = len(order)
    for place in range(len(order)):
        row = order[place] & row_bits
        value, at = column[np.uint64(row)], place
        while at > 0 and value < ascending[at - 1] and moves_left:
            order[at], ascending[at] = order[at - 1], ascending[at - 1]
            at, moves_left = at - 1, moves_left - 1
        order[at], ascending[at] = row, value
    return moves_left > 0
