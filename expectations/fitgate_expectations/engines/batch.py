"""Reads a table as a summary's columns were read, and counts it into the same bins."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.histograms import (
    Bins,
    count_remotely,
    rows_at_hand,
    some_positions,
)
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.summary import ColumnSummary
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.drift.histogram import Histogram
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.threads import blocks, in_threads

#: Units, stuck values and relations are judged on at most this many rows.
SAMPLE_ROWS = 5_000
_CELLS_PER_TASK = 1_000_000


class Counted(NamedTuple):
    """A column's histogram, and a sample of its `cells` with their encoded `values`.

    `misfits` is the share of the cells, gaps apart, that are not of the summary's kind.
    """

    histogram: Histogram
    cells: pd.Series
    values: Floats
    misfits: float


def count_like(profile: Profile, summaries: Sequence[ColumnSummary]) -> list[Counted]:
    """Each of these columns of a table, over all its rows. No kind is inferred."""
    if not summaries:
        return []
    held = rows_at_hand(profile, [one.column.name for one in summaries])
    positions = some_positions(held.row_count, SAMPLE_ROWS)
    size = max(1, _CELLS_PER_TASK // held.row_count)
    groups = [summaries[some] for some in blocks(len(summaries), size)]
    parts = in_threads(lambda group: [_count(held, one, positions) for one in group], groups)
    counted = [one for part in parts for one in part]
    if held.row_count != profile.row_count:
        bins = [Bins(one.column, one.histogram.cuts) for one in summaries]
        pairs = zip(counted, count_remotely(profile, held, bins), strict=True)
        counted = [one._replace(histogram=whole) for one, whole in pairs]
    return counted


def _count(held: FrameProfile, summary: ColumnSummary, positions: Ints) -> Counted:
    series = held.series(summary.column.name)
    values, misfits = _read(summary.column, series)
    histogram = Histogram.of(np.sort(values), summary.histogram.cuts)
    if len(positions) < len(series):
        series, values = series.take(positions), values[positions]
    return Counted(histogram, series, values, misfits)


def _read(column: Column, series: pd.Series) -> tuple[Floats, float]:
    values = column.encode(series)
    unreadable = len(column.unreadable(series)) if column.tick_box or np.isnan(values).any() else 0
    # A count that is seldom above 1 may have passed for a flag, so a few other numbers do fit.
    if column.kind is Kind.FLAG and (others := float(np.mean(np.abs(values - 0.5) > 0.5))) >= 0.5:
        return values, others
    return values, unreadable / max(unreadable + int(np.count_nonzero(~np.isnan(values))), 1)
