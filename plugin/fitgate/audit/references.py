"""A run as a reference: the summary that it stores, and the figures of a comparison with one."""

import json
from collections.abc import Mapping
from typing import Any

from fitgate.audit.load import RecordedRun, load
from fitgate.audit.runs import Run
from fitgate.core.results import Report
from fitgate.repair.result import FixResult
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Finding
from fitgate_expectations.wording import command

SUMMARY, GATE_FINDINGS, REFERENCE = "summary.json", "gate_findings.json", "reference.json"
NO_SUMMARY = "It was recorded by fitgate 0.1.0, which kept no summary of the table"
_HAS_SUMMARY = "fitgate.has_summary"
_MOST_CHARTED_COLUMNS = 200


def log_summary(run: Run, result: Report | FixResult, reference: Reference | None) -> None:
    """Store what a later table is compared with, and what this one was compared with."""
    report = result if isinstance(result, Report) else result.before
    if result.summary:
        _store(run, SUMMARY, result.summary.to_dict())
        run.tags({_HAS_SUMMARY: "true"})
    if report.gate_findings is not None:
        run.json(GATE_FINDINGS, report.gate_findings)
    if reference:
        stored = {"name": reference.name, "is_for_scoring": reference.is_for_scoring}
        _store(run, REFERENCE, {**stored, "summary": reference.summary.to_dict()})
        run.tags({"fitgate.reference": reference.name})
        run.metrics(_drift_metrics(report))


def load_reference(run_id: str) -> Reference:
    """The summary and the findings of a run."""
    run = RecordedRun(run_id)
    if run.tags.get("fitgate.version", "").startswith("0.1."):
        raise FitgateError(
            f"Run {run.id} cannot be a reference. {NO_SUMMARY}. Run {command('check')} on that "
            "table and use the new run, or pass the table itself."
        )
    if _HAS_SUMMARY not in run.tags and "fitgate.has_repair" in run.tags:
        from fitgate.repair.steps.watch import watched_summary

        if summary := watched_summary(load(run.id).steps):
            return Reference(f"run {run.id}", summary)
    run.require(_HAS_SUMMARY, "holds no summary", f"{command('check')} or {command('fix')}")
    with run.reading(GATE_FINDINGS):
        has_findings = GATE_FINDINGS in run.names()
        found = tuple(map(Finding.from_dict, run.json(GATE_FINDINGS))) if has_findings else None
    return Reference(f"run {run.id}", Summary.from_dict(run.json(SUMMARY)), findings=found)


def stored_reference(run: RecordedRun) -> Reference | None:
    """What a run's table was compared with, without any rows that it had."""
    if "fitgate.reference" not in run.tags:
        return None
    with run.reading(REFERENCE):
        stored = run.json(REFERENCE)
        return Reference(**stored | {"summary": Summary.from_dict(stored["summary"])})


def _store(run: Run, name: str, values: Mapping[str, Any]) -> None:
    run.path(name).write_text(json.dumps(values, separators=(",", ":"), allow_nan=False), "utf-8")


def _drift_metrics(report: Report) -> dict[str, float | None]:
    """Figures that every batch has under the same names, so that runs can be charted together."""
    breaks = (f for f in report.findings if f.check == "drift" and f.severity == "critical")
    metrics: dict[str, float | None] = {"drift.breaks": sum(len(f.columns) for f in breaks)}
    for measured in report.measurements:
        for prefix, key in (("distance", "distances"), ("gaps", "gap_shares")):
            figures = measured.details.get(key, {}) if measured.check == "drift" else {}
            for name in list(figures)[:_MOST_CHARTED_COLUMNS]:
                metrics[f"drift.{prefix}.{name}"] = figures[name]
    return metrics
