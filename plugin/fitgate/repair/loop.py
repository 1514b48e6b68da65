"""Checks a table, takes it through the steps of a repair, and checks it again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from fitgate.core.decisions import Decision, surviving
from fitgate.core.results import Report
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.gate.plan import plan
from fitgate.gate.run import build_report, run_checks, run_gate, with_accepted
from fitgate.gate.verdicts import Verdicts
from fitgate.repair.draft import Draft
from fitgate.repair.frame_draft import FrameDraft
from fitgate.repair.recipe import Recipe
from fitgate.repair.result import FixResult
from fitgate.repair.steps.base import Step
from fitgate.repair.steps.catalog import STEPS
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.findings import Finding


def repair_table(table: Table, settings: Settings) -> FixResult:
    """The repaired table, with the reports from before and after."""
    draft = open_draft(table, settings)
    before = run_gate(table, settings)
    draft.findings_before = before.findings
    recipe = run_steps(draft)
    return FixResult(
        draft.data,
        before,
        _check_again(draft, before),
        recipe,
        draft.row_origin,
        {name: rows for name, rows in draft.filled.items() if name in recipe.outputs},
        draft.class_weights,
        pd.concat(draft.changes, ignore_index=True) if draft.changes else None,
    )


def open_draft(table: Table, settings: Settings) -> Draft:
    """A draft of the table, on the engine that holds it."""
    if isinstance(table.profile, FrameProfile):
        return FrameDraft(table, settings)
    from fitgate.repair.spark.draft import SparkDraft

    return SparkDraft(table, settings)


def run_steps(draft: Draft, steps: Sequence[type[Step]] = STEPS) -> Recipe:
    """Fit each step in turn, changing `draft` on the way."""
    fitted: list[Step] = []
    for kind in steps:
        if (step := kind.fit(draft)) is None:
            continue
        fitted = [*(_with_heirs(earlier, step.decisions) for earlier in fitted), step]
        draft.decisions += step.decisions
        draft.steps.append(step)
        added = [d.column for d in step.decisions if d.action == "add_column" and d.column]
        draft.features = surviving(dict.fromkeys([*draft.features, *added]), step.decisions)
    draft.remove_dropped()
    outputs, used = draft.profile.names, draft.needed.union(draft.features)
    needed = draft.observed.columns([name for name in draft.inputs if name in used])
    kept = tuple(step.restricted_to(used.union(outputs)) for step in fitted)
    return Recipe(draft.settings, draft.inputs, needed, outputs, kept)


def _with_heirs(step: Step, later: Sequence[Decision]) -> Step:
    """A later step may drop a column that stood for others; its heir takes them on."""
    heirs = {d.column: d.represented_by for d in later if d.action == "drop_column"}

    def inherited(decision: Decision) -> Decision:
        if (gone := decision.represented_by) not in heirs:
            return decision
        heir = f"{heirs[gone]!r} stands for it" if heirs[gone] else "nothing stands for it"
        reason = f"{decision.reason} Later {gone!r} went too, so {heir}."
        return replace(decision, represented_by=heirs[gone], reason=reason)

    return replace(step, decisions=tuple(map(inherited, step.decisions)))


def _check_again(draft: Draft, before: Report) -> Report:
    given, present = draft.settings, set(draft.profile.names)
    has_classes = before.target_kind in ("binary", "multiclass")
    settings = given.replace(
        ignore=(),
        kinds={name: kind for name, kind in given.kinds.items() if name in present},
        target_kind="class" if has_classes else before.target_kind,
    )
    verdicts = Verdicts(measurements=list(draft.measurements))
    run_checks(plan(settings), draft.profile, verdicts, real_rows=draft.real_rows)
    findings: Iterable[Finding] = verdicts.findings
    for step in STEPS:
        findings = step.review(findings, draft)
    verdicts.findings = list(findings)
    report = build_report(verdicts, draft.profile, settings, f"{before.source}, repaired")
    return with_accepted(report, settings)
