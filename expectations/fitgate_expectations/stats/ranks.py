"""Sorts a column once, and describes it by its distinct values."""

from typing import NamedTuple, TypeVar

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, is_constant
from fitgate_expectations.stats.matrices import column_groups
from fitgate_expectations.threads import in_threads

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


def rank(column: Floats) -> Ranking:
    """Sort a column. One that is constant but for rounding has a single value."""
    order = _rough_order(column)
    ascending = column.take(order)
    if (ascending[1:] < ascending[:-1]).any():
        mended = ascending.argsort(kind="stable")  # close to linear on nearly sorted values
        order, ascending = order.take(mended), ascending.take(mended)
    if not len(order) or is_constant(ascending[0], ascending[-1]):
        return Ranking(order, np.array([len(order)] if len(order) else [], dtype=np.int32))
    edges = np.ones(len(order) + 1, bool)
    np.not_equal(ascending[1:], ascending[:-1], out=edges[1:-1])
    if edges.all():
        return Ranking(order, np.ones(len(order), np.int32))
    return Ranking(order, np.diff(np.flatnonzero(edges)).astype(np.int32))


def centre_ranks(values: Floats) -> None:
    """Overwrite gapless columns with twice their average ranks, centred on zero."""
    rows = len(values)
    untied = np.arange(1.0 - rows, rows, 2.0)

    def overwrite(columns: Floats) -> None:
        for column in columns:
            ranking = rank(column)
            if len(ranking.ties) == rows:
                column[ranking.order] = untied
            else:
                centred = 2.0 * ranking.ties.cumsum() - ranking.ties - rows
                column[ranking.order] = ranking.by_position(centred)

    in_threads(overwrite, column_groups(values))


def _rough_order(column: Floats) -> Ints:
    """The observed rows in order, but for values that differ only in their last bits.

    Those bits make room for the row number, since sorting integers is several times faster than
    `argsort`.
    """
    row_bits = (1 << len(column).bit_length()) - 1
    bits = column.view(np.int64)
    keys = bits >> 63
    keys &= _ALL_BUT_SIGN
    keys ^= bits  # now they compare as the floats do
    keys &= ~row_bits
    keys |= np.arange(len(column))
    gaps = np.isnan(column)
    if gaps.any():
        keys = keys[~gaps]
    keys.sort()
    keys &= row_bits
    return keys
