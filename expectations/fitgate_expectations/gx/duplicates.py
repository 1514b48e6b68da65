"""The Expectation on repeated rows."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.duplicates import DUPLICATES
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectDuplicateRowsToBeBelow(TableExpectation):
    """Expect under `threshold` of the rows to repeat an earlier row in every feature.

    If `target` is named, twins with different labels are counted too.

    Parameters
    ----------
    threshold : float, default=0.1
        The share that fails.
    target : str, optional
        The column of labels, which is no feature.
    columns, exclude : list of str, optional
        The columns to judge, by default all, and those to leave out.
    kinds : dict, optional
        Kinds of columns that should not be inferred, as in `{"zip": "category"}`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectDuplicateRowsToBeBelow
    >>> ExpectDuplicateRowsToBeBelow(target="churn").threshold
    0.1
    """

    threshold: Limit = limit_field(DUPLICATES)
    target: str | None = None

    check: ClassVar[Check] = DUPLICATES
    sentence: ClassVar[str] = (
        "The share of rows that repeat an earlier row must be below $threshold."
    )
