"""Gives back, as residual columns, what selection cost a model, and measures what is still lost."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from fitgate.core.decisions import Decision, surviving
from fitgate.repair.draft import Draft
from fitgate.repair.signal.proof import follows_target, record_cost
from fitgate.repair.signal.residuals import Residual
from fitgate.repair.signal.search import LEAST_LOSS, fewest_residuals
from fitgate.repair.signal.trial import MODELS, Trial
from fitgate.repair.steps.computing import Computing
from fitgate.repair.steps.impute import Impute
from fitgate.repair.steps.reselect import Reselect, late_drops
from fitgate_expectations.checks.signal import SIGNAL, judge_loss
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.findings import Finding
from fitgate_expectations.progress import announce
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.wording import listed, option


@dataclass(frozen=True, eq=False)
class GiveBack(Computing):
    """Residuals in the order in which they are made. With `fill`, they have no gaps."""

    name = "give_back"
    options = ("select", "seed")

    residuals: tuple[Residual, ...]
    fill: bool

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        if (trial := draft.trial) is None:
            return None
        announce("Measuring what the repair costs a model")
        table = _as_it_stands(draft, trial)
        features = trial.inputs(table, draft.features)
        # A column that the fills made collinear is about to go, and can be given back too.
        late = late_drops(draft, features) if follows_target(draft) else ()
        kept = {name: features[name] for name in surviving(features, late)}
        drops = [*draft.decisions, *late] if follows_target(draft) else []
        dropped = [str(d.column) for d in drops if d.action == "drop_column" and d.rival]
        chosen = fewest_residuals(trial, table, kept, dropped, draft.settings)
        if not chosen:
            record_cost(draft, trial, features)
            return None
        residuals = tuple(one.residual for one in chosen)
        record_cost(draft, trial, kept | {one.residual.name: one.sample for one in chosen})
        trial.merits = trial.gains(trial.before)
        loss = max(trial.loss(model, kept, trial.before) for model in MODELS)
        decisions = [replace(drop, step=cls.name) for drop in late]
        decisions += [d for one in residuals for d in _decisions(one, loss, trial.metric)]
        read = {name for one in residuals for name in (one.source, *(t[0] for t in one.terms))}
        columns = draft.observed.columns([name for name in draft.inputs if name in read])
        columns += table.columns([n for n in table.names if n in read and n not in draft.inputs])
        shareable = tuple(column.shareable() for column in columns)
        step = cls(tuple(decisions), shareable, residuals, bool(draft.settings.impute))
        draft.needed.update(read)
        draft.apply(step)
        return step

    @property
    def made(self) -> list[str]:
        return [residual.name for residual in self.residuals]

    def compute(self, values: dict[str, Floats]) -> list[Floats]:
        for residual in self.residuals:
            values[residual.name] = residual.of(values, fill=self.fill)
        return [values[name] for name in self.made]

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """What a model has lost for good."""
        yield from findings
        for measurement in draft.measurements:
            if measurement.check == SIGNAL.name and draft.trial:
                advice, columns = _next_step(draft, draft.trial)
                was_chosen = bool(draft.settings.select) and not follows_target(draft)
                yield from judge_loss(measurement.details, columns, advice, was_chosen=was_chosen)

    @classmethod
    def from_state(cls, decisions: tuple[Decision, ...], state: Mapping[str, Any]) -> Self:
        residuals = tuple(Residual(*one) for one in state["residuals"])
        return super().from_state(decisions, {**state, "residuals": residuals})

    def state(self) -> dict[str, Any]:
        return super().state() | {"residuals": [list(one) for one in self.residuals]}


def _as_it_stands(draft: Draft, trial: Trial) -> FrameProfile:
    """The trial's table with its gaps filled. For a Spark table's sample, that is done here."""
    if isinstance(draft.profile, FrameProfile):
        return draft.profile
    frame = trial.table.frame
    for step in draft.steps:
        frame = step.transform(frame) if isinstance(step, Impute) else frame
    return FrameProfile(frame, trial.table.settled_kinds(trial.table.names))


def _decisions(residual: Residual, loss: float, metric: str) -> Sequence[Decision]:
    name, source, given = residual.name, residual.source, listed(t[0] for t in residual.terms)
    added = (
        f"Added {name!r}, which is what is left of {source!r} after a regression on {given}. "
        f"Without residuals, a model lost {loss:.3f} of held-out {metric}."
    )
    note = f"What {source!r} adds to the kept columns is given back as {name!r}."
    return (
        Decision(GiveBack.name, "add_column", name, added, SIGNAL.name, loss, LEAST_LOSS),
        Decision(GiveBack.name, "note", source, note, represented_by=name),
    )


def _next_step(draft: Draft, trial: Trial) -> tuple[str, tuple[str, ...]]:
    """What may bring a loss back, and the columns that were lost, the most useful first."""
    gains = trial.gains(trial.before)
    given_back = {d.column for d in draft.decisions if d.step == GiveBack.name and d.represented_by}
    lost = sorted(gains.keys() - trial.after.keys() - given_back, key=lambda n: (-gains[n], n))
    filled = sorted(n for n, one in trial.after.items() if trial.before.get(n, one) is not one)
    if lost and draft.settings.select and not follows_target(draft):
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
