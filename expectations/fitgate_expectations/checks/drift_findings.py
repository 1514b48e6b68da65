"""Says in words and figures how a column has changed, and whether a model could survive that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np

from fitgate_expectations.engines.batch import Counted
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.engines.summary import ColumnSummary
from fitgate_expectations.findings import Finding, Severity
from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.drift.changes import Change, Heap, movement
from fitgate_expectations.stats.drift.histogram import Histogram
from fitgate_expectations.stats.drift.units import Conversion
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.wording import counted, listed, option

CHECK = "drift"

_RETRAIN = "If the change is real, train again on recent rows."
_LOOK_UPSTREAM = "Look at the job that makes it."
_DRAWN_BINS = 7
#: The one value of a flag that each range holds.
_BITS: dict[tuple[str | float, ...], int] = {
    ("above", 0): 1,
    ("at least", 1): 1,
    ("below", 1): 0,
    ("at most", 0): 0,
}


def of_shape(profile: Profile, names: Sequence[str], reference: Reference) -> Iterator[Finding]:
    """Absent and new columns, and a training table that has lost most of its rows."""
    summary, present = reference.summary, set(profile.names)
    needed = [n for n, one in summary.columns.items() if one.needed and n != summary.target]
    if absent := tuple(name for name in needed if name not in present):
        seen = f"The table lacks {listed(absent)}, which the reference has."
        advice = "Add what is absent."
        if summary.target is None and reference.rows:
            advice = (
                f"Add what is absent, or if that is the target, name it with {option('target')}."
            )
        yield Finding(CHECK, "absent_columns", absent, seen, advice, 1.0)
    if new := tuple(n for n in names if n not in summary.columns and n not in summary.others):
        seen = f"The reference has no {listed(new)} to compare with."
        yield Finding(CHECK, "new_columns", new, seen, severity="info")
    if not reference.is_for_scoring and (share := profile.row_count / summary.rows) < 0.5:
        seen = f"The table has {counted(profile.row_count, 'row')}, against {summary.rows:,}."
        advice = "If it is meant to take the reference's place, look for a load that stopped early."
        # A test split is a fifth of its training table, or more.
        severity: Severity = "warning" if share < 0.2 else "info"
        yield Finding(CHECK, "fewer_rows", (), seen, advice, 1 - share, None, severity)


def other_kind(before: ColumnSummary, after: Counted) -> Finding:
    """A column with cells that are not of the reference's kind."""
    kind = before.column.kind
    seen = f"should hold {kind}s, but {_share(after.misfits)} of its cells cannot be read as such"
    if after.misfits < 0.5:
        return _finding(before, "unreadable_cells", seen, _LOOK_UPSTREAM, after.misfits)
    return _finding(before, "kind", seen, _LOOK_UPSTREAM, after.misfits, breaks=True)


def of_gaps(before: ColumnSummary, change: Change) -> Finding:
    """A column with more gaps than it had, or fewer."""
    seen = f"is missing in {_share(change.after)} of rows{_against(change)}"
    advice = "Look at the join or the source that fills it."
    breaks = change.code == "mostly_empty"
    return _finding(before, change.code, seen, advice, _size(change), breaks=breaks)


def of_levels(before: ColumnSummary, change: Change, commonest: Any, rows: int) -> Finding:
    """A changed category. Its `commonest` unlisted level has this many `rows`."""
    if change.code != "new_levels":
        return _of_one_value(before, change, spelled(before.column, change.at[0]))
    named = f", most often {str(commonest)[:60]!r}" if rows >= FEWEST_SHARING_ROWS else ""
    seen = f"has a new level in {_share(change.after)} of rows{named}"
    if change.before:
        seen = f"has a rare or new level in {_share(change.after)} of rows{named}{_against(change)}"
    advice = f"Look for a new spelling or code. {_RETRAIN}"
    breaks = 1 - change.after < (1 - change.before) / 10
    return _finding(before, change.code, seen, advice, _size(change), breaks=breaks)


