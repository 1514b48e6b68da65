"""Judges new data against the training table."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.core.results import REFERENCE_CHECKS
from fitgate.gate.run import summary_of
from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step
from fitgate.repair.steps.read import NewDataWarning
from fitgate_expectations.checks.drift import DRIFT, FEWEST_ROWS, judge_drift
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.findings import Finding
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.wording import command, counted, listed, option

if TYPE_CHECKING:
    from fitgate_expectations.engines.spark.rows import Rows

_MOST_TOLD = 5
_FAR_SPANS = 5
_TOLD_ON_READING = ("new_levels", "unreadable_cells")


@dataclass(frozen=True, eq=False)
class Watch(Step):
    """Changes nothing, and warns of a batch that differs from the training table.

    What single cells show, such as an unseen level, is left to the step that reads them.
    """

    name = "watch"

    summary: Summary

    @classmethod
    def fit(cls, draft: Draft) -> Self:
        return cls((), summary_of(draft.table, draft.settings))

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        if told := self._changes(frame) if len(frame) >= FEWEST_ROWS else self._far_out(frame):
            if rest := len(told[_MOST_TOLD:]):
                check = f"{command('check')} with {option('against')}"
                told[_MOST_TOLD:] = [f"And {counted(rest, 'more change')}, which {check} lists."]
            warnings.warn(" ".join(told), NewDataWarning, stacklevel=3)
        return frame

    def transform_spark(self, rows: "Rows") -> "Rows":
        return rows  # a transformation on Spark runs no job

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterable[Finding]:
        """No repair undoes a change from the reference, unless it drops the column."""
        dropped = set(draft.inputs).difference(draft.profile.names, draft.needed)
        changes = [one for one in draft.findings_before if one.check in REFERENCE_CHECKS]
        return [*findings, *(f for f in changes if not (f.columns and dropped >= set(f.columns)))]

    def restricted_to(self, names: Collection[str]) -> Self:
        return replace(self, summary=self.summary.narrowed(names))

    def state(self) -> dict[str, Any]:
        return self.summary.to_dict()

    @classmethod
    def from_state(cls, decisions: tuple[Decision, ...], state: Mapping[str, Any]) -> Self:
        return cls(decisions, Summary.from_dict(state))

    def _changes(self, frame: pd.DataFrame) -> list[str]:
        profile, reference = FrameProfile(frame), Reference("", self.summary, is_for_scoring=True)
        names = [name for name in profile.names if name != self.summary.target]
        verdict = judge_drift(profile, names, DRIFT.limit.default, reference)
        empty = {(name,) for name, share in verdict.details["gap_shares"].items() if share == 1}
        changes = (f for f in verdict.findings if f.severity != "info" and f.columns not in empty)
        return [finding.seen for finding in changes if finding.code not in _TOLD_ON_READING]

    def _far_out(self, frame: pd.DataFrame) -> list[str]:
        """A few rows show no distribution, but may hold a value like none in the training table."""
        numbers = frame.select_dtypes(np.number)
        labels = map(str, numbers.columns.tolist())
        names = [
            name
            for name, cells in zip(labels, numbers.to_numpy().T.tolist(), strict=True)
            if (fence := self._fences.get(name))
            and any(isinstance(c, int | float) and (c < fence[0] or c > fence[1]) for c in cells)
        ]
        far = f"A value of {listed(names)} is far beyond any in the training table."
        return [f"{far} Look at its units."] if names else []

    @cached_property
    def _fences(self) -> dict[str, tuple[float, float]]:
        return {
            name: one.histogram.fence(_FAR_SPANS)
            for name, one in self.summary.columns.items()
            if one.short_tails and one.column.kind is Kind.NUMBER and not one.column.origin
            if name != self.summary.target
        }


def watched_summary(steps: Iterable[Step]) -> Summary | None:
    """The training table's summary, which a repair from fitgate 0.1.0 lacks."""
    return next((step.summary for step in steps if isinstance(step, Watch)), None)
