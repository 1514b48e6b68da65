"""A step that gives dropped columns back as residuals, where a model would miss them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from fitgate.core.decisions import Decision, surviving
from fitgate.repair.draft import Draft
from fitgate.repair.signal.given_back import giving_back
from fitgate.repair.signal.proof import costly_drops, follows_target, record_cost
from fitgate.repair.signal.residuals import Residual
from fitgate.repair.signal.search import fewest_residuals
from fitgate.repair.signal.trial import MODELS, Inputs
from fitgate.repair.steps.computing import Computing
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.wording import listed


@dataclass(frozen=True, eq=False)
class ResidualColumns(Computing):
    """Residuals in the order in which they are made. With `fill`, they have no gaps."""

    residuals: tuple[Residual, ...] = ()
    fill: bool = False

    @classmethod
    def making_up_for(
        cls, drops: Sequence[Decision], draft: Draft, table: FrameProfile, features: Inputs
    ) -> Self:
        """Add the residuals that are needed, if any, and measure what the repair then costs.

        `table` has the rows to fit them on, and `features` are the trial's, before the `drops`.
        """
        trial, settings = draft.trial, draft.settings
        assert trial is not None
        kept = {name: features[name] for name in surviving(features, drops)}
        lost = [name for name in costly_drops(drops) if name in features]
        dropped = {name: features[name] for name in table.of_kind(lost, ORDERED)}
        chosen = []
        if follows_target(draft):
            chosen = fewest_residuals(trial, table, kept, dropped, draft.inputs, settings)
        record_cost(draft, trial, kept | {one.residual.name: one.sample for one in chosen})
        if not chosen:
            return cls(())
        trial.merits = trial.gains(trial.before)
        residuals = tuple(one.residual for one in chosen)
        read = {name for one in residuals for name in (one.source, *(t[0] for t in one.terms))}
        columns = draft.observed.columns([name for name in draft.inputs if name in read])
        columns += table.columns([n for n in table.names if n in read and n not in draft.inputs])
        loss = max(trial.loss(model, kept, trial.before) for model in MODELS)
        decisions: list[Decision] = []
        for name, source, _, terms in residuals:
            given = listed(term[0] for term in terms)
            meaning = f"what is left of {source!r} after a regression on {given}"
            decisions += giving_back(cls.name, name, source, meaning, loss, trial.metric)
        shared = tuple(column.shareable() for column in columns)
        return cls(tuple(decisions), shared, residuals, bool(settings.impute)).applied_to(draft)

    @property
    def made(self) -> list[str]:
        return [residual.name for residual in self.residuals]

    def compute(self, values: dict[str, Floats]) -> list[Floats]:
        for residual in self.residuals:
            values[residual.name] = residual.of(values, fill=self.fill)
        return [values[name] for name in self.made]

    def state(self) -> dict[str, Any]:
        return super().state() | {"residuals": [list(one) for one in self.residuals]}

    @classmethod
    def from_state(cls, decisions: tuple[Decision, ...], state: Mapping[str, Any]) -> Self:
        residuals = tuple(Residual(*one) for one in state.get("residuals", ()))
        return super().from_state(decisions, {**state, "residuals": residuals})