def of_units(before: ColumnSummary, conversion: Conversion) -> Finding:
    """A column that keeps its shape on another scale."""
    factor, offset = conversion
    how = f"times {factor:,.6g}" if factor >= 1 else f"divided by {1 / factor:,.6g}"
    how += f", {'plus' if offset > 0 else 'less'} {abs(offset):.5g}" if offset else ""
    seen = f"seems to be in other units: its values are like the reference's {how}"
    return _finding(before, "units", seen, "Convert it back.", 1.0, breaks=True)


def of_swap(one: ColumnSummary, other: ColumnSummary) -> Finding:
    """Two columns, each of which has the other's values."""
    names = (one.column.name, other.column.name)
    seen = f"{listed(names)} seem to be swapped: each is like the other in the reference."
    severity: Severity = "critical" if one.needed or other.needed else "warning"
    return Finding(
        CHECK, "swapped", names, seen, "Look at the order of the columns.", 1.0, None, severity
    )


def of_values(before: ColumnSummary, change: Change, heap: Heap | None = None) -> Finding:
    """A changed number, flag or date."""
    column, at = before.column, [spelled(before.column, value) for value in change.at]
    has_two_words = column.levels or column.dtype.startswith("bool")
    if change.code in ("stuck", "constant"):
        is_rare = heap and change.at == (heap.value,) and heap.rows < FEWEST_SHARING_ROWS
        finding = _of_one_value(before, change, "one and the same value" if is_rare else at[0])
        is_later = change.at[0] > before.histogram.cuts.max(initial=-np.inf)
    elif has_two_words and (bit := _BITS.get((change.code, *change.at))) is not None:
        return _of_one_value(before, change._replace(code="shares"), spelled(column, bit))
    elif change.code == "spread":
        seen = (
            f"has {'narrowed' if change.after > change.before else 'spread out'}: "
            f"{_share(change.after)} of its values are from {at[0]} to {at[1]}{_against(change)}"
        )
        finding, is_later = _finding(before, "spread", seen, _RETRAIN, _size(change)), False
    else:
        is_later = change.code in ("above", "at least")
        seen = (
            f"has moved {'up' if is_later else 'down'}: {_share(change.after)} of its values are "
            f"{change.code} {at[0]}{_against(change)}"
        )
        finding = _finding(before, "location", seen, _RETRAIN, _size(change))
    if is_later and _holds_days(column):
        seen = f"{column.name!r} has later dates than the reference, as new data does."
        return replace(finding, code="later_dates", seen=seen, advice="", severity="info")
    return finding


def of_lone_move(before: ColumnSummary, after: Histogram, partners: Sequence[str]) -> Finding:
    """A column that has moved while those that it goes with have not."""
    if before.column.kind is Kind.CATEGORY:
        at = int(np.abs(after.shares - before.histogram.shares)[1::2].argmax())
        was, now = (one.shares[2 * at + 1] for one in (before.histogram, after))
        finding = of_levels(before, Change("shares", was, now, (at,)), None, 0)
    else:
        finding = of_values(before, movement(before.histogram, after))
    others = f"That is more than its ties to {listed(partners[:3])} explain."
    return (
        finding if finding.severity == "info" else replace(finding, seen=f"{finding.seen} {others}")
    )


def of_relation(before: ColumnSummary, partners: Sequence[str], was: float, now: float) -> Finding:
    """A column whose own values look right, but are in the wrong rows."""
    seen = (
        f"no longer goes with {listed(partners[:3])}: their correlation is {now:.2f}, against "
        f"{was:.2f} in the reference"
    )
    advice = "Look for a join or a sort that put its cells in the wrong rows."
    return _finding(before, "relation", seen, advice, min(was - now, 1.0))


