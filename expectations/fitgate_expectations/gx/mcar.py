"""The Expectation on why values are missing."""

from typing import ClassVar

from great_expectations.compatibility import pydantic

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.mcar import MCAR
from fitgate_expectations.gx.base import Limit, TableExpectation


class ExpectMissingnessToBeCompletelyRandom(TableExpectation):
    """Expect Little's test not to reject, at level `alpha`, that gaps fall by chance alone.

    The observed value is the p-value.

    Parameters
    ----------
    alpha : float, default=0.01
        The p-value at or below which it fails.
    columns, exclude : list of str, optional
        The columns to judge, by default all, and those to leave out.
    kinds : dict, optional
        Kinds of columns that should not be inferred, as in `{"zip": "category"}`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectMissingnessToBeCompletelyRandom
    >>> ExpectMissingnessToBeCompletelyRandom(severity="info").alpha
    0.01
    """

    alpha: Limit = pydantic.Field(defaults.MCAR_ALPHA, gt=0, lt=1)

    check: ClassVar[Check] = MCAR
    sentence: ClassVar[str] = (
        "Gaps must fall completely at random, by Little's test at level $alpha."
    )
    limit_key: ClassVar[str] = "alpha"
