"""Attribute noise as plain functions of a table.

Numbers, flags and dates take part. Identifiers, categories and constant columns do not.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fitgate_expectations.checks.noise import column_contradictions, panda_taus
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.noise.contradictions import Contradictions
from fitgate_expectations.stats.noise.panda import FEWEST_RANKED_COLUMNS, Deviations
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.table.frames import as_frame


def panda_ranking(df: Any) -> pd.Series:
    """Rank the columns by how much removing each one changes PANDA's ranking of the rows.

    Parameters
    ----------
    df : DataFrame
        A pandas, Polars or Arrow table with at least three numbers, flags or dates.

    Returns
    -------
    Series
        Kendall's tau by column, noisiest (lowest) first. A clean table has a first column too.

    Examples
    --------
    >>> import fitgate, numpy as np, pandas as pd
    >>> size = np.arange(1.0, 201)
    >>> table = pd.DataFrame({"size": size / 3, "cost": size**1.5, "mass": size**2.5})
    >>> table.loc[::10, "cost"] *= 50
    >>> fitgate.panda_ranking(table).round(2).to_dict()
    {'cost': 0.36, 'size': 0.57, 'mass': 0.6}
    """
    profile, names = _ordered_columns(df, FEWEST_RANKED_COLUMNS)
    return _by_column(profile, panda_taus(profile, names), "tau")


def panda_rows(df: Any) -> pd.Series:
    """PANDA's noise factor of each row.

    Parameters
    ----------
    df : DataFrame
        A pandas, Polars or Arrow table with at least two numbers, flags or dates.

    Returns
    -------
    Series
        By row label, noisiest (highest) first. NaN for a row with fewer than two cells.

    Examples
    --------
    >>> import fitgate, numpy as np, pandas as pd
    >>> size = np.linspace(1, 9, 200)
    >>> table = pd.DataFrame({"size": size, "cost": size**1.5})
    >>> table.loc[7, "cost"] = 25.0
    >>> fitgate.panda_rows(table).index[:1].tolist()
    [7]
    """
    profile, names = _ordered_columns(df, 2)
    factors = Deviations.of([profile.values(name) for name in names]).factors()
    by_row = pd.Series(factors, profile.frame.index, name="noise_factor")
    return by_row.sort_values(ascending=False, kind="stable")


def noise_shares(df: Any) -> pd.Series:
    """Each column's share of observed cells that their row, or their column, contradicts.

    Parameters
    ----------
    df : DataFrame
        A pandas, Polars or Arrow table.

    Returns
    -------
    Series
        Highest first. A column that is mostly one value may give the share of its other cells.
        NaN for one that is binary, too short, or nearly constant and unpredicted.

    Examples
    --------
    >>> import fitgate, numpy as np, pandas as pd
    >>> table = pd.DataFrame({"height": np.random.default_rng(0).normal(1.7, 0.1, 200)})
    >>> table.loc[:9, "height"] *= 100
    >>> fitgate.noise_shares(table).to_dict()
    {'height': 0.05}
    """
    profile, names = _ordered_columns(df, 1)
    shares = {
        name: found.share if isinstance(found, Contradictions) else np.nan
        for name, found in column_contradictions(profile, names).items()
    }
    return _by_column(profile, shares, "share")


def contradicted_cells(df: Any) -> pd.DataFrame:
    """The cells that `noise_shares` counts, with the value that was expected in each.

    Parameters
    ----------
    df : DataFrame
        A pandas, Polars or Arrow table.

    Returns
    -------
    DataFrame
        `row` and `column` are labels of `df`. `value` is the cell, and `expected` is the middle
        value among the rows most like this one. The noisiest column comes first.

    Examples
    --------
    >>> import fitgate, numpy as np, pandas as pd
    >>> size = np.linspace(10, 109.5, 200)
    >>> table = pd.DataFrame({"size": size, "cost": 3 * size})
    >>> table.loc[50, "cost"] *= 1000
    >>> fitgate.contradicted_cells(table)[["row", "column", "value"]]
       row column     value
    0   50   cost  105000.0
    """
    profile, names = _ordered_columns(df, 1)
    records: list[tuple[Any, ...]] = []
    for name, found in column_contradictions(profile, names).items():
        if isinstance(found, Contradictions):
            series = profile.series(name)
            cells, expected = series.iloc[found.rows], series.iloc[found.expected_rows]
            records += zip(cells.index, [series.name] * len(cells), cells, expected, strict=True)
    return pd.DataFrame(records, columns=["row", "column", "value", "expected"])


def _ordered_columns(df: Any, fewest: int) -> tuple[FrameProfile, tuple[str, ...]]:
    profile = FrameProfile(as_frame(df))
    names = profile.of_kind(profile.names, ORDERED)
    if len(names) < fewest:
        raise FitgateError(
            f"This measure of noise needs {fewest} or more numbers, flags or dates that vary, and "
            f"the table has {len(names)}. Pass more columns."
        )
    return profile, names


def _by_column(profile: FrameProfile, values: Mapping[str, float], title: str) -> pd.Series:
    labels = profile.frame.columns[pd.Index(profile.names).get_indexer(list(values))]
    return pd.Series(list(values.values()), labels, dtype=float, name=title)
