"""The `compare_` functions: each option spelled out, and the study joined to its record."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from typing import Any

from fitgate.compare import imputers, rebalancers, selectors
from fitgate.compare.comparison import Comparison
from fitgate.compare.subject import prepare
from fitgate.core.keywords import Names, takes_options
from fitgate.core.settings import Settings
from fitgate.core.study_options import Study, StudyOptions, offered_names
from fitgate.gate.opening import open_table
from fitgate.recording import warned
from fitgate_expectations import defaults
from fitgate_expectations.stats.compute.blas import serial_blas

_EXPERIMENTS = {
    "imputers": imputers.experiment,
    "selectors": selectors.experiment,
    "rebalancers": rebalancers.experiment,
}


@takes_options
def compare_imputers(
    table: Any,
    target: Any = None,
    *,
    rates: Iterable[float] | float = StudyOptions.rates,
    mechanisms: Iterable[str] = StudyOptions.mechanisms,
    columns: Names = (),
    noise: Iterable[float] | float = StudyOptions.noise,
    repeats: int = StudyOptions.repeats,
    max_rows: int = StudyOptions.max_rows,
    ids: Names = (),
    ignore: Names = (),
    allow_leak: Names = (),
    kinds: Mapping[Any, str] | None = None,
    target_kind: str | None = None,
    positive_above: float | None = None,
    keep: Names = (),
    leakage_threshold: float = defaults.LEAKAGE,
    seed: int = Settings.seed,
    gaps: Names = (),
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    track: bool = Settings.track,
    experiment: str | None = None,
    config: str | PathLike[str] | None = None,
) -> Comparison:
    """Remove known values under MCAR, MAR and NI, and score Bayesian, kNN and mean imputation.

    Parameters
    ----------
    table : DataFrame or path
        It is never changed.
    target : str
        The column that a model will predict, if any. It never feeds a fill.
    rates : list of float, default=(0.1, 0.2, 0.4)
        The shares of cells to remove.
    mechanisms : list of {"MCAR", "MAR", "NI"}
        What decides which cells go: chance, another column, or the cell's own value.
    columns : list of str
        Remove values from these columns alone.
    noise : list of float, default=(0.1, 0.2)
        The shares of cells to corrupt.
    repeats : int, default=2
        How often to run it all.
    max_rows : int, default=10000
        From a longer table, study a sample this long.
    ids, ignore, allow_leak, kinds, target_kind, positive_above, keep, leakage_threshold
        Which columns are features, as in `fix`.
    seed, gaps, decimal, date_format, sheet, header, separator, encoding, skip_rows
        The seed, and how to read the table, as in `check`.
    track, experiment, config
        The record and the config file, as in `check`.

    Returns
    -------
    Comparison
        Rows of `results` have `method`, `mechanism`, `rate` and `error`. `details` has the tables
        "mechanisms", "columns" and "noise".

    Examples
    --------
    >>> import fitgate
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).frame
    >>> study = fitgate.compare_imputers(wine, "target", rates=0.2, repeats=1, track=False)
    >>> sorted(set(study.results["method"]))
    ['bayesian', 'knn', 'mean']
    """
    return warned(run_study("imputers", table, locals()))


@takes_options
def compare_selectors(
    table: Any,
    target: Any = None,
    *,
    top_k: int | None = None,
    repeats: int = StudyOptions.repeats,
    max_rows: int = StudyOptions.max_rows,
    folds: int = StudyOptions.folds,
    model: str = StudyOptions.model,
    method: str = Settings.method,
    correlation_threshold: float = defaults.CORRELATION,
    vif_threshold: float = defaults.VIF,
    variant: str = Settings.variant,
    ids: Names = (),
    ignore: Names = (),
    allow_leak: Names = (),
    kinds: Mapping[Any, str] | None = None,
    target_kind: str | None = None,
    positive_above: float | None = None,
    keep: Names = (),
    leakage_threshold: float = defaults.LEAKAGE,
    seed: int = Settings.seed,
    gaps: Names = (),
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    track: bool = Settings.track,
    experiment: str | None = None,
    config: str | PathLike[str] | None = None,
) -> Comparison:
    """Cross-validate all columns, top-k, RFE, stepwise VIF, AutoSpearman and the default.

    Parameters
    ----------
    table : DataFrame or path
        It is never changed.
    target : str
        The classes or the number that a model will predict.
    top_k : int, optional
        The columns for top-k and RFE to keep; by default, as many as AutoSpearman does.
    repeats : int, default=2
        How often to run it all.
    max_rows : int, default=10000
        From a longer table, study a sample this long.
    folds : int, default=5
        The folds of the cross-validation.
    model : {"logistic", "forest"}, default="logistic"
        The model to score. For a numeric target, ridge regression stands for "logistic".
    method, correlation_threshold, vif_threshold, variant
        How to select, as in `fix`.
    ids, ignore, allow_leak, kinds, target_kind, positive_above, keep, leakage_threshold
        Which columns are features, as in `fix`.
    seed, gaps, decimal, date_format, sheet, header, separator, encoding, skip_rows
        The seed, and how to read the table, as in `check`.
    track, experiment, config
        The record and the config file, as in `check`.

    Returns
    -------
    Comparison
        Rows of `results` have `method`, `columns`, `worst_correlation`, `worst_vif`, `auc` or `r2`,
        `selection_stability`, `sign_stability` and `kept`. `details` has the table "columns".

    Examples
    --------
    >>> import fitgate
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).frame
    >>> study = fitgate.compare_selectors(wine, "target", folds=2, repeats=1, track=False)
    >>> int(study.results.set_index("method").loc["all", "columns"])
    13
    """
    return warned(run_study("selectors", table, locals()))


@takes_options
def compare_rebalancers(
    table: Any,
    target: Any = None,
    *,
    ratio: float = Settings.ratio,
    repeats: int = StudyOptions.repeats,
    max_rows: int = StudyOptions.max_rows,
    folds: int = StudyOptions.folds,
    model: str = StudyOptions.model,
    select: bool | str = Settings.select,
    method: str = Settings.method,
    correlation_threshold: float = defaults.CORRELATION,
    vif_threshold: float = defaults.VIF,
    variant: str = Settings.variant,
    ids: Names = (),
    ignore: Names = (),
    allow_leak: Names = (),
    kinds: Mapping[Any, str] | None = None,
    target_kind: str | None = None,
    positive_above: float | None = None,
    keep: Names = (),
    leakage_threshold: float = defaults.LEAKAGE,
    seed: int = Settings.seed,
    gaps: Names = (),
    decimal: str | None = None,
    date_format: str | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    track: bool = Settings.track,
    experiment: str | None = None,
    config: str | PathLike[str] | None = None,
) -> Comparison:
    """Cross-validate a model with no rebalancing, class weights, over, under and SMOTE.

    Parameters
    ----------
    table : DataFrame or path
        It is never changed.
    target : str
        The column of classes.
    ratio : float, default=1.0
        The small class over the large one, once resampled.
    repeats : int, default=2
        How often to run it all.
    max_rows : int, default=10000
        From a longer table, study a sample this long.
    folds : int, default=5
        The folds of the cross-validation.
    model : {"logistic", "forest"}, default="logistic"
        The model to score.
    select, method, correlation_threshold, vif_threshold, variant
        How to select first, as in `fix`.
    ids, ignore, allow_leak, kinds, target_kind, positive_above, keep, leakage_threshold
        Which columns are features, as in `fix`.
    seed, gaps, decimal, date_format, sheet, header, separator, encoding, skip_rows
        The seed, and how to read the table, as in `check`.
    track, experiment, config
        The record and the config file, as in `check`.

    Returns
    -------
    Comparison
        Rows of `results` have `method`, `auc`, `recall`, `precision` and `brier`.

    Examples
    --------
    >>> import fitgate
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).frame
    >>> study = fitgate.compare_rebalancers(wine, "target", folds=2, repeats=1, track=False)
    >>> study.results["method"].tolist()
    ['none', 'weights', 'over', 'under', 'smote']
    """
    return warned(run_study("rebalancers", table, locals()))


def run_study(study: Study, given: Any, values: Mapping[str, Any]) -> Comparison:
    """Open the table, run the experiment, and record it if the options ask for that."""
    settings, options = Settings.among(values), StudyOptions.among(values)
    table = open_table(given, settings)

    @serial_blas()
    def work() -> Comparison:
        return _EXPERIMENTS[study](prepare(table, settings, options), settings, options)

    if not settings.track:
        with _without_autologging():
            return work()
    from fitgate.audit.study import record_study

    used = {name: (vars(settings) | vars(options))[name] for name in offered_names(study)}
    return record_study(study, table, settings, used, work)


def _without_autologging() -> AbstractContextManager[None]:
    """MLflow's autologging would make a run of each of the many fits."""
    if "mlflow" not in sys.modules:
        return nullcontext()
    from fitgate.audit.isolation import quietly

    return quietly()
