"""What a run shows of a report or of some decisions: its description, metrics and tables."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from fitgate.audit.cells import log_cases
from fitgate.audit.runs import METRIC_CAP, Run
from fitgate.audit.text import literal, markdown_table
from fitgate.core.decisions import Decision
from fitgate.core.results import Report
from fitgate.repair.result import FixResult
from fitgate.report.wording import (
    changes,
    figure,
    kinds_summary,
    repair_summary,
    scores,
    size,
    subject,
)
from fitgate_expectations.checks.catalog import check_named
from fitgate_expectations.findings import SEVERITIES, Finding

_MOST_LISTED = 12
_COUNTED = {
    "fill": "cells_filled",
    "add_rows": "rows_invented",
    "drop_rows": "rows_left_out",
}


def log_report(run: Run, report: Report) -> None:
    """A check's verdict, figures and tables."""
    report = run.shareable(report)
    run.verdict(report.passed)
    run.metrics(report_metrics(report))
    _log_accepted(run, report)
    log_cases(run, report)
    run.describe(_report_lines(report))
    findings = [{"severity": finding.severity, **finding.to_dict()} for finding in report.findings]
    run.table("findings.json", findings)
    run.table("not_assessed.json", report.not_assessed)
    run.table("columns.json", [{"column": n, "kind": kind} for n, kind in report.kinds.items()])
    run.json("report.json", report.to_dict())


def log_decisions(run: Run, decisions: Sequence[Decision]) -> None:
    """Some decisions, as a table, as counts and as the description."""
    decisions = run.shareable(decisions)
    counts = Counter({"columns_dropped": sum(d.action == "drop_column" for d in decisions)})
    for decision in decisions:
        if decision.action in _COUNTED:
            counts[_COUNTED[decision.action]] += decision.count or 0
    run.metrics(counts)
    run.table("decisions.json", decisions)
    run.describe([f"- {literal(decision.reason)}" for decision in decisions] or ["No change."])


def log_repair(run: Run, result: FixResult) -> None:
    """A repair's verdict, its figures before and after, and its decisions."""
    result = run.shareable(result)
    run.verdict(result.passed)
    log_decisions(run, result.decisions)
    for when, report in (("before", result.before), ("after", result.after)):
        run.metrics({f"{when}.{name}": value for name, value in report_metrics(report).items()})
        run.metrics({f"{when}.passed": report.passed})
        for model in ("linear", "trees"):
            run.metrics({f"{when}.score.{model}": (result.signal or {}).get(model, {}).get(when)})
    if result.signal and "metric" in result.signal:
        run.params({"score": result.signal["metric"]})
    run.metrics({"failing_columns": len(_failing_columns(result.after))})
    _log_accepted(run, result.after)
    run.table("columns.json", list(_fates(result)))
    run.describe(_repair_lines(result))


def report_metrics(report: Report) -> dict[str, float | None]:
    """The size, the numbers of findings and failing columns, and each check's worst value."""
    severities = Counter(finding.severity for finding in report.findings)
    metrics: dict[str, float | None] = {
        "rows": report.rows,
        "columns": len(report.kinds),
        **{f"findings.{severity}": severities[severity] for severity in SEVERITIES},
        "findings.accepted": len(_accepted(report)),
        "failing_columns": len(_failing_columns(report)),
    }
    for measured in report.measurements:
        # The gate may hold one check twice, with two severities. A user's suite may do so too.
        name, number, worst = measured.check, 1, measured.observed
        if worst is None or math.isnan(worst):
            continue
        if check_named(name):  # no finite VIF may outrank an infinite one
            worst = min(worst, METRIC_CAP)
        while metrics.get(name, worst) != worst:
            number += 1
            name = f"{measured.check}.{number}"
        metrics[name] = worst
        if failing := _failing_columns(report, measured.check):
            metrics[f"{measured.check}.failing_columns"] = len(failing)
    return metrics


def _failing_columns(report: Report, check: str | None = None) -> set[str]:
    failures = (f for f in report.findings if report.fails(f.severity) and check in (None, f.check))
    return {name for finding in failures for name in finding.columns}


def _accepted(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.accepted is not None]


def _log_accepted(run: Run, report: Report) -> None:
    accepted = [
        {"check": f.check, "columns": f.columns, "seen": f.seen, "reason": f.accepted}
        for f in _accepted(report)
    ]
    run.table("accepted.json", accepted)


def _fates(result: FixResult) -> Iterator[dict[str, object]]:
    """A row per column, which says what became of it."""
    dropped = {d.column: d for d in result.decisions if d.action == "drop_column"}
    reasons: dict[str | None, list[str]] = {}
    for decision in result.decisions:
        reasons.setdefault(decision.column, []).append(decision.reason)
    for name, kind in {**result.before.kinds, **result.after.kinds}.items():
        kept = "kept" if name in result.before.kinds else "added"
        yield {
            "column": name,
            "kind": result.before.kinds.get(name, kind),
            "fate": "dropped" if name in dropped else kept,
            "represented_by": dropped[name].represented_by if name in dropped else None,
            "why": " ".join(reasons.get(name, ())),
        }


def _verdict(passed: bool) -> str:
    return "**Passed** the gate" if passed else "**Failed** the gate"


def _report_lines(report: Report) -> Iterator[str]:
    yield f"{_verdict(report.passed)}. {literal(subject(report))}.\n"
    if report.kinds:
        yield f"Columns: {literal(kinds_summary(report))}.\n"
    yield from _finding_lines(report, "findings.json")
    measured = dict.fromkeys(
        (m.check, figure(m.check, m.observed, m.threshold), figure(m.check, m.threshold))
        for m in report.measurements
        if m.observed is not None
    )
    yield from markdown_table(("Check", "Worst value", "Limit"), measured)


def _finding_lines(report: Report, rest: str) -> Iterator[str]:
    """Accepted findings have a list of their own, since they come last and would be cut off."""
    for findings in ([f for f in report.findings if f.accepted is None], _accepted(report)):
        for finding in findings[:_MOST_LISTED]:
            grade = finding.severity if finding.accepted is None else "accepted"
            yield f"- **{grade}**, {literal(finding.check)}: {literal(finding.message)}"
        if more := len(findings[_MOST_LISTED:]):
            yield f"- And {more:,} more, in `{rest}`."
    yield ""


def _repair_lines(result: FixResult) -> Iterator[str]:
    yield (
        f"{_verdict(result.passed)} after the repair. {literal(subject(result.before))}. "
        f"Repaired: {size(result.after)}.\n"
    )
    yield (
        "Under Artifacts, `columns.json` says why each column went, and `report.html` shows all. "
        "Any filled cells are in `filled_cells.json`, and invented rows in `invented_rows.json`.\n"
    )
    yield from markdown_table(("Check", "Before", "After", "Limit"), dict.fromkeys(changes(result)))
    if signal := result.signal:
        yield ""
        header = (f"Held-out {literal(signal.get('metric', 'score'))}", "Before", "After", "Change")
        yield from markdown_table(header, rows) if (rows := list(scores(result))) else ()
    yield "\n**The repair**\n"
    summary = [f"- **{step}**: {literal(line)}" for step, line in repair_summary(result)]
    yield from summary or ["Nothing needed to change."]
    if result.after.findings:
        yield "\n**What remains**\n"
        yield from _finding_lines(result.after, "report.html")
