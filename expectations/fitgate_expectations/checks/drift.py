"""Judges each column against a reference."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from fitgate_expectations.checks import drift_findings as words
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.drift_findings import CHECK
from fitgate_expectations.engines.batch import Counted, count_like
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.engines.summary import ColumnSummary, Summary
from fitgate_expectations.findings import SEVERITIES, Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.drift import changes
from fitgate_expectations.stats.drift.relations import estranged_columns
from fitgate_expectations.stats.drift.units import find_conversion
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import Kind

#: With fewer rows, a table is judged on its columns' names and kinds alone.
FEWEST_ROWS = 10
# The levels of the whole table's tests. A column has several tests, and those of counts reject less
# often than their level allows, so these are set by the share of sound batches that alarm.
_VALUES_ALPHA, _GAPS_ALPHA, _RELATIONS_ALPHA = 0.0025, 0.005, 0.001
# Most columns that had no gap, or no rare level, cannot have one, and so never alarm by chance.
_FIRST_GAPS_ALPHA, _NEW_LEVELS_ALPHA = 0.04, 0.02
_RISKIEST_ROWS = 40
_MOST_DRAWN = 24
_MOST_SWAPPED = 30


def judge_drift(
    profile: Profile, names: Sequence[str], threshold: float, reference: Reference, **_: Any
) -> Verdict:
    """Report the changed columns once their number reaches `threshold`, and a break always."""
    summary, wanted = reference.summary, set(names)
    shared = [one for name, one in summary.columns.items() if name in wanted]
    counted = dict(
        zip((one.column.name for one in shared), count_like(profile, shared), strict=True)
    )
    findings = [*words.of_shape(profile, names, reference)]
    findings += [
        words.other_kind(summary.columns[name], one) for name, one in counted.items() if one.misfits
    ]
    counted = {name: one for name, one in counted.items() if one.misfits < 0.5}
    skipped = []
    if min(profile.row_count, summary.rows) >= FEWEST_ROWS:
        # More rows show a fault more surely, so they can afford to risk fewer false alarms.
        risk = min(max(_RISKIEST_ROWS * (1 / profile.row_count + 1 / summary.rows), 0.25), 1)
        findings += _with_swaps(list(_changed_columns(summary, counted, risk)), summary, counted)
        named = {name for finding in findings for name in finding.columns}
        unnamed = {name: one for name, one in counted.items() if name not in named}
        findings += _estranged(summary, unnamed, risk)
    elif counted:
        reason = f"Values are compared only when both tables have {FEWEST_ROWS} rows or more."
        skipped.append(NotAssessed(CHECK, (), reason, "thin_evidence"))

    distances = {name: _distance(summary.columns[name], one) for name, one in counted.items()}
    findings.sort(key=lambda f: (SEVERITIES.index(f.severity), -(f.value or 0)))
    changed = list(dict.fromkeys(n for f in findings if f.severity != "info" for n in f.columns))
    if not reaches(len(changed), threshold):
        findings = [f for f in findings if f.severity != "warning" or not f.columns]
    drawn = [name for name in changed if name in counted][:_MOST_DRAWN]
    details = {
        "reference": reference.name,
        "reference_rows": summary.rows,
        "distances": distances,
        "gap_shares": {n: one.histogram.gaps / profile.row_count for n, one in counted.items()},
        "shares": {n: words.side_by_side(summary.columns[n], counted[n].histogram) for n in drawn},
    }
    return Verdict(len(changed), tuple(findings), tuple(skipped), details)


def _changed_columns(
    summary: Summary, counted: Mapping[str, Counted], risk: float
) -> Iterator[Finding]:
    categories = sum(summary.columns[name].column.kind is Kind.CATEGORY for name in counted)
    for name, after in counted.items():
        before, alpha = summary.columns[name], risk * _VALUES_ALPHA / len(counted)
        histograms = before.histogram, after.histogram
        gaps_alpha = _GAPS_ALPHA if before.histogram.gaps else _FIRST_GAPS_ALPHA
        change = changes.gap_change(*histograms, gaps_alpha / len(counted))
        if change and not after.misfits:
            yield words.of_gaps(before, change)
        if not (before.histogram.observed and after.histogram.observed):
            continue
        if before.column.kind is Kind.CATEGORY:
            level, heap = _commonest_new_level(before, after)
            if change := changes.level_change(
                *histograms, heap, alpha, _NEW_LEVELS_ALPHA / categories
            ):
                yield words.of_levels(before, change, level if heap.rows else None, heap.rows)
        elif change := changes.number_change(*histograms, heap := _heap(before, after), alpha):
            observed = after.values[~np.isnan(after.values)]
            whole = before.column.step == 1
            has_units = before.column.kind is Kind.NUMBER and change.code != "constant"
            if has_units and (
                conversion := find_conversion(before.histogram, observed, whole=whole)
            ):
                yield words.of_units(before, conversion)
            else:
                yield words.of_values(before, change, heap)


def _with_swaps(
    findings: list[Finding], summary: Summary, counted: Mapping[str, Counted]
) -> list[Finding]:
    """The findings, with one in place of two wherever each column looks like the other."""
    moved = [f for f in findings if f.code in ("units", "location", "spread", "stuck")]
    far = {}
    for finding in moved[:_MOST_SWAPPED]:
        (name,) = finding.columns
        if (_distance(summary.columns[name], counted[name]) or 0) >= 0.4:
            far[name] = finding
    for pair in combinations(list(far), 2):
        before = [summary.columns[name] for name in pair]
        crossed = zip(before, (counted[name].values for name in reversed(pair)), strict=True)
        if far.keys() >= set(pair) and all(changes.looks_like(b.histogram, v) for b, v in crossed):
            gone = [far.pop(name) for name in pair]
            findings = [*(f for f in findings if f not in gone), words.of_swap(*before)]
    return findings


def _heap(before: ColumnSummary, after: Counted) -> changes.Heap:
    observed = after.values[~np.isnan(after.values)]
    values, rows = np.unique(observed[before.histogram.bins(observed) % 2 == 0], return_counts=True)
    if not len(rows):
        return changes.Heap(math.nan, 0, max(len(observed), 1))
    heap = changes.Heap(float(values[rows.argmax()]), int(rows.max()), len(observed))
    if before.column.legal(np.array(heap.value)) != heap.value:  # as a mean among whole numbers is
        return heap
    room = float(before.histogram.shares[before.histogram.bins(np.array(heap.value))])
    peers = int(np.count_nonzero(2 * rows >= heap.rows))
    return heap._replace(
        share_before=min(before.repeats, room), repeats=before.repeats, peers=peers
    )


def _commonest_new_level(before: ColumnSummary, after: Counted) -> tuple[Any, changes.Heap]:
    observed = max(int(np.count_nonzero(~np.isnan(after.values))), 1)
    if not (after.values < 0).any():
        return None, changes.Heap(math.nan, 0, observed)
    codes, levels = cells.distinct(after.cells[after.values < 0])
    rows = np.bincount(codes)
    peers = int(np.count_nonzero(2 * rows >= rows.max()))
    heap = changes.Heap(math.nan, int(rows.max()), observed, before.repeats, before.repeats, peers)
    return cells.as_level(levels.iloc[rows.argmax()]), heap


@serial_blas()
def _estranged(summary: Summary, counted: Mapping[str, Counted], risk: float) -> Iterator[Finding]:
    for group in summary.relations:
        names = [name for name in group.names if name in counted]
        if len(names) < 2:
            continue
        scores = np.array([summary.columns[name].scores(counted[name].values) for name in names])
        alpha = risk * _RELATIONS_ALPHA / len(counted)
        for one in estranged_columns(group.matrix(names), summary.sampled_rows, scores, alpha):
            before, after = summary.columns[names[one.column]], counted[names[one.column]]
            partners = [names[at] for at in one.partners]
            if one.how == "relation":
                yield words.of_relation(before, partners, one.before, one.after)
            else:
                yield words.of_lone_move(before, after.histogram, partners)


def _distance(before: ColumnSummary, after: Counted) -> float | None:
    if not (before.histogram.observed and after.histogram.observed):
        return None
    ordered = before.column.kind is not Kind.CATEGORY
    return changes.distance(before.histogram, after.histogram, ordered=ordered)


DRIFT = Check(
    name=CHECK,
    title="Drift",
    judge=judge_drift,
    limit=Limit(1, at_most=math.inf),
    options=("reference", "target"),
    requires=("reference",),
)
