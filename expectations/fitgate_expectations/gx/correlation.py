"""The Expectation on pairwise correlation."""

from typing import ClassVar, Literal

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.correlation import CORRELATION
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectCorrelationToBeBelow(TableExpectation):
    """Expect no two numbers, flags or dates to have a correlation of `threshold` or more.

    The magnitude is judged, on the rows that each pair shares.

    Parameters
    ----------
    threshold : float, default=0.7
        The magnitude that fails.
    method : {"spearman", "pearson", "kendall"}, default="spearman"
        The correlation to use.
    columns, exclude : list of str, optional
        The columns to judge, by default all, and those to leave out.
    kinds : dict, optional
        Kinds of columns that should not be inferred, as in `{"zip": "category"}`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectCorrelationToBeBelow
    >>> ExpectCorrelationToBeBelow(exclude=["churn"]).threshold
    0.7
    """

    threshold: Limit = limit_field(CORRELATION)
    method: Literal["spearman", "pearson", "kendall"] = "spearman"

    check: ClassVar[Check] = CORRELATION
    sentence: ClassVar[str] = (
        "The size of the $method correlation between any two columns must be below $threshold."
    )
