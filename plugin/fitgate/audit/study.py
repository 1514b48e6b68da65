"""Records a comparison as a run with a child per trial."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from fitgate.audit.manifest import lineage, table_entry
from fitgate.audit.record import log_environment
from fitgate.audit.runs import Run, recording
from fitgate.audit.text import literal, markdown_table
from fitgate.compare.comparison import TRIAL_KEYS, Comparison
from fitgate.core.settings import Settings
from fitgate.core.study_options import Study
from fitgate.core.table import Table
from fitgate.report.comparison_tables import main_table, subject
from fitgate_expectations.progress import announce


def record_study(
    study: Study,
    table: Table,
    settings: Settings,
    options: Mapping[str, Any],
    work: Callable[[], Comparison],
) -> Comparison:
    """The result of `work`, with its `run_id`, or else its `recording_error`."""
    name = f"compare {study} {table.name}"
    with recording(
        "compare", name, experiment=settings.experiment, log_data=settings.log_data
    ) as run:
        left_out = settings.pick("Record")
        given = {key: value for key, value in options.items() if value not in (None, (), {})}
        run.params({"study": study} | {key: given[key] for key in given if key not in left_out})
        comparison = work()
        if run.id:
            announce("Recording the trials")
            with run.guarded():
                run.protect(table, settings, typed=options)
                _log_trials(run, comparison)
                _log_comparison(run, run.stamped(comparison))
                _log_input(run, table)
    return run.stamped(comparison)


def _log_trials(run: Run, comparison: Comparison) -> None:
    trials = comparison.results
    if (noisy := comparison.details.get("noise")) is not None:
        trials = trials.assign(noise=0.0).merge(noisy, how="outer")
    keys = [key for key in TRIAL_KEYS if key in trials]
    samples = comparison.scores.groupby(keys)
    for trial in trials.to_dict("records"):
        params = {key: trial.pop(key) for key in keys}
        with run.child(_trial_name(**params), "trial") as child:
            child.params(params)
            if "kept" in trial:
                child.json("kept.json", trial.pop("kept"))
            child.metrics({name: value for name, value in trial.items() if value == value})
            child.table("scores.json", samples.get_group((*params.values(),)).to_dict("records"))


def _trial_name(method: str, mechanism: str = "", rate: float = 0, noise: float = 0) -> str:
    condition = f" {mechanism} {rate * 100:g}%" if mechanism else ""
    return f"{method}{condition}{f', noise {noise * 100:g}%' if noise else ''}"


def _log_comparison(run: Run, comparison: Comparison) -> None:
    advice = comparison.recommendation
    run.tags({"fitgate.recommended": advice.method, "fitgate.option": advice.option})
    for name, table in {"results": comparison.results, **comparison.details}.items():
        run.table(f"{name}.json", table.to_dict("records"))
    run.json("comparison.json", comparison.to_dict())
    run.page(comparison)
    run.describe(_lines(comparison))
    log_environment(run)


def _lines(comparison: Comparison) -> Iterator[str]:
    advice = comparison.recommendation
    yield f"{literal(advice.text)} The option is {literal(advice.option)}.\n"
    yield f"{literal(subject(comparison))}. {literal(comparison.design)}\n"
    yield from markdown_table(*main_table(comparison))
    yield ""
    yield from (f"- {literal(line)}" for line in (*comparison.remarks, *comparison.notes))


def _log_input(run: Run, table: Table) -> None:
    profile = table.profile
    kinds = {column.name: column.kind.value for column in profile.columns(profile.names)}
    entry = table_entry(table.given, profile.row_count)
    run.dataset(lineage(table.name, entry, kinds, table.path, "input"))
