"""The summaries at the head and the foot of an HTML report."""

import math
from collections import Counter
from typing import NamedTuple

from fitgate.core.decisions import Decision
from fitgate.core.results import Measurement, Report
from fitgate.repair.result import FixResult
from fitgate.report.wording import figure
from fitgate_expectations.checks.catalog import check_named
from fitgate_expectations.defaults import CORRELATION_METHODS
from fitgate_expectations.findings import SEVERITIES
from fitgate_expectations.wording import counted

_STATISTICS = {
    "spearman": "Spearman's rho",
    "pearson": "Pearson's r",
    "kendall": "Kendall's tau",
    "vif": "VIF",
    "missing_share": "Missing",
}


class Reading(NamedTuple):
    """A check's figure, its limit, and its state: a severity, "accepted", "ok" or "skipped"."""

    text: str
    state: str
    limit: str


class Tile(NamedTuple):
    """One check at a glance. Only a repair has an `earlier` reading."""

    title: str
    reading: Reading
    earlier: Reading | None


def title(check: str) -> str:
    """The name of a check or of a step, as a heading."""
    return (
        declared.title if (declared := check_named(check)) else check.replace("_", " ").capitalize()
    )


def statistic(name: str) -> str:
    """The name of the statistic behind a decision or a heatmap."""
    return _STATISTICS.get(name, name.replace("_", " "))


def measurement(report: Report, check: str) -> Measurement:
    """A check's measurement at its strictest limit, which is blank if the check did not run."""
    found = (measured for measured in report.measurements if measured.check == check)
    return next(found, Measurement(check, None, None))


def tiles(report: Report, before: Report | None = None) -> list[Tile]:
    """A tile for each check that ran."""
    measured = (*report.measurements, *(() if before is None else before.measurements))
    ran = [*(m.check for m in measured), *(finding.check for finding in report.findings)]
    return [
        Tile(
            title(check),
            _reading(report, check),
            None if before is None else _reading(before, check),
        )
        for check in dict.fromkeys(ran)
    ]


def _reading(report: Report, check: str) -> Reading:
    """The figure that the state rests on: the worst finding's, where there is one."""
    measured = measurement(report, check)
    value, limit = measured.observed, measured.threshold
    # GX's own Expectations have no limit of ours, and may pass without a number to show.
    state = "skipped" if value is None and limit is not None else "ok"
    if found := [finding for finding in report.findings if finding.check == check]:
        worst = found[0]
        state = worst.severity if worst.accepted is None else "accepted"
        if worst.value is None or worst.threshold is None:
            alike = sum(finding.severity == worst.severity for finding in found)
            return Reading(counted(alike, "finding"), state, "")
        value, limit = worst.value, worst.threshold
    legend = "" if limit is None or state == "skipped" else f"limit {figure(check, limit)}"
    return Reading(figure(check, value, limit), state, legend)


def tally(report: Report) -> str:
    """`2 critical findings, 1 warning`."""
    counts = Counter(finding.severity for finding in report.findings)
    nouns = {"critical": "critical finding", "warning": "warning", "info": "remark"}
    parts = [counted(counts[level], nouns[level]) for level in SEVERITIES if counts[level]]
    return ", ".join(parts) or "no findings"


def columns_by_kind(report: Report) -> dict[str, list[str]]:
    """The names of each kind, with the commonest kind last."""
    groups: dict[str, list[str]] = {}
    for name, kind in report.kinds.items():
        groups.setdefault(kind, []).append(name)
    return dict(sorted(groups.items(), key=lambda item: (item[0] != "target", len(item[1]))))


def dropped(result: FixResult) -> list[Decision]:
    """The decisions that dropped a column."""
    return [decision for decision in result.decisions if decision.action == "drop_column"]


def evidence(decision: Decision, before: Report) -> str:
    """`VIF 12.3`: the figure that a decision rests on, with a correlation's sign."""
    value, matrix = decision.value, before.correlations
    is_correlation = value and decision.statistic in CORRELATION_METHODS
    if is_correlation and matrix is not None and {decision.column, decision.rival} <= set(matrix):
        value = math.copysign(value or 0, matrix.loc[decision.column, decision.rival])
    check = "missingness" if decision.statistic == "missing_share" else ""
    return f"{statistic(decision.statistic or '')} {figure(check, value)}"
