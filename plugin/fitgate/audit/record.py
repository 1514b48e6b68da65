"""Records a check as one run, and a repair as a run with a child per step and per check."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeVar

from fitgate.audit.cells import log_cells
from fitgate.audit.environment import environment
from fitgate.audit.manifest import SUITE, log_manifest
from fitgate.audit.references import log_summary
from fitgate.audit.runs import Run, recording
from fitgate.audit.summaries import log_decisions, log_repair, log_report
from fitgate.core.results import Report
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.repair.result import FixResult
from fitgate_expectations.progress import announce
from fitgate_expectations.table.frames import is_spark_frame

Result = TypeVar("Result", Report, FixResult)


def record(
    command: Literal["check", "fix", "apply"],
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
                stored_suite = None if suite is None else suite.to_json_dict()
                # A level that is rare in this table gives nothing away if the reference lists it.
                listed = table.reference and table.reference.summary
                run.protect(table, settings, typed=[stored_suite, listed])
                result = _log_result(run, run.stamped(result), settings)
                log_manifest(run, command, table, settings, result, stored_suite)
                log_summary(run, result, table.reference)
                log_environment(run)
                run.page(result)
    return run.stamped(result)


def record_report(
    report: Report, suite: Any, tags: Mapping[str, str], experiment: str | None
) -> Report:
    """Record a suite's verdict on a table that is not at hand. `verify` cannot replay the run."""
    with recording("check", f"check {report.source}", experiment=experiment) as run, run.guarded():
        report = run.stamped(report)
        run.params({"suite": suite.name, "fail_on": report.fail_on})
        run.tags(tags)
        log_report(run, report)
        log_environment(run)
        run.stored(SUITE, suite.to_json_dict())
        run.page(report)
    return run.stamped(report)


def log_environment(run: Run) -> None:
    """The versions and the platform, as params: tags would push the verdict down the page."""
    run.params({f"env.{name}": value for name, value in environment().items()})


def _params(command: str, settings: Settings, suite: Any) -> dict[str, Any]:
    """The options that had a say. A user's suite brings its own limits."""
    given = settings.pick("Columns", "Reading")
    params = {name: value for name, value in given.items() if value not in (None, (), {})}
    if suite is not None:
        return {**params, "suite": suite.name, **settings.pick("fail_on", "accept")}
    if command == "apply":
        return params | settings.pick("fail_on", "accept")
    params |= settings.pick("Limits")
    return params | settings.pick("Repair") if command == "fix" else params


def _log_result(run: Run, result: Any, settings: Settings) -> Any:
    if isinstance(result, Report):
        log_report(run, result)
        return result
    from fitgate.audit.model import log_recipe  # a check never loads scikit-learn

    shared = run.shareable(result)  # one search of the table then serves every child
    log_recipe(run, shared.recipe)
    before = _log_check(run, "check before", result.before, settings)
    for step in shared.recipe.steps:
        if step.options or step.decisions:
            with run.child(step.name.replace("_", " ")) as child:
                child.params(settings.pick(*step.options))
                log_decisions(child, step.decisions)
    after = _log_check(run, "check after", result.after, settings)
    log_repair(run, shared)
    if not is_spark_frame(result.data):
        log_cells(run, shared)
    return replace(result, before=before, after=after)


def _log_check(run: Run, name: str, report: Report, settings: Settings) -> Report:
    with run.child(name) as child:
        child.params(settings.pick("Limits"))
        log_report(child, child.stamped(report))
    return child.stamped(report)
