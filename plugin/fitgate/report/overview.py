"""The summaries at the head and the foot of an HTML report."""

from collections import Counter
from typing import NamedTuple

from fitgate.core.decisions import Decision
from fitgate.core.results import Measurement, Report
from fitgate.repair.result import FixResult
from fitgate.report.wording import figure
from fitgate_expectations.checks.catalog import check_named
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
    """A check's worst value, and its state: a severity, "ok" or "skipped"."""

    text: str
    state: str


class Tile(NamedTuple):
    """One check at a glance. Only a repair has an `earlier` reading."""

    title: str
    reading: Reading
    earlier: Reading | None
    limit: str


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
    found = []
    for check in dict.fromkeys(ran):
        limit = measurement(report, check).threshold
        earlier = None if before is None else _reading(before, check)
        legend = "" if limit is None else f"limit {figure(check, limit)}"
        found.append(Tile(title(check), _reading(report, check), earlier, legend))
    return found


def _reading(report: Report, check: str) -> Reading:
    measured = measurement(report, check)
    # GX's own Expectations have no limit of ours, and may pass without a number to show.
    state = "skipped" if measured.observed is None and measured.threshold is not None else "ok"
    severities = (finding.severity for finding in report.findings if finding.check == check)
    return Reading(figure(check, measured.observed), next(severities, state))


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


def evidence(decision: Decision) -> str:
    """`VIF 12.3`: the figure that a decision rests on."""
    check = "missingness" if decision.statistic == "missing_share" else ""
    return f"{statistic(decision.statistic or '')} {figure(check, decision.value)}"
