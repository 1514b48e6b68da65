"""Little's test as a plain function of a table."""

from typing import Any

import numpy as np

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.missing.mcar import McarResult, little_test
from fitgate_expectations.stats.normal.em import estimate_normal
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.table.frames import as_frame

_TOLERANCE = 1e-6


def mcar_test(df: Any) -> McarResult:
    """Little's test that values are missing completely at random, on the raw values.

    It assumes normal columns, and rejects too often on skewed ones. The gate tests normal scores.

    Parameters
    ----------
    df : DataFrame
        A pandas, Polars or Arrow table. Numbers, flags and dates take part.

    Returns
    -------
    McarResult
        `statistic`, `df`, `pvalue` and the number of `patterns`. A small p-value says that the
        gaps depend on the observed values. Without gaps, `df` is 0 and `pvalue` is 1.

    Examples
    --------
    >>> import fitgate, numpy as np, pandas as pd
    >>> table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "b"])
    >>> fitgate.mcar_test(table.assign(b=table.b.mask(table.a > 1))).pvalue < 0.001
    True
    """
    profile = FrameProfile(as_frame(df), screen=False)
    names = profile.of_kind(profile.names, ORDERED)
    if not (names and profile.row_count):
        raise FitgateError(
            "The table has no numbers, flags or dates for Little's test to compare. Pass some."
        )
    values = profile.matrix(names)
    return little_test(values, estimate_normal(values, tolerance=_TOLERANCE), np.isnan(values))
