"""Correlation and VIF as plain functions of a table."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fitgate_expectations.checks.vif import design_of
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.collinearity.vif import generalised_vif, inflate
from fitgate_expectations.table.columns import ORDERED, Kind
from fitgate_expectations.table.frames import as_frame, column_names, require_columns


def correlation_matrix(df: Any, method: str = "spearman") -> pd.DataFrame:
    """The correlation of each pair of columns, on the rows that the pair shares.

    Parameters
    ----------
    df : DataFrame
        A pandas, Polars or Arrow table. Numbers, flags and dates take part.
    method : {"spearman", "pearson", "kendall"}, default="spearman"
        The statistic.

    Returns
    -------
    DataFrame
        Labelled like `df.corr()`, with NaN where a column does not vary.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"a": [1.5, 2.5, 4.0, 8.0, None], "b": [3.0, 1.0, 5.0, 9.5, 2.0]})
    >>> fitgate.correlation_matrix(table)
         a    b
    a  1.0  0.8
    b  0.8  1.0
    """
    profile = FrameProfile(as_frame(df), screen=False)
    ordered = profile.of_kind(profile.names, ORDERED)
    labels = _labels(profile, ordered)
    return pd.DataFrame(profile.correlations(ordered, method).matrix, labels, labels, copy=False)


def vif(df: Any, categories: Sequence[Hashable] = ()) -> pd.Series:
    """Each column's variance inflation factor, however few the rows.

    Parameters
    ----------
    df : DataFrame
        A pandas, Polars or Arrow table. Numbers, flags and dates take part.
    categories : sequence of labels, default=()
        Columns to take part as categories. They get the generalised VIF, as in R's `car::vif`.

    Returns
    -------
    Series
        Infinite for exactly dependent columns, and NaN for one that does not vary.
        With gaps it is EM's estimate, in which no row extrapolates beyond the observed values.

    Examples
    --------
    >>> import fitgate, numpy as np, pandas as pd
    >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 3)), columns=[*"abc"])
    >>> fitgate.vif(table.assign(total=table.a + table.b)).round(1).to_dict()
    {'a': inf, 'b': inf, 'c': 1.0, 'total': inf}
    """
    frame = as_frame(df)
    wanted = [categories] if isinstance(categories, str) else categories
    kinds = {str(label): Kind.CATEGORY for label in wanted}
    require_columns(kinds, column_names(frame), "a category")
    profile = FrameProfile(frame, kinds, screen=False)
    ordered = profile.of_kind(profile.names, ORDERED)
    design = design_of(profile, ordered, list(kinds))
    inflation, terms = inflate(design.moments), design.terms()
    taking_part = {*ordered, *kinds}
    names = [name for name in profile.names if name in taking_part]
    values = [
        generalised_vif(design.moments, inflation, terms[name]) if name in terms else np.nan
        for name in names
    ]
    return pd.Series(values, _labels(profile, names), dtype=float, name="vif")


def _labels(profile: FrameProfile, names: Sequence[str]) -> pd.Index:
    chosen = set(names)
    return profile.frame.columns[[name in chosen for name in profile.names]]
