"""`check`, `fix` and `default_suite`: each option spelled out, and work joined to its record."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from fitgate.against import open_against
from fitgate.core.keywords import Names, takes_options
from fitgate.core.results import Report
from fitgate.core.settings import Settings
from fitgate.recording import check_table, fix_table, warned
from fitgate.repair.result import FixResult
from fitgate_expectations import defaults

if TYPE_CHECKING:
    from great_expectations.core.expectation_suite import ExpectationSuite


@takes_options
def check(
    table: Any,
    target: Any = None,
    *,
    ids: Names = (),
    ignore: Names = (),
    allow_leak: Names = (),
    kinds: Mapping[Any, str] | None = None,
    target_kind: str | None = None,
    positive_above: float | None = None,
    method: str = Settings.method,
    correlation_threshold: float = defaults.CORRELATION,
    vif_threshold: float = defaults.VIF,
    missingness_threshold: float = defaults.MISSINGNESS,
    imbalance_threshold: float = defaults.IMBALANCE,
    critical_imbalance: float = defaults.CRITICAL_IMBALANCE,
    label_threshold: float = defaults.LABELS,
    noise_threshold: float = defaults.NOISE,
    leakage_threshold: float = defaults.LEAKAGE,
    association_threshold: float = defaults.ASSOCIATION,
    duplicates_threshold: float = defaults.DUPLICATES,
    mcar_alpha: float = defaults.MCAR_ALPHA,
    fail_on: str = Settings.fail_on,
    accept: Iterable[str | Mapping[str, str]] | Mapping[str, str] = (),
    against: Any = None,
    suite: ExpectationSuite | str | PathLike[str] | None = None,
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
    log_data: bool = Settings.log_data,
    config: str | PathLike[str] | None = None,
) -> Report:
    """Check a training table, and record the verdict in MLflow. Reaching a threshold fails.

    Parameters
    ----------
    table : DataFrame or path
        A pandas, Polars, Arrow or Spark table, or a file. It is never changed.
    target : str, optional
        The column that a model will predict.
    ids : list of str
        Columns to carry through, and never judge.
    ignore : list of str
        Columns to leave out.
    allow_leak : list of str
        Columns to accept although they predict the target.
    kinds : dict, optional
        Kinds to impose, such as ``{"zip": "category"}``.
    target_kind : {"class", "count", "continuous"}, optional
        The target's kind, in place of a guess.
    positive_above : float, optional
        Turn the target into yes/no: yes above this value.
    method : {"spearman", "pearson", "kendall"}, default="spearman"
        The correlation to use.
    correlation_threshold : float, default=0.7
        The limit on the correlation of two columns.
    vif_threshold : float, default=5.0
        The limit on a variance inflation factor.
    missingness_threshold : float, default=0.05
        The limit on a column's share of gaps.
    imbalance_threshold : float, default=4.0
        The largest class over the smallest, for a warning.
    critical_imbalance : float, default=10.0
        The same, for a failure.
    label_threshold : float, default=0.03
        The limit on the estimated share of wrong labels.
    noise_threshold : float, default=0.03
        The limit on a column's share of contradicted cells.
    leakage_threshold : float, default=0.95
        The limit on how well one column predicts the target.
    association_threshold : float, default=0.7
        The limit on how far a category repeats another column.
    duplicates_threshold : float, default=0.1
        The limit on the share of repeated rows.
    mcar_alpha : float, default=0.01
        The level of Little's test.
    fail_on : {"critical", "warning"}, default="critical"
        The mildest finding that fails.
    accept : list of str, or dict
        Known findings, which become remarks: "CHECK" for all of a check's, and "CHECK:COLUMN" for
        those whose columns are all accepted. A dict gives each one's reason.
    against : run id, Report, FixResult, DataFrame or path, optional
        A reference to compare the table with. A table without the target is then a batch to
        score, and gets that comparison alone.
    suite : ExpectationSuite or path, optional
        A GX suite to run in place of the default gate.
    seed : int, default=0
        The seed of every random choice.
    gaps : list of str
        More spellings of a gap, as "TEXT" or "COLUMN=TEXT".
    decimal : {".", ","}, optional
        The decimal mark of numbers that can be read both ways.
    date_format : str, optional
        How dates are spelled, such as "%d/%m/%Y".
    sheet, header, separator, encoding, skip_rows : optional
        Where the table stands in its file, as in `read_table`.
    track : bool, default=True
        Whether to record a run.
    experiment : str, optional
        The MLflow experiment to record in.
    log_data : bool, default=False
        Let rows go to a store that is not on this machine.
    config : path, optional
        A `fitgate.toml`, for the options that are not passed here.

    Returns
    -------
    Report
        With `passed`, `findings`, `cases`, `run_id`, `to_dict()` and `to_html()`.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"height": [1.62, 1.8, 1.71, 1.55, 1.94, 1.68] * 5})
    >>> report = fitgate.check(table.assign(inches=table["height"] / 0.0254), track=False)
    >>> report.passed, report.findings[0].check, report.findings[0].columns
    (False, 'correlation', ('height', 'inches'))
    """
    settings = Settings.among(locals())
    return warned(check_table(*open_against(table, settings, against), suite))


@takes_options
def fix(
    table: Any,
    target: Any = None,
    *,
    ids: Names = (),
    ignore: Names = (),
    allow_leak: Names = (),
    kinds: Mapping[Any, str] | None = None,
    target_kind: str | None = None,
    positive_above: float | None = None,
    method: str = Settings.method,
    correlation_threshold: float = defaults.CORRELATION,
    vif_threshold: float = defaults.VIF,
    missingness_threshold: float = defaults.MISSINGNESS,
    imbalance_threshold: float = defaults.IMBALANCE,
    critical_imbalance: float = defaults.CRITICAL_IMBALANCE,
    label_threshold: float = defaults.LABELS,
    noise_threshold: float = defaults.NOISE,
    leakage_threshold: float = defaults.LEAKAGE,
    association_threshold: float = defaults.ASSOCIATION,
    duplicates_threshold: float = defaults.DUPLICATES,
    mcar_alpha: float = defaults.MCAR_ALPHA,
    fail_on: str = Settings.fail_on,
    accept: Iterable[str | Mapping[str, str]] | Mapping[str, str] = (),
    against: Any = None,
    keep: Names = (),
    clean: Iterable[str] = (),
    select: bool | str = Settings.select,
    variant: str = Settings.variant,
    impute: str | None = Settings.impute,
    neighbors: int = Settings.neighbors,
    lean: bool = Settings.lean,
    indicators: bool = Settings.indicators,
    rebalance: str | None = None,
    ratio: float = Settings.ratio,
    reselect: bool = Settings.reselect,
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
    log_data: bool = Settings.log_data,
    config: str | PathLike[str] | None = None,
) -> FixResult:
    """Repair a training table, prove the repair, and record it in MLflow.

    Split first: repair the training rows, then pass the others to `result.transform`.

    Parameters
    ----------
    table : DataFrame or path
        A pandas, Polars, Arrow or Spark table, or a file. It is never changed.
    target : str, optional
        The column that a model will predict. No output cell is ever computed from it.
    ids, ignore, allow_leak, kinds, target_kind, positive_above
        The roles of columns, as in `check`.
    method, correlation_threshold, vif_threshold, missingness_threshold, imbalance_threshold, \
