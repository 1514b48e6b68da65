"""Selects once more, since fills and resampling can make columns collinear.

Those add no evidence, so nothing is dropped, and nothing fails, that too few rows observed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf
from typing import Self

import numpy as np

from fitgate.core.decisions import Decision, surviving
from fitgate.repair.draft import Draft
from fitgate.repair.signal.proof import record_cost
from fitgate.repair.steps.residual_columns import ResidualColumns
from fitgate.repair.steps.select import COLLINEARITY, Select, select_features
from fitgate_expectations.checks.correlation import judge_correlation
from fitgate_expectations.checks.vif import judge_vif
from fitgate_expectations.findings import Finding, Verdict
from fitgate_expectations.table.columns import ORDERED

_CHANGES = ("fill", "add_column", "add_rows", "drop_rows")


class Reselect(ResidualColumns):
    """Selection again, on the repaired table. What that costs a model is given back too."""

    name = "reselect"
    options = Select.options

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        if not selects_again(draft):
            return None
        draft.remove_dropped()
        if not (drops := late_drops(draft)):
            return None
        if (trial := draft.trial) is None:
            return cls(drops)
        table = draft.profile.in_memory(draft.features)
        step = cls.making_up_for(drops, draft, table, trial.after)
        decisions = (*drops, *step.decisions)
        if step.residuals:  # they were fitted on a sample, and the whole table has the last word
            draft.features = surviving([*draft.features, *step.made], drops)
            decisions += late_drops(draft)
            record_cost(
                draft, trial, {n: trial.after[n] for n in surviving(trial.after, decisions)}
            )
        return replace(step, decisions=decisions)

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """Collinearity that the observed values do not show is no more than a warning."""
        for finding in findings:
            fails = finding.check in COLLINEARITY and finding.severity == "critical"
            if (
                fails
                and (finding.value or inf) < inf
                and (why := _mitigation(draft, finding.check))
            ):
                finding = replace(finding, severity="warning", advice=why)
            yield finding


def late_drops(draft: Draft) -> tuple[Decision, ...]:
    """The columns that must go because of what the repair has done since it first selected."""
    features = draft.trial.after if draft.trial else {}
    vif_threshold = inf if _observed_verdict(draft, "vif").is_thin else draft.settings.vif_threshold
    cause = "The repair caused this: on the observed values, it passed."
    return tuple(
        replace(decision, step=Reselect.name, reason=f"{decision.reason} {cause}")
        for decision in select_features(draft, features, vif_threshold, _thin_pairs(draft))
        if decision.action == "drop_column"
    )


def selects_again(draft: Draft) -> bool:
    """Whether the options allow a second selection, and the table has changed since the first."""
    return bool(draft.settings.select and draft.settings.reselect and _was_changed(draft))


def _was_changed(draft: Draft) -> bool:
    return any(d.action in _CHANGES for d in draft.decisions if d.step != "set_aside")


def _observed_features(draft: Draft) -> list[str]:
    return [name for name in draft.features if name in draft.inputs]


def _observed_verdict(draft: Draft, check: str) -> Verdict:
    settings, names = draft.settings, _observed_features(draft)
    if check == "vif":
        return judge_vif(draft.observed, names, settings.vif_threshold)
    return judge_correlation(draft.observed, names, settings.correlation_threshold, settings.method)


def _thin_pairs(draft: Draft) -> list[tuple[str, str]]:
    observed = draft.observed
    ordered = observed.of_kind(_observed_features(draft), ORDERED)
    thin = observed.correlations(ordered, draft.settings.method).thin(observed.row_count)
    return [(ordered[i], ordered[j]) for i, j in np.argwhere(np.triu(thin, 1)).tolist()]


def _mitigation(draft: Draft, check: str) -> str | None:
    if not _was_changed(draft) or (verdict := _observed_verdict(draft, check)).findings:
        return None
    if verdict.is_thin:
        return "Too few rows were observed to drop a column on this."
    return None if draft.settings.reselect else "The repair caused this."
