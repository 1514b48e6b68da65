"""Counts a table's rows into given bins, and samples it, wherever it lives."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.drift.histogram import Histogram, bin_edges
from fitgate_expectations.table.columns import Column


class Bins(NamedTuple):
    """How to read a column, and where to cut it."""

    column: Column
    cuts: Floats

    def totals(self, values: Floats) -> Ints:
        """The encoded values below each edge, which add up over the parts of a table."""
        return np.sort(values).searchsorted(bin_edges(self.cuts))


def rows_at_hand(profile: Profile, names: Sequence[str]) -> FrameProfile:
    """The whole table if it is on this machine, and otherwise a bounded sample of it."""
    if _is_in_a_database(profile):
        from fitgate_expectations.engines.sql.histograms import spaced_sample

        return spaced_sample(profile, names)
    return profile.at_hand() or profile.in_memory(names)


def some_positions(rows: int, most: int) -> Ints:
    """A seeded choice of up to `most` rows, in their order."""
    if rows <= most:
        return np.arange(rows)
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False, shuffle=False))


def count_remotely(profile: Profile, sample: FrameProfile, bins: Sequence[Bins]) -> list[Histogram]:
    """The histograms of a table on Spark or in a database, over all of its rows."""
    if not bins:
        return []
    if _is_in_a_database(profile):
        from fitgate_expectations.engines.sql.histograms import totals_in_database

        totals = totals_in_database(profile, sample, bins)
    else:
        from fitgate_expectations.engines.spark.histograms import totals_on_spark

        totals = totals_on_spark(profile, bins)
    pairs = zip(bins, totals, strict=True)
    return [Histogram.from_totals(one.cuts, below, profile.row_count) for one, below in pairs]


def _is_in_a_database(profile: Profile) -> bool:
    """Told without importing SQLAlchemy, as `is_spark_frame` is without importing Spark."""
    return type(profile).__name__ == "SqlProfile"
