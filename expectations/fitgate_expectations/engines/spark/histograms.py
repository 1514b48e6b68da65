"""Counts rows into bins on the executors, in one pass."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.spark.jobs import Batches, encode, tables, total
from fitgate_expectations.engines.spark.profile import SparkProfile
from fitgate_expectations.stats.arrays import Ints

if TYPE_CHECKING:
    from fitgate_expectations.engines.histograms import Bins


def totals_on_spark(profile: Profile, bins: Sequence[Bins]) -> list[Ints]:
    """`Bins.totals` of each column."""
    assert isinstance(profile, SparkProfile)
    columns = [one.column for one in bins]

    def count(batches: Batches) -> Iterator[Ints]:
        for table in tables(batches):
            pairs = zip(bins, encode(table, columns).T, strict=True)
            yield np.concatenate([one.totals(values) for one, values in pairs])

    found = total(profile.rows.measured([column.name for column in columns]), count)
    return np.split(found, np.cumsum([2 * len(one.cuts) + 1 for one in bins])[:-1])
