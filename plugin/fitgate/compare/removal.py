"""Removes known values from a table, by chance or as other values dictate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fitgate.core.study_options import SHARE, mechanism_named
from fitgate.remedies.base import named_columns, random_source, with_gaps
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.table.frames import as_frame
from fitgate_expectations.wording import listed

#: The log odds of removal rise by this much from the lowest value to the highest.
_SLOPE = 4.0


def remove_values(
    table: Any,
    columns: Any,
    rate: float = 0.2,
    mechanism: str = "MCAR",
    *,
    driver: Any = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """A copy of a table in which several columns have each lost a share of their known values.

    Parameters
    ----------
    table : DataFrame
        A pandas, Polars or Arrow table. It is never changed.
    columns : label or sequence of labels
        The columns to remove values from. Integers and booleans become nullable.
    rate : float, default=0.2
        The share of each column's observed cells to remove, at most 0.9.
    mechanism : {"MCAR", "MAR", "NI"}, default="MCAR"
        Cells go by chance alone, more often where another column is high, or more often where
        they are high themselves.
    driver : label, optional
        The other column, under MAR. By default, each column's is the untouched number, flag or
        date that it correlates with most.
    random_state : int, RandomState or None, default=0

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"age": range(20, 70), "height": range(150, 200)})
    >>> fitgate.remove_values(table, "age", rate=0.2).isna().sum().tolist()
    [10, 0]
    """
    mechanism, rate = mechanism_named(mechanism), SHARE.validated("rate", rate)
    profile, random = FrameProfile(as_frame(table), screen=False), random_source(random_state)
    names = list(dict.fromkeys(named_columns(columns, profile.names, "a column to remove from")))
    if driver is not None and mechanism != "MAR":
        raise FitgateError(f"Under {mechanism} no other column has a say. Leave `driver` out.")
    drivers = _drivers(profile, names, driver) if mechanism == "MAR" else names
    if mechanism != "MCAR" and (unordered := set(drivers) - {*profile.of_kind(drivers, ORDERED)}):
        raise FitgateError(
            f"{mechanism} goes by how high a value is, and the values of "
            f"{listed(sorted(unordered))} have no order. Name numbers, flags or dates."
        )
    gappy = profile.frame.copy()
    for name, deciding in zip(names, drivers, strict=True):
        urge = random.logistic(size=len(gappy))
        if mechanism != "MCAR":
            urge += _SLOPE * _ranks(profile.values(deciding))
        known = np.flatnonzero(~np.isnan(profile.values(name)))
        removed = np.zeros(len(gappy), dtype=bool)
        removed[known[np.argsort(-urge[known])[: round(rate * len(known))]]] = True
        gappy.isetitem(profile.names.index(name), with_gaps(profile.series(name), removed))
    return gappy


def _drivers(profile: FrameProfile, names: Sequence[str], driver: Any) -> list[str]:
    if driver is not None:
        (given,) = named_columns([driver], profile.names, "the driver")
        if given in names:
            raise FitgateError(f"The driver {given!r} must stay observed. Remove from others only.")
        return [given] * len(names)
    untouched = profile.of_kind([name for name in profile.names if name not in names], ORDERED)
    if not untouched:
        raise FitgateError(
            "Under MAR an observed number, flag or date decides which values go, and none is "
            "left. Remove values from fewer columns."
        )
    # A driver that is unrelated to the column would make MAR the same as MCAR.
    matrix = profile.correlations([*names, *untouched], "spearman").matrix
    strengths = np.nan_to_num(np.abs(matrix[: len(names), len(names) :]), nan=-1)
    return [untouched[position] for position in strengths.argmax(axis=1)]


def _ranks(values: Floats) -> Floats:
    """Ranks from 0 to 1, with a gap in the middle."""
    ranks: Floats = pd.Series(values).rank(pct=True).fillna(0.5).to_numpy()
    return ranks