def side_by_side(before: ColumnSummary, after: Histogram) -> list[tuple[str, float, float]]:
    """A few groups of values, each with its label and its share of both tables' rows."""
    column, histograms = before.column, (before.histogram, after)
    was, now = (np.append(one.counts, one.gaps) / (one.observed + one.gaps) for one in histograms)
    cuts = [spelled(column, cut) for cut in after.cuts]
    if column.kind is Kind.CATEGORY:
        shown = np.sort(np.argsort(-np.maximum(was, now)[1:-1:2], kind="stable")[:_DRAWN_BINS])
        groups = [(cuts[at], [2 * at + 1]) for at in shown]
        groups.append(("others", sorted({*range(len(was) - 1)}.difference(2 * shown + 1))))
    else:
        groups = list(_ranges(before.histogram, cuts))
    rows = [(label, was[at].sum(), now[at].sum()) for label, at in [*groups, ("missing", [-1])]]
    return [(label, round(float(a), 4), round(float(b), 4)) for label, a, b in rows if a or b]


def spelled(column: Column, value: float) -> str:
    """An encoded value as a reader knows it."""
    if column.kind is Kind.CATEGORY or (column.levels and value in (0, 1)):
        return repr(str(column.levels[int(value)])[:60])
    if column.dtype.startswith("bool"):
        return str(bool(value))
    if column.kind is Kind.DATE and abs(value) < 2e11:
        day, _, time = str(np.datetime64(int(value), "s")).partition("T")
        if not _holds_days(column):
            return time if column.style.is_clock else str(timedelta(seconds=round(value)))
        return day if time == "00:00:00" else f"{day} {time}"
    value += column.origin
    return f"{value:,.{12 if 1e5 <= abs(value) < 1e12 else 6}g}"


def _holds_days(column: Column) -> bool:
    """Whether these are moments in time, and neither durations nor times of day."""
    is_other = column.style.is_clock or column.dtype.startswith("timedelta")
    return column.kind is Kind.DATE and not is_other


def _ranges(histogram: Histogram, cuts: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    """Runs of bins that end on a cut, with about equal shares of the reference, and both tails."""
    up_to = histogram.shares.cumsum()[1::2]
    even = up_to.searchsorted(np.arange(1, _DRAWN_BINS - 1) / (_DRAWN_BINS - 1))
    ends = sorted({0, len(cuts) - 1, *even.tolist()}.intersection(range(len(cuts))))
    start, low = 0, ""
    for end in ends:
        label = f"over {low} to {cuts[end]}" if start else f"up to {cuts[end]}"
        yield label, list(range(start, 2 * end + 2))
        start, low = 2 * end + 2, cuts[end]
    yield f"over {low}" if start else "any value", [start]


def _of_one_value(before: ColumnSummary, change: Change, value: str) -> Finding:
    code = "shares" if change.code == "stuck" and before.column.kind is Kind.FLAG else change.code
    at_most = code != "shares" and change.at[0] not in before.histogram.cuts and change.before
    seen = f"is {value} in {_share(change.after)} of rows{_against(change, bool(at_most))}"
    advice = _RETRAIN if code == "shares" else "Look for a default that stands in for real values."
    return _finding(before, code, seen, advice, _size(change), breaks=code == "constant")


def _finding(
    before: ColumnSummary, code: str, seen: str, advice: str, size: float, *, breaks: bool = False
) -> Finding:
    name = before.column.name
    severity: Severity = "critical" if breaks and before.needed else "warning"
    return Finding(CHECK, code, (name,), f"{name!r} {seen}.", advice, float(size), None, severity)


def _against(change: Change, at_most: bool = False) -> str:
    return f", against {'at most ' * at_most}{_share(change.before)} in the reference"


def _size(change: Change) -> float:
    return abs(change.after - change.before)


def _share(share: float) -> str:
    share = min(max(round(share, 9), 0.0), 1.0)
    return f"{share:.1%}" if 0 < min(share, 1 - share) < 0.05 else f"{share:.0%}"
