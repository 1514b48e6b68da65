"""Counts repeated rows through a 64-bit hash of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fitgate_expectations.stats.arrays import Floats


class Duplicates(NamedTuple):
    """Rows that repeat an earlier one, and rows whose twins do not all share a label."""

    repeated_rows: int
    conflicting_rows: int


def mix(hashes: NDArray[np.uint64], values: Floats) -> NDArray[np.uint64]:
    """Fold one more column into each row's hash."""
    # Equal values must have equal bits: one NaN for every gap, and no negative zero.
    bits = np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
    mixed: NDArray[np.uint64] = pd.util.hash_array(hashes ^ bits)
    return mixed


def count_duplicates(columns: Sequence[Floats], labels: Floats | None) -> Duplicates:
    """Count the rows that are equal in every column, a gap being equal to a gap."""
    rows = np.arange(len(columns[0]))
    hashes = np.zeros(len(rows), np.uint64)
    for done, values in enumerate(columns, start=1):
        hashes = mix(hashes, values[rows])
        # A row that already stands alone needs no more columns, which is most rows of most tables.
        if done.bit_count() == 1 or done == len(columns):
            groups = pd.factorize(hashes)[0]
            has_twin = np.bincount(groups)[groups] > 1
            rows, hashes, groups = rows[has_twin], hashes[has_twin], groups[has_twin]
            if not len(rows):
                return Duplicates(0, 0)
    repeated = len(rows) - len(pd.unique(groups))
    if labels is None:
        return Duplicates(repeated, 0)
    label_counts = pd.Series(labels[rows]).groupby(groups).transform("nunique")
    return Duplicates(repeated, int((label_counts > 1).sum()))
