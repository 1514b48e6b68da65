"""The phrases and figures that the console, the HTML report and MLflow share."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fitgate.core.results import Report
from fitgate.repair.result import FixResult
from fitgate_expectations.checks.catalog import check_named
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.wording import counted, listed

MECHANISMS = (
    "Under MCAR, cells go missing by chance. Under MAR, another column decides which go. Under NI "
    "(non-ignorable), the cell's own value does."
)
_MOST_DROPPED = 60
_KIND_NOUNS = {
    "category": ("category", "categories"),
    "text": ("free text", "free text"),
    "empty": ("empty", "empty"),
    "ignored": ("ignored", "ignored"),
}


class Change(NamedTuple):
    """One check's worst value before and after a repair, and its limit, as text."""

    check: str
    before: str
    after: str
    limit: str


class Score(NamedTuple):
    """One model's held-out score before and after a repair, as text."""

    model: str
    before: str
    after: str
    change: str


def figure(check: str, value: float | None, limit: float | None = None) -> str:
    """A check's value as people read it. One that is under its limit never rounds up to it."""
    if value is None:
        return "-"
    if math.isinf(value):
        return "infinite"
    unit = declared.unit if (declared := check_named(check)) else "number"
    if unit == "p-value" and value < 1e-4:
        return "<0.0001"
    if unit == "share" and 0 < value < 0.0005:
        return "<0.1%"

    def spelled(number: float, digits: int) -> str:
        if unit == "share":
            return f"{number:.{digits - 2}%}"
        return f"{number:,.0f}" if abs(number) >= 1000 else f"{number:.{digits}g}"

    digits = 3
    while limit and not reaches(value, limit) and spelled(value, digits) == spelled(limit, digits):
        if (digits := digits + 1) > 9:
            break
    return spelled(value, digits)


def size(report: Report) -> str:
    """`1,884 rows, 70 columns`."""
    return f"{counted(report.rows, 'row')}, {counted(len(report.kinds), 'column')}"


def subject(report: Report) -> str:
    """The table, its size and its target."""
    target = f", target {report.target!r} ({report.target_kind})" if report.target else ""
    return f"{report.source}: {size(report)}{target}"


def kinds_summary(report: Report) -> str:
    """How many columns there are of each kind, with the names of the rarer kinds."""
    parts = []
    for kind, count in Counter(report.kinds.values()).most_common():
        names = [name for name, its in report.kinds.items() if its == kind]
        named = f" ({listed(names, most=3)})" if count <= 3 and kind != "number" else ""
        if kind != "target":
            parts.append(f"{counted(count, *_KIND_NOUNS.get(kind, (kind,)))}{named}")
    return ", ".join(parts)


def strongest_predictors(report: Report) -> Iterator[tuple[str, str]]:
    """The columns that say most about the target, for a reader who knows which of them may."""
    for measured in report.measurements:
        scored = measured.details.get("scores", {}) if measured.check == "leakage" else {}
        if best := [f"{name!r} {score:.2f}" for name, score in [*scored.items()][:3] if score > 0]:
            yield "predicts best", f"{', '.join(best)} (each alone; 1 gives the target away)"
            return


def changes(result: FixResult) -> Iterator[Change]:
    """Before beside after, for each check that measured something."""
    after = {measured.check: measured.observed for measured in result.after.measurements}
    for check, observed, limit in (
        (m.check, m.observed, m.threshold) for m in result.before.measurements
    ):
        if (observed, after.get(check)) != (None, None):
            values = (figure(check, value, limit) for value in (observed, after.get(check), limit))
            yield Change(check, *values)


def scores(result: FixResult) -> Iterator[Score]:
    """What the repair did to each model, if it had a target."""
    signal = result.signal or {}
    for model, title in (("linear", "linear model"), ("trees", "tree model")):
        if model in signal:
            before, after = signal[model]["before"], signal[model]["after"]
            yield Score(title, f"{before:.3f}", f"{after:.3f}", f"{after - before:+z.3f}")


def repair_summary(result: FixResult) -> Iterator[tuple[str, str]]:
    """The repair in a few lines, each with the name of its step."""
    for step in result.recipe.steps:
        label, decisions = step.name.replace("_", " "), step.decisions
        dropped = [d for d in decisions if d.action == "drop_column"]
        fills = [d for d in decisions if d.action == "fill"]
        # A note that points to another column repeats what that column's own decision says.
        summed = [d for d in decisions if d.action == "note" and d.represented_by]
        if len(dropped) > 3:
            summed += dropped
            names = listed((d.column for d in dropped), most=_MOST_DROPPED)
            yield label, f"Dropped {counted(len(dropped), 'column')}: {names}."
        if len(fills) > 3:
            summed += fills
            gaps = counted(sum(d.count or 0 for d in fills), "gap")
            yield label, f"Filled {gaps} in {counted(len(fills), 'column')}."
        # With no gap to fill, how the imputer was fitted matters only to the record.
        others = [d for d in decisions if d not in summed and (step.name != "impute" or fills)]
        for decision in others[:6]:
            yield label, decision.reason
        if others[6:]:
            yield label, f"And {len(others) - 6:,} more."
