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
    "f_test": "F-test top-k",
    "rfe": "recursive feature elimination",
    "vif": "stepwise VIF",
    "autospearman": "AutoSpearman",
    "signal": "the default selection",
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

    Parameters
    ----------
    method : str
        As it stands in `Comparison.results`.
    option : str
        The flags of `fitgate fix`.
    text : str
        The advice, with its figures.
    within_noise : tuple of str
        The methods that the experiment could not tell from it.

    Examples
    --------
    >>> import fitgate
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).frame
    >>> study = fitgate.compare_rebalancers(wine, "target", folds=2, repeats=1, track=False)
    >>> study.recommendation.option
    '--rebalance none'
    """

    method: str
    option: str
    text: str
    within_noise: tuple[str, ...]


@dataclass(frozen=True, repr=False, eq=False)
class Comparison(Shown):
    """The outcome of one experiment on one table.

    Parameters
    ----------
    study, source, target, design : str
        Which experiment it was, on what, and how it was laid out.
    rows, features : int
        What remained of the table.
    results, scores : DataFrame
        A row for each trial, and a row for each trial and fold or draw.
    details : mapping of str to DataFrame
        Further tables.
    recommendation : Recommendation
        The method to use.
    remarks, notes : tuple of str
        What `details` show, and what was left out of the table.
    run_id, recording_error : str or None
        The MLflow run, or why a run that should have been recorded was not.

    Examples
    --------
    >>> import fitgate
    >>> from sklearn.datasets import load_diabetes
    >>> table = load_diabetes(as_frame=True).frame
    >>> study = fitgate.compare_selectors(table, "target", folds=2, repeats=1, track=False)
    >>> study.results["method"].tolist()
    ['all', 'f_test', 'rfe', 'vif', 'autospearman', 'signal']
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
