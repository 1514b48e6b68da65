"""Wrong labels as a plain function of a table."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from fitgate.core.settings import Settings
from fitgate.core.table import feature_names
from fitgate.gate.opening import open_table
from fitgate_expectations.checks.labels import Suspicion, suspect_labels, why_not_judged
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import option


def label_issues(
    table: Any,
    target: Any,
    *,
    ids: Iterable[Any] = (),
    ignore: Iterable[Any] = (),
    kinds: Mapping[Any, str] | None = None,
    target_kind: str | None = None,
    positive_above: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each row's chance of having a wrong label, from models that never saw that label.

    Parameters
    ----------
    table : DataFrame or path
        A pandas, Polars or Arrow table, or a file.
    target : str
        The column of classes.
    ids, ignore : list of str
        Columns that must not predict the class. Name any leak here: it would vouch for every label.
    kinds, target_kind, positive_above
        As in `check`.
    seed : int, default=0
        The seed of the trees, and of the 20,000 rows that they are fitted on in a longer table.

    Returns
    -------
    DataFrame
        A row for each of the table's, with its index. `given` is the label, and `probability` the
        chance that it is wrong, or NaN without a label. `flagged` is true from 0.4, and
        `suggested` is then the likeliest other class; elsewhere it is the given one.

    Examples
    --------
    >>> import fitgate
    >>> from sklearn.datasets import load_wine
    >>> wine = load_wine(as_frame=True).frame
    >>> wine.loc[[3, 100, 170], "target"] = [2, 0, 1]
    >>> issues = fitgate.label_issues(wine, "target")
    >>> issues.nlargest(3, "probability").sort_index()[["given", "suggested", "flagged"]]
         given  suggested  flagged
    3        2          0     True
    100      0          1     True
    170      1          2     True
    """
    settings = Settings(
        target=target,
        ids=ids,
        ignore=ignore,
        kinds=kinds,
        target_kind=target_kind,
        positive_above=positive_above,
        seed=seed,
    )
    profile = open_table(table, settings).profile
    labels, found = judged_rows(profile, feature_names(profile, settings), settings)
    columns = {
        "given": labels.array,
        "suggested": labels.array.take(found.suggested),
        "probability": found.probability,
        "flagged": found.flagged,
    }
    return pd.DataFrame(columns, index=labels.index)


def judged_rows(
    profile: Profile, names: Iterable[str], settings: Settings
) -> tuple[pd.Series, Suspicion]:
    """The labels and what is suspected of them, or a refusal that says why they are not judged."""
    names, target = tuple(names), settings.target
    if target is None:
        raise FitgateError(f"Wrong labels need a target. Name one with {option('target')}.")
    if not isinstance(profile, FrameProfile):
        raise FitgateError(
            "Labels are judged row by row only in memory, not on Spark. Pass a pandas frame."
        )
    if obstacle := why_not_judged(profile, names, target, settings.target_kind):
        raise FitgateError(
            f"{obstacle} Pass a target of classes with its features; "
            f"{option('target_kind', 'class')} makes its values classes."
        )
    return profile.series(target), suspect_labels(profile, names, target, settings.seed)
