"""Evens out the classes of the training table. New data is never resampled."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

from fitgate.core.decisions import Decision
from fitgate.remedies.rebalance.quotas import balanced_weights
from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step
from fitgate_expectations.checks.imbalance import advice_for_classes, class_counts
from fitgate_expectations.engines.targets import target_kind
from fitgate_expectations.findings import Finding
from fitgate_expectations.progress import announce
from fitgate_expectations.wording import counted, option

# The statistic of the decision that there was nothing to rebalance.
_CLASSES = "classes"


class Rebalance(Step):
    """Class weights, or resampling."""

    name = "rebalance"
    options = ("rebalance", "ratio", "seed")

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        settings, target = draft.settings, draft.settings.target
        if settings.rebalance is None or target is None:
            return None
        announce("Rebalancing")
        draft.remove_dropped()
        kind = target_kind(draft.profile, target, settings.target_kind)
        counts = class_counts(draft.profile, target) if kind.has_classes else {}
        if len(counts) < 2:
            fault = (
                "has only one class." if counts else f"is a {kind} target. {advice_for_classes()}"
            )
            reason = f"Did not rebalance: {target!r} {fault}"
            return cls((Decision(cls.name, "note", target, reason, _CLASSES, len(counts)),))
        if settings.rebalance != "weights":
            used = {target, *draft.features}
            return cls(tuple(draft.resample([n for n in draft.profile.names if n not in used])))
        draft.class_weights = balanced_weights(counts)
        decisions = []
        for label, weight in draft.class_weights.items():
            rows = counts[label]
            reason = f"Gave class {str(label)!r} ({counted(rows, 'row')}) weight {weight:.4g}."
            decisions.append(
                Decision(cls.name, "weight", target, reason, "weight", weight, count=rows)
            )
        return cls(tuple(decisions))

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """Weights count as handling an imbalance, and doing nothing when asked is a warning."""
        for finding in findings:
            if finding.code == "imbalanced" and draft.class_weights:
                advice = "The class weights handle that. Pass them to the model."
                finding = replace(finding, severity="info", advice=advice)
            elif finding.code == "imbalanced" and draft.settings.rebalance is None:
                advice = f"Set {option('rebalance')} to weights, over, under or smote."
                finding = replace(finding, advice=advice)
            yield finding
        for decision in draft.decisions:
            if decision.step == cls.name and decision.statistic == _CLASSES:
                target = (str(decision.column),)
                yield Finding(
                    "imbalance", "not_rebalanced", target, decision.reason, severity="warning"
                )
