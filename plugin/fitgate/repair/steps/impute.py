"""Fills the gaps of the kept features, from every usable column."""

from collections.abc import Iterable, Iterator, Mapping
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
from fitgate_expectations.checks.gap_remarks import determined_gaps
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
        settings, given = draft.settings, set(draft.inputs)
        kept = [name for name in draft.features if name in given]  # an added column has no gaps
        if not (settings.impute and kept):
            return None
        announce("Filling gaps")
        predictors = kept if settings.lean or settings.impute == "mean" else draft.usable
        imputer = _imputer(settings).set_params(
            kinds=draft.observed.settled_kinds(predictors),
            add_indicator=settings.indicators,
            fill_columns=list(kept),
            structural_gaps=structural_gaps(draft),
        )
        imputer.set_output(transform="default")  # plain pandas, whatever scikit-learn is told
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
        for name in structural_gaps(draft) if filled else ():
            filled.pop(name, None)  # nothing was made up there
        advice = f"Pass {option('ignore')} for it, or add {option('indicators', True)}."
        for name, share in filled.items():
            if share >= HEAVILY_IMPUTED:
                seen, measured = f"{share:.1%} of {name!r} is imputed.", (share, HEAVILY_IMPUTED)
                yield Finding(
                    "missingness", "heavily_imputed", (name,), seen, advice, *measured, "warning"
                )
        for finding in draft.findings_before:
            if finding.code == "infinite_cells" and finding.columns[0] in filled:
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
        imputer = _STORABLE[name].from_state({**stored, "params": params})
        return cls(decisions, imputer.set_output(transform="default"))


def _imputer(settings: Settings) -> Imputer:
    if settings.impute == "mean":
        return MeanImputer()
    if settings.impute == "knn":
        return NeighborImputer(settings.neighbors or 5, random_state=settings.seed)
    return BayesianImputer(neighbors=settings.neighbors, random_state=settings.seed)


def structural_gaps(draft: Draft) -> list[str]:
    """The kept numbers that are missing just where another column says that there is none."""
    if not (whole := draft.observed.at_hand()):
        return []
    found = (finding.columns[0] for finding in determined_gaps(whole, draft.usable))
    return [name for name in found if name in draft.features]
