"""Fills the gaps of the kept features, from every usable column."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.core.settings import Settings
from fitgate.remedies.impute.base import Imputer
from fitgate.remedies.impute.bayesian import BayesianImputer
from fitgate.remedies.impute.mean import MeanImputer
from fitgate.remedies.impute.neighbor import NeighborImputer
from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Finding
from fitgate_expectations.progress import announce
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.wording import option

if TYPE_CHECKING:
    from fitgate_expectations.engines.spark.rows import Rows

#: From this share of filled cells, a column gets a warning.
HEAVILY_IMPUTED = 0.15
_STORABLE = {one.__name__: one for one in (BayesianImputer, MeanImputer, NeighborImputer)}


@dataclass(frozen=True, eq=False)
class Impute(Step):
    """A fitted imputer."""

    name = "impute"
    options = ("impute", "neighbors", "lean", "indicators", "seed")

    imputer: Imputer

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        settings, kept = draft.settings, draft.features
        if not (settings.impute and kept):
            return None
        announce("Filling gaps")
        predictors = kept if settings.lean or settings.impute == "mean" else draft.usable
        imputer = _imputer(settings, kept, draft.observed.settled_kinds(predictors))
        draft.needed.update(predictors)
        return cls(tuple(draft.impute(imputer, predictors)), imputer)

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self.imputer.transform(frame)

    def transform_spark(self, rows: "Rows") -> "Rows":
        from fitgate.repair.spark.filling import filled

        return filled(rows, self.imputer, list(rows.aliases))

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """Why gaps remain, and which columns are largely made up."""
        unfilled = "A leak, an empty column or a kept id is never filled."
        for finding in findings:
            if finding.code == "too_many_gaps":
                advice = unfilled if draft.settings.impute else "Imputation was turned off."
                finding = replace(finding, advice=advice)
            yield finding
        numbers = draft.profile.of_kind(draft.profile.names, ORDERED)
        filled = {
            str(d.column): d.value or 0
            for d in draft.decisions
            if d.step == cls.name and d.action == "fill" and d.column in numbers
        }
        advice = f"Pass {option('ignore')} for it, or add {option('indicators', True)}."
        for name, share in filled.items():
            if share >= HEAVILY_IMPUTED:
                seen, measured = f"{share:.1%} of {name!r} is imputed.", (share, HEAVILY_IMPUTED)
                yield Finding(
                    "missingness", "heavily_imputed", (name,), seen, advice, *measured, "warning"
                )
        for finding in draft.findings_before:
            hidden = finding.code in ("structural_gap", "infinite_cells")
            if hidden and finding.columns[0] in filled:
                yield finding

    @property
    def holds_rows(self) -> bool:
        return self.imputer.holds_rows

    def state(self) -> dict[str, Any]:
        name = type(self.imputer).__name__
        if name not in _STORABLE:
            raise FitgateError(f"a {name} cannot be stored without pickle")
        return {"class": name, "state": self.imputer.to_state()}

    @classmethod
    def from_state(cls, decisions: tuple[Decision, ...], state: Mapping[str, Any]) -> Self:
        if (name := state["class"]) not in _STORABLE:
            raise FitgateError(f"This repair uses an unknown imputer, {name!r}. Upgrade fitgate.")
        stored, known = state["state"], signature(_STORABLE[name]).parameters
        params = {param: value for param, value in stored["params"].items() if param in known}
        return cls(decisions, _STORABLE[name].from_state({**stored, "params": params}))


def _imputer(settings: Settings, fill: Sequence[str], kinds: Mapping[str, str]) -> Imputer:
    shared: dict[str, Any] = {"kinds": kinds, "add_indicator": settings.indicators}
    shared["fill_columns"] = list(fill)
    if settings.impute == "mean":
        return MeanImputer(**shared)
    if settings.impute == "knn":
        return NeighborImputer(settings.neighbors or 5, random_state=settings.seed, **shared)
    return BayesianImputer(neighbors=settings.neighbors, random_state=settings.seed, **shared)
