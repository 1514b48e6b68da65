"""Counts rows into bins in the database, which sends back counts and a bounded sample."""

from __future__ import annotations

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
import sqlalchemy as sa

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.sql.columns import Expression, SqlColumn
from fitgate_expectations.engines.sql.profile import SqlProfile, _frame
from fitgate_expectations.stats.arrays import Ints
from fitgate_expectations.stats.drift.histogram import bin_edges
from fitgate_expectations.threads import blocks

if TYPE_CHECKING:
    from fitgate_expectations.engines.histograms import Bins

SAMPLE_ROWS = 10_000
# A column takes up to 39 results, and PostgreSQL allows a query 1,664.
_COLUMNS_PER_QUERY = 25


def spaced_sample(profile: Profile, names: Sequence[str]) -> FrameProfile:
    """About `SAMPLE_ROWS` rows, spread over the order in which the database gives them."""
    assert isinstance(profile, SqlProfile)
    cells = [profile.sql_columns[name].cell.label(f"v{at}") for at, name in enumerate(names)]
    numbered = sa.func.row_number(type_=sa.BigInteger).over().label("place")
    *values, place = profile.select(*cells, numbered).subquery().c
    # Every k-th row would keep step with a table that repeats itself, such as one of hours.
    scattered = place * _number(618_034) % _number(1_000_003)
    kept = scattered < _number(ceil(1_000_003 * SAMPLE_ROWS / profile.row_count))
    rows = profile.fetch(sa.select(*values).where(kept))
    return FrameProfile(_frame(rows, names).infer_objects(), profile.kinds, profile.conventions)


def totals_in_database(profile: Profile, sample: FrameProfile, bins: Sequence[Bins]) -> list[Ints]:
    """`Bins.totals` of each column. Cells that are no plain numbers are grouped by value."""
    assert isinstance(profile, SqlProfile)
    plain = [one for one in bins if _holds_plain_numbers(sample, one)]
    totals: dict[str, Ints] = {}
    for part in blocks(len(plain), _COLUMNS_PER_QUERY):
        counts = [_counts(profile.sql_columns[one.column.name], one) for one in plain[part]]
        query = profile.select(*(count for some in counts for count in some))
        found = np.array(profile.fetch(query)[0], np.int64)
        pieces = np.split(found, np.cumsum([len(some) for some in counts])[:-1])
        totals |= {one.column.name: below for one, below in zip(plain[part], pieces, strict=True)}
    for one in bins:
        if one.column.name not in totals:
            cells, rows = profile.value_counts(one.column.name, profile.row_count)
            below = one.column.encode(cells) < bin_edges(one.cuts)[:, None]
            totals[one.column.name] = below @ rows.to_numpy(np.int64)
    return [totals[one.column.name] for one in bins]


def _holds_plain_numbers(sample: FrameProfile, bins: Bins) -> bool:
    series = sample.series(bins.column.name)
    if series.dtype.kind not in "iuf" or bins.column.style.gaps or bins.column.tick_box:
        return False
    numbers = series.to_numpy(float)
    finite = np.isfinite(numbers)
    return np.array_equal(bins.column.encode(series)[finite], numbers[finite])


def _counts(column: SqlColumn, bins: Bins) -> list[Expression]:
    observed = sa.case((column.certain, sa.null()), else_=column.cell)
    edges = bin_edges(bins.cuts)[:-1].tolist()
    # A database may read the digits of the float just above zero as zero.
    met = [
        observed <= _number(0) if 0 < edge < 1e-300 else observed < _number(edge) for edge in edges
    ]
    met.append(observed <= _number(1.7e308))  # in SQLite, stray text sorts above every number
    return [sa.func.count(sa.case((condition, _number(1)))) for condition in met]


def _number(value: float) -> Expression:
    """One of our own numbers. As bound parameters, a wide table's would be too many."""
    return sa.literal_column(repr(value), sa.BigInteger if isinstance(value, int) else sa.Double)
