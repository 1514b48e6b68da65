"""Makes the summary of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.histograms import (
    Bins,
    count_remotely,
    rows_at_hand,
    some_positions,
)
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.summary import ColumnSummary, Relations, Summary
from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.drift.histogram import (
    Histogram,
    choose_cuts,
    has_short_tails,
    largest_other_share,
)
from fitgate_expectations.stats.drift.relations import correlations
from fitgate_expectations.stats.matrices import each_column
from fitgate_expectations.table.columns import FEATURES, UNSEEN, Column, Kind
from fitgate_expectations.table.kinds import describe
from fitgate_expectations.threads import blocks

MOST_LEVELS = 50
_RELATION_ROWS = 2_000
# Relations are kept within groups, so that a summary grows no faster than its table is wide.
_RELATED_COLUMNS = 100


def summarise(
    profile: Profile,
    roles: Mapping[str, str] | None = None,
    target: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> Summary:
    """The summary of a table. Of the columns that have one of `roles`, it keeps only that."""
    roles = roles or {}
    names = [name for name in profile.names if name not in roles]
    held = rows_at_hand(profile, names)
    kinds = {column.name: column.kind for column in held.columns(names)}
    names = [name for name in names if kinds[name] in FEATURES or kinds[name] is Kind.CONSTANT]
    positions = some_positions(held.row_count, _RELATION_ROWS)

    found = each_column(lambda name: _counted(held, name, positions), names, held.row_count)
    counted, scores = [one for one, _ in found], [some for _, some in found]
    if held.row_count != profile.row_count:
        bins = [Bins(one.column, one.histogram.cuts) for one in counted]
        pairs = zip(counted, count_remotely(profile, held, bins), strict=True)
        counted = [one._replace(histogram=whole.without_rare_cuts()) for one, whole in pairs]
    others = {name: kind.value for name, kind in kinds.items() if name not in names} | dict(roles)
    return Summary(
        profile.row_count,
        dict(zip(names, counted, strict=True)),
        others,
        _relations(names, scores),
        len(positions),
        target,
        options or {},
    )


def _counted(held: FrameProfile, name: str, positions: Ints) -> tuple[ColumnSummary, Floats]:
    """A column's summary, and its scores at these positions."""
    column, values = held.column(name), held.values(name)
    needed, short_tails = column.kind is not Kind.CONSTANT, False
    if not needed:
        column = describe(held.series(name), screen=False, conventions=held.conventions)
        values = column.encode(held.series(name))
    if column.kind is Kind.CATEGORY:
        column, values, repeats = _with_common_levels(column, values)
        histogram = Histogram.of(np.sort(values), np.arange(len(column.levels), dtype=float))
    else:
        ascending = np.sort(values)
        histogram = Histogram.of(ascending, choose_cuts(ascending)).without_rare_cuts()
        repeats = largest_other_share(ascending, histogram.cuts)
        short_tails = has_short_tails(ascending, histogram)
    summary = ColumnSummary(column, histogram, float(f"{repeats:.2g}"), needed, short_tails)
    return summary, summary.scores(values[positions])


def _with_common_levels(column: Column, codes: Floats) -> tuple[Column, Floats, float]:
    """The column with its commonest levels alone, its new codes, and the largest other share."""
    known = codes >= 0
    rows = np.bincount(codes[known].astype(np.intp), minlength=len(column.levels))
    kept = np.sort(np.argsort(-rows, kind="stable")[:MOST_LEVELS])
    kept = kept[rows[kept] >= FEWEST_SHARING_ROWS]
    if len(kept) == len(rows):
        return column, codes, 0.0
    renumbered = np.full(len(rows), UNSEEN)
    renumbered[kept] = np.arange(len(kept))
    codes = np.where(known, renumbered[np.where(known, codes, 0).astype(np.intp)], codes)
    levels = tuple(column.levels[code] for code in kept)
    common = replace(column, levels=levels, pooled=True, rare=frozenset())
    return common, codes, np.delete(rows, kept).max() / max(rows.sum(), 1)


@serial_blas()
def _relations(names: Sequence[str], scores: Sequence[Floats]) -> tuple[Relations, ...]:
    groups = blocks(len(names), _RELATED_COLUMNS)
    return tuple(Relations.of(names[some], correlations(np.array(scores[some]))) for some in groups)
