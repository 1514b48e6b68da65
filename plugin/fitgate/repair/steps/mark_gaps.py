"""Adds a was-missing column where a gap predicts the target, before a fill or a drop hides it."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from fitgate.core.decisions import Decision
from fitgate.remedies.margins import spare_name
from fitgate.repair.draft import Draft
from fitgate.repair.signal.given_back import giving_back
from fitgate.repair.signal.proof import method_was_chosen
from fitgate.repair.signal.search import telling_gaps
from fitgate.repair.steps.computing import Computing
from fitgate.repair.steps.impute import structural_gaps
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table.columns import ORDERED


@dataclass(frozen=True, eq=False)
class MarkGaps(Computing):
    """One indicator for each of `columns`. A suspected leak is in no trial, so it gets none."""

    name = "mark_gaps"
    options = ("impute", "indicators")

    indicators: list[str] = field(default_factory=list)

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        trial, settings = draft.trial, draft.settings
        if trial is None or not settings.impute or method_was_chosen(draft):
            return None
        names = trial.table.of_kind(list(trial.before), ORDERED)
        sources, loss = telling_gaps(trial, names)
        if sources:  # the imputer marks some gaps itself
            marked = draft.features if settings.indicators else structural_gaps(draft)
            sources, loss = telling_gaps(trial, [name for name in names if name not in marked])
        if not sources:
            return None
        indicators = [spare_name(f"{name}_was_missing", set(draft.inputs)) for name in sources]
        decisions: list[Decision] = []
        for source, name in zip(sources, indicators, strict=True):
            meaning = f"1 where {source!r} had a gap"
            decisions += giving_back(cls.name, name, source, meaning, loss, trial.metric)
        columns = tuple(column.shareable() for column in draft.observed.columns(sources))
        return cls(tuple(decisions), columns, indicators).applied_to(draft)

    @property
    def made(self) -> list[str]:
        return self.indicators

    def compute(self, values: dict[str, Floats]) -> list[Floats]:
        return [1.0 * np.isnan(values[column.name]) for column in self.columns]
