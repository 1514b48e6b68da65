"""`fitgate sample`: draws several completed tables from a file, and records how."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from fitgate.cli.output import NOT_RECORDED, PASSED
from fitgate.core.decisions import Decision
from fitgate.core.settings import Settings
from fitgate.core.table import Table, feature_names
from fitgate.files import write_table
from fitgate.files.locations import Location
from fitgate.gate.opening import open_table
from fitgate.remedies.impute.bayesian import BayesianImputer, chain_note
from fitgate.repair.frame_draft import FrameDraft
from fitgate.repair.steps.read import Read
from fitgate_expectations.progress import announce
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.wording import counted, listed

if TYPE_CHECKING:
    from fitgate.audit.runs import Run


@dataclass(frozen=True)
class Sampled:
    """What to tell the user, and why the run could not be recorded, if so."""

    lines: tuple[str, ...]
    recording_error: str | None = None

    @property
    def status(self) -> int:
        """The command's exit status."""
        return NOT_RECORDED if self.recording_error else PASSED


@dataclass(frozen=True)
class _Draws:
    imputer: BayesianImputer
    tables: list[pd.DataFrame]
    decisions: list[Decision]


def write_samples(data: str, paths: Sequence[Location], settings: Settings) -> Sampled:
    """Write one completed table to each of `paths`."""
    # A config file may name a target, which here is a column like any other.
    options = {name: getattr(settings, name) for name in ("ids", "ignore", "kinds", "seed")}
    options |= settings.pick("Reading")
    table = open_table(data, own := Settings.among(options))
    if not settings.track:
        return Sampled(tuple(_lines(table, _draw_and_write(table, paths, own), paths)))

    from fitgate.audit.runs import recording

    with recording(
        "sample", f"sample {table.name}", experiment=settings.experiment, log_data=settings.log_data
    ) as run:
        run.params({**options, "imputations": len(paths)})
        draws = _draw_and_write(table, paths, own)
        if run.id:
            announce("Recording the run")
            with run.guarded():
                run.protect(table, own)
                _log(run, table, draws, paths)
    recorded = [f"Recorded as run {run.id}."] if run.id else []
    return Sampled((*_lines(table, draws, paths), *recorded), run.error)


def _draw_and_write(table: Table, paths: Sequence[Location], settings: Settings) -> _Draws:
    announce("Drawing imputations")
    read = Read.fit(draft := FrameDraft(table, settings))
    frame = draft.data.drop(columns=list(settings.ignore))
    features = feature_names(table.profile, settings)
    # A level of its own would be the same in every table, and so hide its uncertainty.
    imputer = BayesianImputer(
        len(paths),
        random_state=settings.seed,
        categories="predict",
        kinds=table.profile.settled_kinds(list(frame)),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is a note
        tables = imputer.fit(frame).sample(frame)
    notes = [chain_note(imputer.convergence_, len(paths))] if imputer.convergence_ else []
    for completed, path in zip(tables, paths, strict=True):
        announce(f"Writing {path.name}")
        write_table(completed, path, source=table.source)
    unused = [
        Decision("set_aside", "keep_column", name, f"Carried {name!r} through unused, as {role}.")
        for kind, role in ((Kind.IDENTIFIER, "an identifier"), (Kind.TEXT, "free text"))
        for name in table.profile.of_kind(features, {kind})
    ]
    return _Draws(
        imputer, tables, [*read.decisions, *unused, *map(_as_drawn, imputer.decisions_), *notes]
    )


def _as_drawn(decision: Decision) -> Decision:
    """The imputer's decisions describe its best values, which these tables do not hold."""
    if decision.action != "fill":
        return decision
    gaps = counted(decision.count or 0, "gap")
    return replace(decision, reason=f"Drew {gaps} in {decision.column!r} ({decision.value:.1%}).")


def _lines(table: Table, draws: _Draws, paths: Sequence[Location]) -> Iterator[str]:
    yield from table.notes
    yield from (decision.reason for decision in draws.decisions if decision.action != "fill")
    fills = [decision for decision in draws.decisions if decision.action == "fill"]
    if fills:
        gaps = counted(sum(fill.count or 0 for fill in fills), "gap")
        yield f"Filled {gaps} in each table, in {listed([fill.column for fill in fills])}."
    else:
        yield "There was no gap to fill, so the tables are all the same."
    yield f"Wrote {paths[0]}{f' to {paths[-1]}' if paths[1:] else ''}."
    yield "Fit the same model to each table, and combine the fits with `fitgate.pool`."


def _log(run: "Run", table: Table, draws: _Draws, paths: Sequence[Location]) -> None:
    from fitgate.audit.manifest import lineage, table_entry
    from fitgate.audit.record import log_environment
    from fitgate.audit.summaries import log_decisions

    log_decisions(run, draws.decisions)
    log_environment(run)
    if chains := draws.imputer.convergence_:
        figures = ("steps", "autocorrelation", "memory", "converged")
        run.metrics({f"chain_{figure}": getattr(chains, figure) for figure in figures})
    assert table.source is not None
    kinds = {
        column.name: column.kind.value for column in table.profile.columns(table.profile.names)
    }
    roles = ["input", *["output"] * len(paths)]
    files = zip([table.source.path, *paths], [table.given, *draws.tables], roles, strict=True)
    for path, frame, role in files:
        entry, held = table_entry(frame, len(frame)), {name: kinds[name] for name in frame}
        run.dataset(lineage(path.name, entry, held, str(path.absolute()), role))
