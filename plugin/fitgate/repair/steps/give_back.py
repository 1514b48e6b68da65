"""Gives back, as residual columns, what selection cost a model, and measures what is still lost."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

from fitgate.repair.draft import Draft
from fitgate.repair.signal.given_back import sources_of
from fitgate.repair.signal.proof import follows_target, method_was_chosen, record_cost
from fitgate.repair.signal.trial import Trial
from fitgate.repair.steps.impute import Impute
from fitgate.repair.steps.mark_gaps import MarkGaps
from fitgate.repair.steps.reselect import Reselect, late_drops, selects_again
from fitgate.repair.steps.residual_columns import ResidualColumns
from fitgate_expectations.checks.leakage import LEAKAGE
from fitgate_expectations.checks.signal import SIGNAL, judge_loss
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.findings import Finding
from fitgate_expectations.progress import announce
from fitgate_expectations.wording import listed, option


class GiveBack(ResidualColumns):
    """It follows imputation, so it scores the columns as a model will get them."""

    name = "give_back"
    options = ("select", "seed")

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        if (trial := draft.trial) is None:
            return None
        announce("Measuring what the repair costs a model")
        table = _as_it_stands(draft, trial)
        trial.after = features = trial.inputs(table, draft.features)
        # What the fills made collinear is about to go. Count it now, with every column at hand.
        late = late_drops(draft) if follows_target(draft) and selects_again(draft) else ()
        drops = [*draft.decisions, *late]
        step = cls.making_up_for(drops, draft, table, {**trial.before, **features})
        if step.residuals:
            return replace(step, decisions=(*late, *step.decisions))
        record_cost(draft, trial, features)
        return None

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """What a model has lost for good. A column cannot leak what its sources did not."""
        sources = sources_of(draft.decisions)
        for finding in findings:
            made = [sources[name] for name in finding.columns if name in sources]
            if made and finding.check == LEAKAGE.name and finding.severity == "critical":
                advice = (
                    f"The repair made it from {listed(made)}. Make sure that all it is made from "
                    "is known before the target is."
                )
                is_allowed = set(made) <= set(draft.settings.allow_leak)
                finding = replace(
                    finding, severity="info" if is_allowed else "warning", advice=advice
                )
            yield finding
        for measurement in draft.measurements:
            if measurement.check == SIGNAL.name and draft.trial:
                advice, columns = _next_step(draft, draft.trial)
                was_chosen = method_was_chosen(draft)
                yield from judge_loss(measurement.details, columns, advice, was_chosen=was_chosen)


def _as_it_stands(draft: Draft, trial: Trial) -> FrameProfile:
    """The trial's table with its gaps filled. For a Spark table's sample, that is done here."""
    if isinstance(draft.profile, FrameProfile):
        return draft.profile
    frame = trial.table.frame
    for step in draft.steps:
        frame = step.transform(frame) if isinstance(step, MarkGaps | Impute) else frame
    return FrameProfile(frame, trial.table.settled_kinds(trial.table.names))


def _next_step(draft: Draft, trial: Trial) -> tuple[str, tuple[str, ...]]:
    """What may bring a loss back, and the columns that were lost, the most useful first."""
    gains = trial.gains(trial.before)
    given_back = {old for new, old in sources_of(draft.decisions).items() if new in trial.after}
    lost = sorted(gains.keys() - trial.after.keys() - given_back, key=lambda n: (-gains[n], n))
    filled = sorted(n for n, one in trial.after.items() if trial.before.get(n, one) is not one)
    if lost and method_was_chosen(draft):
        return f"The default, {option('select', True)}, gives that back.", (*lost,)
    ways = []
    if lost:
        ways.append(f"{option('keep', lost[0])} keeps the most useful column that was dropped")
    if any(d.step == Reselect.name for d in draft.decisions):
        ways.append(f"{option('reselect', False)} keeps what the repair made collinear")
    if filled and not draft.settings.indicators:
        ways.append(f"{option('indicators', True)} keeps what a gap says")
    ways.append(f"{option('accept', SIGNAL.name)} lives with the loss")
    return f"{'; '.join(ways)}.", (*(lost or filled),)
