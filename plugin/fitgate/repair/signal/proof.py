"""Joins a repair to its trial: opens it, and records what the repair has cost."""

from collections.abc import Iterable

from fitgate.core.decisions import Decision
from fitgate.core.results import Measurement
from fitgate.repair.draft import Draft
from fitgate.repair.signal.trial import MODELS, Inputs, Trial
from fitgate_expectations.checks.signal import SIGNAL
from fitgate_expectations.engines.targets import target_kind


def open_trial(draft: Draft) -> Trial | None:
    """The trial of the features as they stand, and of those set aside for their gaps alone."""
    settings, profile = draft.settings, draft.profile
    if settings.target is None:
        return None
    names = [*draft.features, *costly_drops(draft.decisions)]
    has_classes = target_kind(profile, settings.target, settings.target_kind).has_classes
    table = profile.in_memory([*names, settings.target])
    return Trial.of(table, names, settings.target, has_classes, settings.seed)


def costly_drops(decisions: Iterable[Decision]) -> list[str]:
    """The columns that went although they may say something: collinear, or with many gaps."""
    drops = (decision for decision in decisions if decision.action == "drop_column")
    return [str(drop.column) for drop in drops if drop.rival or drop.statistic == "missing_share"]


def follows_target(draft: Draft) -> bool:
    """Whether the target may have a say. The user who names a method gets that method."""
    return draft.settings.select is True and draft.settings.variant == "default"


def method_was_chosen(draft: Draft) -> bool:
    """Whether the user named a selection that is blind to the target."""
    return bool(draft.settings.select) and not follows_target(draft)


def record_cost(draft: Draft, trial: Trial, after: Inputs) -> None:
    """Measure what the repair costs if it ends with these features, in place of any earlier."""
    trial.after = after
    scores = {one: (trial.score(one, trial.before), trial.score(one, after)) for one in MODELS}
    losses = {one: max(old.value - new.value, 0.0) for one, (old, new) in scores.items()}
    real = [one for one, (old, new) in scores.items() if old.leads(new, SIGNAL.limit.default)]
    worst = max(real or MODELS, key=losses.__getitem__)
    details = {
        "metric": trial.metric,
        "rows": len(trial.outcome.values),
        **{one: {"before": old.value, "after": new.value} for one, (old, new) in scores.items()},
        "model": worst,
        "beyond_noise": scores[worst][0].leads(scores[worst][1], 0),
    }
    others = [one for one in draft.measurements if one.check != SIGNAL.name]
    measurement = Measurement(SIGNAL.name, losses[worst], SIGNAL.limit.default, details)
    draft.measurements[:] = [*others, measurement]
