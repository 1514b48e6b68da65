"""Records a check as one run, and a repair as a run with a child per step and per check."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeVar

from fitgate.audit.cells import log_cells
from fitgate.audit.environment import environment
from fitgate.audit.manifest import INPUT_DIGEST, MANIFEST, SUITE, lineage, output_entry, table_entry
from fitgate.audit.model import log_recipe
from fitgate.audit.runs import Run, recording
from fitgate.audit.summaries import log_decisions, log_repair, log_report
from fitgate.core.results import Report
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.repair.result import FixResult
from fitgate.repair.storage import versioned
from fitgate_expectations.progress import announce
from fitgate_expectations.table.frames import is_spark_frame

Result = TypeVar("Result", Report, FixResult)


def record(
    command: Literal["check", "fix"],
    table: Table,
    settings: Settings,
    work: Callable[[], Result],
    suite: Any = None,
) -> Result:
    """The result of `work`, with its `run_id`, or else its `recording_error`.

    `suite` is the GX suite that a check runs in place of the default gate.
    """
    has_donors = settings.impute == "knn" or (settings.impute == "bayesian" and settings.neighbors)
    with recording(
        command,
        f"{command} {table.name}",
        experiment=settings.experiment,
        log_data=settings.log_data,
        needs_rows=command == "fix" and bool(has_donors),
    ) as run:
        run.params(_params(command, settings, suite))
        run.tags(table.tags)
        result = work()
        if run.id:
            announce("Recording the run")
            with run.guarded():
                result = _log_result(run, replace(result, run_id=run.id), settings)
                _log_manifest(run, command, table, settings, result, suite)
                run.text("report.html", result.to_html())
    return replace(result, run_id=run.id, recording_error=run.error)


def record_report(
    report: Report, suite: Any, tags: Mapping[str, str], experiment: str | None
) -> Report:
    """Record a suite's verdict on a table that is not at hand. `verify` cannot replay the run."""
    with recording("check", f"check {report.source}", experiment=experiment) as run, run.guarded():
        report = replace(report, run_id=run.id)
        run.params({"suite": suite.name, "fail_on": report.fail_on})
        run.tags(tags)
        log_report(run, report)
        log_environment(run)
        run.json(SUITE, suite.to_json_dict())
        run.text("report.html", report.to_html())
    return replace(report, run_id=run.id, recording_error=run.error)


def log_environment(run: Run) -> None:
    """The library versions and the platform, as tags."""
    run.tags({f"fitgate.env.{name}": value for name, value in environment().items()})


def _params(command: str, settings: Settings, suite: Any) -> dict[str, Any]:
    """The options that had a say. A user's suite brings its own limits."""
    given = settings.pick("Columns", "Reading")
    params = {name: value for name, value in given.items() if value not in (None, (), {})}
    if suite is not None:
        return {**params, "suite": suite.name, "fail_on": settings.fail_on}
    params |= settings.pick("Limits")
    return params | settings.pick("Repair") if command == "fix" else params


def _log_result(run: Run, result: Any, settings: Settings) -> Any:
    if isinstance(result, Report):
        log_report(run, result)
        return result
    before = _log_check(run, "check before", result.before, settings)
    for step in result.recipe.steps:
        if step.options or step.decisions:
            with run.child(step.name.replace("_", " ")) as child:
                child.params(settings.pick(*step.options))
                log_decisions(child, step.decisions)
    after = _log_check(run, "check after", result.after, settings)
    result = replace(result, before=before, after=after)
    log_repair(run, result)
    log_recipe(run, result.recipe)
    if not is_spark_frame(result.data):
        log_cells(run, result)
    return result


def _log_check(run: Run, name: str, report: Report, settings: Settings) -> Report:
    with run.child(name) as child:
        report = replace(report, run_id=child.id)
        child.params(settings.pick("Limits"))
        log_report(child, report)
    return report


def _log_manifest(
    run: Run, command: str, table: Table, settings: Settings, result: Result, suite: Any
) -> None:
    first = result.before if isinstance(result, FixResult) else result
    given, output = table_entry(table.given, first.rows), output_entry(result)
    run.dataset(lineage(table.name, given, first.kinds, table.path, "input"))
    if table.path:  # MLflow's datasets keep only the first source of a name and digest
        run.tags({"fitgate.input_path": table.path})
    if isinstance(result, FixResult):
        run.dataset(lineage(result.after.source, output, result.after.kinds, None, "output"))
    if suite is not None:
        run.json(SUITE, suite.to_json_dict())
    run.tags({INPUT_DIGEST: given["digest"], "fitgate.output_digest": output["digest"]})
    log_environment(run)
    run.json(
        MANIFEST,
        {
            **versioned(),
            "command": command,
            "settings": vars(settings),
            "own_suite": suite is not None,
            "environment": environment(),
            "input": given,
            "output": output,
        },
    )
