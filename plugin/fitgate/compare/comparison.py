"""What a comparison returns. The console, the HTML report and MLflow only render it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fitgate.core.json_values import jsonable
from fitgate.core.results import Shown
from fitgate.core.study_options import Study

if TYPE_CHECKING:
    import pandas as pd

#: How each method is named in a sentence.
METHOD_NAMES = {
    "bayesian": "Bayesian imputation",
    "knn": "kNN imputation",
    "mean": "mean imputation",
    "all": "keeping all columns",
    "chi2": "chi-squared top-k",
    "rfe": "recursive feature elimination",
    "vif": "stepwise VIF",
    "autospearman": "AutoSpearman",
    "none": "no rebalancing",
    "weights": "class weights",
    "over": "over-sampling",
    "under": "under-sampling",
    "smote": "SMOTE",
}
#: The columns that tell one trial from another, in `scores`.
TRIAL_KEYS = ("method", "mechanism", "rate", "noise")


@dataclass(frozen=True)
class Recommendation:
    """The method to use, why, and the `option` of `fitgate fix` that applies it.

    `within_noise` lists the methods that the experiment could not tell from it.
    """

    method: str
    option: str
    text: str
    within_noise: tuple[str, ...]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Shown):
    """The outcome of one experiment on one table.

    `results` has a row per trial, and `scores` a row per trial and fold or draw. `details` holds
    further tables by name, and `remarks` reads them. `notes` says what was left out of the table,
    of which `rows` and `features` remain.
    """

    study: Study
    source: str
    target: str | None
    rows: int
    features: int
    design: str
    results: pd.DataFrame
    scores: pd.DataFrame
    details: Mapping[str, pd.DataFrame]
    recommendation: Recommendation
    remarks: tuple[str, ...]
    notes: tuple[str, ...]
    run_id: str | None = None
    recording_error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The comparison as strict JSON values, with each table as a list of rows."""
        tables = {
            "results": self.results.to_dict("records"),
            "scores": self.scores.to_dict("records"),
            "details": {name: table.to_dict("records") for name, table in self.details.items()},
        }
        return dict(jsonable(vars(self) | tables))
