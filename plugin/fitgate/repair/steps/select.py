"""Drops collinear columns, judged on the observed values: filling first would hide correlation."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean, median
from typing import Self

from fitgate.core.decisions import Decision, surviving
from fitgate.remedies.select.autospearman import Selection, autospearman
from fitgate.repair.draft import Draft
from fitgate.repair.signal.proof import follows_target, open_trial
from fitgate.repair.signal.search import CLOSE_ENOUGH, LEAST_LOSS
from fitgate.repair.signal.trial import MODELS, Inputs
from fitgate.repair.steps.base import Step
from fitgate_expectations.checks.signal import SIGNAL
from fitgate_expectations.findings import Finding
from fitgate_expectations.progress import announce
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.wording import option

#: The checks that selection answers.
COLLINEARITY = ("correlation", "vif")
# A column that stands out has this many times the gain of the median one, which may be noise.
_NOTABLE_GAIN = 1.5
_MOST_RESELECTED = 200


class Select(Step):
    """AutoSpearman, unless keeping the better of correlated columns spares a model a loss."""

    name = "select"
    options = ("select", "method", "variant", "correlation_threshold", "vif_threshold", "keep")

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        draft.trial = trial = open_trial(draft)
        if not draft.settings.select:
            return None
        features = (
            {n: trial.before[n] for n in draft.features if n in trial.before} if trial else {}
        )
        return cls(select_features(draft, features, draft.settings.vif_threshold))

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """Running `fix` is no longer the next step, so say what stood in its way."""
        for finding in findings:
            stands = finding.check in COLLINEARITY and finding.severity == "critical"
            if stands and finding.value is not None:
                finding = replace(finding, advice=_obstacle(finding, draft))
            yield finding


def select_features(
    draft: Draft,
    features: Inputs,
    vif_threshold: float,
    unjudged_pairs: Sequence[tuple[str, str]] = (),
) -> tuple[Decision, ...]:
    """The decisions that make the draft's features pass. `features` are those in its trial."""
    announce("Selecting columns")
    settings = draft.settings
    select = partial(
        autospearman,
        draft.profile,
        correlation_threshold=settings.correlation_threshold,
        vif_threshold=vif_threshold,
        method=settings.method,
        variant=settings.variant,
        keep=[name for name in settings.keep if name in draft.features],
        unjudged_pairs=unjudged_pairs,
    )
    given = set(draft.inputs)
    own = [name for name in draft.features if name in given]
    decisions = _keeping_signal(draft, own, features, select)
    if len(own) == len(draft.features):
        return decisions
    # A column that the repair added never evicts one of the table's own.
    left = surviving(draft.features, decisions)
    added = select(left, keep=given.intersection(left)).decisions
    return (*decisions, *(one for one in added if one.action == "drop_column"))


def _keeping_signal(
    draft: Draft, names: Sequence[str], features: Inputs, select: Callable[..., Selection]
) -> tuple[Decision, ...]:
    """AutoSpearman's decisions, or better ones where they would cost a model."""
    trial = draft.trial
    if trial and trial.merits:
        return select(names, merits=defaultdict(float, trial.merits)).decisions
    published = select(names)
    if not (trial and follows_target(draft)):
        return published.decisions
    blind = _without(features, published.decisions)
    if len(blind) == len(features) or not trial.falls_short(blind, features, LEAST_LOSS):
        return published.decisions
    # Only a column that stands out is given another chance, so that little else changes.
    gains = defaultdict(float, trial.gains(features))
    notable = min(fmean(gains.values()), _NOTABLE_GAIN * median(gains.values()))
    entrants = [name for name in names if name in published.kept or gains[name] >= notable]
    if len(entrants) == len(published.kept) or _is_dear_to_select(draft, entrants):
        return published.decisions
    loss = max(trial.loss(model, blind, features) for model in MODELS)
    informed, target = select(entrants, merits=gains), str(draft.settings.target)
    decisions = tuple(_departure(published, informed, target, loss, trial.metric))
    # Residuals restore a linear model whichever column is kept, so the trees count for more.
    linear, trees = (trial.loss(model, blind, _without(features, decisions)) for model in MODELS)
    if trees + linear / 2 <= CLOSE_ENOUGH:
        return published.decisions
    trial.merits = gains
    return decisions


def _is_dear_to_select(draft: Draft, names: Sequence[str]) -> bool:
    """With gaps, each new set of columns needs a run of EM. Residuals alone must then do."""
    ordered = draft.profile.of_kind(names, ORDERED)
    return len(ordered) > _MOST_RESELECTED and any(draft.profile.gap_counts(ordered).values())


def _without(features: Inputs, decisions: Sequence[Decision]) -> Inputs:
    return {name: features[name] for name in surviving(features, decisions)}


def _departure(
    published: Selection, informed: Selection, target: str, loss: float, metric: str
) -> Iterator[Decision]:
    """The decisions of the informed selection, which say where it differs and why."""
    heirs = {decision.column: decision.represented_by for decision in informed.decisions}
    for decision in published.decisions:
        if decision.action == "drop_column" and decision.column not in {*heirs, *informed.kept}:
            heir = decision.represented_by
            yield replace(
                decision, represented_by=heir if heir in informed.kept else heirs.get(heir)
            )
    for decision in informed.decisions:
        if decision.action == "drop_column" and decision.column in published.kept:
            reason = (
                f"{decision.reason} AutoSpearman would keep it, but it says less of {target!r}."
            )
            decision = replace(decision, reason=reason)
        yield decision
    for name in sorted(set(informed.kept).difference(published.kept)):
        reason = (
            f"AutoSpearman would drop {name!r}, but its choice of columns cost a model {loss:.3f} "
            f"of held-out {metric}. Those that say more of {target!r} were kept."
        )
        yield Decision(Select.name, "keep_column", name, reason, SIGNAL.name, loss, LEAST_LOSS)


def _obstacle(finding: Finding, draft: Draft) -> str:
    settings = draft.settings
    if not settings.select:
        return "Selection was turned off."
    if set(finding.columns) & set(settings.keep):
        return f"{option('keep')} stands in the way."
    if not settings.reselect:
        return f"{option('reselect', False)} stands in the way."
    return "A suspected leak evicts no feature: settle the leak first."
