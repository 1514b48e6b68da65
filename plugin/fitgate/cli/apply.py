"""`fitgate apply`."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fitgate.cli.flags import Data, Run, with_flags
from fitgate.cli.output import REPORTS, complain, conclude, progress
from fitgate.cli.paths import require_distinct_files, writable
from fitgate.core.settings import CommandSettings, Settings
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import command, counted

if TYPE_CHECKING:
    from fitgate.core.results import Report
    from fitgate.files import Source
    from fitgate.repair.recipe import Recipe

_JUDGING = ("fail_on", "accept", "Record")


@with_flags({Settings: ("Reading", *_JUDGING), CommandSettings: ("output", *REPORTS)})
def apply(run: Run, data: Data, options: dict[str, Any]) -> int:
    """Judge new data against a recorded repair's table, and give it the same columns and fills."""
    given, files = Settings.among(options), CommandSettings.among(options)
    reading = {name: value for name, value in given.pick("Reading").items() if name in options}
    settings = Settings(**given.pick(*_JUDGING), **reading)
    output = writable(data, files.output)
    require_distinct_files(data, files)
    with progress(), warnings.catch_warnings(record=True, action="always") as caught:
        from fitgate.audit.load import load
        from fitgate.gate.comparing import open_compared, read_like
        from fitgate.gate.run import run_gate
        from fitgate.recording import recorded
        from fitgate.repair.steps.read import NewDataWarning
        from fitgate.repair.steps.watch import watched_summary
        from fitgate.report.console import harmless, report_view
        from fitgate.report.junit import write_junit
        from fitgate_expectations.engines.reference import Reference

        recipe, outcome = load(run), list[str]()
        summary = watched_summary(recipe.steps)
        try:
            source, refusal = recipe.read(data, **reading), None
        except FitgateError as error:
            if summary is None:
                raise
            # A column of another kind is a break, which is judged and recorded like any other.
            source, refusal = read_like(data, settings, summary), error

        def delivered(report: Report) -> Report:
            outcome.append(_write(recipe, source, refusal, output, report))
            return report

        if summary:
            table, settings = open_compared(source, settings, Reference(f"run {run}", summary))
            report = recorded(
                "apply", table, settings, lambda: delivered(run_gate(table, settings))
            )
        else:
            report = delivered(_unjudged(source, settings))
    if files.junit:
        write_junit(report, files.junit)
    surprises = (str(one.message) for one in caught if issubclass(one.category, NewDataWarning))
    said = map(harmless, dict.fromkeys((*surprises, *outcome)))
    return conclude(report, files, report_view(report), *said)


def _write(
    recipe: Recipe, source: Source, refusal: FitgateError | None, output: Any, report: Report
) -> str:
    """Write the repaired rows, unless a break rules that out, and say which it was."""
    from fitgate.files import write_table
    from fitgate_expectations.checks.drift import FEWEST_ROWS

    if len(source.frame) >= FEWEST_ROWS:  # the report then has all that this step would say
        recipe = replace(recipe, steps=tuple(one for one in recipe.steps if one.name != "watch"))
    try:
        if refusal:
            raise refusal
        repaired = recipe.transform(source.frame)
    except FitgateError as error:
        if not any(finding.severity == "critical" for finding in report.findings):
            raise
        complain(str(error))
        return f"Did not write {output}."
    write_table(repaired, output, source=source)
    return (
        f"Wrote {output}: {counted(len(repaired), 'row')}, {counted(repaired.shape[1], 'column')}."
    )


def _unjudged(source: Source, settings: Settings) -> Report:
    from fitgate.audit.references import NO_SUMMARY
    from fitgate.gate.run import with_accepted
    from fitgate.gate.verdicts import Verdicts
    from fitgate_expectations.findings import NotAssessed, Verdict

    reason = (
        f"The batch was not compared with the repair's training table. {NO_SUMMARY}. "
        f"Run {command('fix')} again to have batches judged."
    )
    verdicts, skipped = Verdicts(), NotAssessed("drift", (), reason, "thin_evidence")
    verdicts.add("drift", Verdict(None, not_assessed=(skipped,)), 1, "warning")
    report = verdicts.report(source.path.name, settings.fail_on)
    kinds = dict.fromkeys(map(str, source.frame.columns), "unjudged column")
    report = replace(report, rows=len(source.frame), kinds=kinds, notes=source.notes)
    return with_accepted(report, settings)
