"""Puts columns on one scale, for measuring distances only."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Mask, is_constant
from fitgate_expectations.table.columns import Column, Kind


class Scaling(NamedTuple):
    """Each column's mean and standard deviation. A category's codes stay as they are."""

    centres: Floats
    spreads: Floats

    @classmethod
    def measure(cls, columns: Sequence[Column], values: Sequence[Floats] | Floats) -> Self:
        """The scaling of `columns`, from each one's encoded values."""
        centres, spreads = np.zeros(len(columns)), np.ones(len(columns))
        for j in np.flatnonzero(~categorical(columns)).tolist():
            gaps = np.isnan(values[j])
            observed = values[j][~gaps] if gaps.any() else values[j]
            centres[j] = observed.mean()
            lowest, highest = observed.min(), observed.max()
            if not is_constant(lowest, highest):
                # Dividing by the range first keeps the squares of extreme values finite.
                deviations = (observed - centres[j]) / (highest - lowest)
                spreads[j] = np.sqrt(np.square(deviations).mean()) * (highest - lowest)
        return cls(centres, spreads)

    def apply(self, rows: Floats) -> Floats:
        """A new row-major matrix of the standardised rows."""
        scaled: Floats = np.subtract(rows, self.centres, order="C")
        scaled /= self.spreads
        return scaled


def categorical(columns: Sequence[Column]) -> Mask:
    """Which columns hold codes, which match or do not."""
    return np.array([column.kind is Kind.CATEGORY for column in columns], dtype=bool)