critical_imbalance, label_threshold, noise_threshold, leakage_threshold, association_threshold, \
duplicates_threshold, mcar_alpha
        The limits, as in `check`.
    fail_on, accept, against
        What fails, as in `check`.
    keep : list of str
        Columns never to drop.
    clean : list of {"cells", "labels"}
        Refill contradicted cells, or leave out the rows whose labels are likely wrong.
    select : bool or "autospearman", default=True
        Drop correlated columns with AutoSpearman, and give back what that costs a model.
        "autospearman" is the published method alone, which never looks at the target.
    variant : {"default", "rnalytica"}, default="default"
        Whose AutoSpearman rules to follow.
    impute : {"bayesian", "knn", "mean"} or None, default="bayesian"
        How to fill gaps.
    neighbors : int, default=0
        The rows that kNN averages (0 for 5), or that correct a Bayesian fill.
    lean : bool, default=False
        Impute from the kept columns alone, so that new data need not bring the dropped ones.
    indicators : bool, default=False
        Add a was-missing column for each filled one.
    rebalance : {"weights", "over", "under", "smote"}, optional
        How to handle imbalance.
    ratio : float, default=1.0
        The small class over the large one, once resampled.
    reselect : bool, default=True
        Drop the columns that the repair itself made collinear.
    seed, gaps, decimal, date_format, sheet, header, separator, encoding, skip_rows
        The seed, and how to read the table, as in `check`.
    track, experiment, log_data, config
        The record and the config file, as in `check`.

    Returns
    -------
    FixResult
        With `data`, `passed`, `before`, `after`, `decisions`, `run_id` and `transform()`.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"height": [1.62, 1.8, 1.71, 1.55, 1.94, 1.68] * 5})
    >>> result = fitgate.fix(table.assign(inches=table["height"] / 0.0254), track=False)
    >>> result.passed, list(result.data)
    (True, ['height'])
    """
    settings = Settings.among(locals())
    return warned(fix_table(*open_against(table, settings, against, for_repair=True)))


@takes_options
def default_suite(
    target: Any = None,
    *,
    name: str = "fitgate",
    ids: Names = (),
    ignore: Names = (),
    allow_leak: Names = (),
    kinds: Mapping[Any, str] | None = None,
    target_kind: str | None = None,
    method: str = Settings.method,
    correlation_threshold: float = defaults.CORRELATION,
    vif_threshold: float = defaults.VIF,
    missingness_threshold: float = defaults.MISSINGNESS,
    imbalance_threshold: float = defaults.IMBALANCE,
    critical_imbalance: float = defaults.CRITICAL_IMBALANCE,
    label_threshold: float = defaults.LABELS,
    noise_threshold: float = defaults.NOISE,
    leakage_threshold: float = defaults.LEAKAGE,
    association_threshold: float = defaults.ASSOCIATION,
    duplicates_threshold: float = defaults.DUPLICATES,
    mcar_alpha: float = defaults.MCAR_ALPHA,
    gaps: Names = (),
    decimal: str | None = None,
    date_format: str | None = None,
) -> ExpectationSuite:
    """The gate of `check` as a GX suite, to store in a context or to extend.

    Parameters
    ----------
    target : str, optional
        The column to predict. Without it, the checks that need one are left out.
    name : str, default="fitgate"
        The suite's name.
    ids, ignore, allow_leak, kinds, target_kind
        The roles of columns, as in `check`.
    method, correlation_threshold, vif_threshold, missingness_threshold, imbalance_threshold, \
critical_imbalance, label_threshold, noise_threshold, leakage_threshold, association_threshold, \
duplicates_threshold, mcar_alpha
        The limits, as in `check`.
    gaps, decimal, date_format
        How text is read, as in `check`.

    Returns
    -------
    ExpectationSuite

    Examples
    --------
    >>> import fitgate
    >>> suite = fitgate.default_suite("churn", vif_threshold=10)
    >>> [one.threshold for one in suite.expectations if one.check.name == "vif"]
    [10.0]
    """
    settings = Settings.among(locals())
    from fitgate.gate.gx.suites import gate_suite

    return gate_suite(settings, name)
