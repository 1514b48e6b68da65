"""Drops collinear columns, judged on the observed values: filling first would hide correlation."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from fitgate.core.decisions import Decision
from fitgate.remedies.select.autospearman import autospearman
from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step
from fitgate_expectations.findings import Finding
from fitgate_expectations.progress import announce
from fitgate_expectations.wording import option

#: The checks that selection answers.
COLLINEARITY = ("correlation", "vif")


class Select(Step):
    """AutoSpearman."""

    name = "select"
    options = ("select", "method", "variant", "correlation_threshold", "vif_threshold", "keep")

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        if not draft.settings.select:
            return None
        return cls(select_features(draft, draft.settings.vif_threshold))

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """Running `fix` is no longer the next step, so say what stood in its way."""
        for finding in findings:
            stands = finding.check in COLLINEARITY and finding.severity == "critical"
            if stands and finding.value is not None:
                finding = replace(finding, advice=_obstacle(finding, draft))
            yield finding


def select_features(
    draft: Draft, vif_threshold: float, unjudged_pairs: Sequence[tuple[str, str]] = ()
) -> tuple[Decision, ...]:
    """AutoSpearman's decisions on the draft's features, as they now stand."""
    announce("Selecting columns")
    settings = draft.settings
    selection = autospearman(
        draft.profile,
        draft.features,
        correlation_threshold=settings.correlation_threshold,
        vif_threshold=vif_threshold,
        method=settings.method,
        variant=settings.variant,
        keep=[name for name in settings.keep if name in draft.features],
        unjudged_pairs=unjudged_pairs,
    )
    return tuple(selection.decisions)


def _obstacle(finding: Finding, draft: Draft) -> str:
    settings = draft.settings
    if not settings.select:
        return "Selection was turned off."
    if set(finding.columns) & set(settings.keep):
        return f"{option('keep')} stands in the way."
    if not settings.reselect:
        return f"{option('reselect', False)} stands in the way."
    return "A suspected leak evicts no feature: settle the leak first."
