"""The Expectation on columns that are no features."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.uninformative import UNINFORMATIVE
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectColumnsToBeInformative(TableExpectation):
    """Expect no column to be constant, empty, an identifier or free text.

    The observed value is the number of such columns, and it fails from `threshold`.

    Parameters
    ----------
    threshold : float, default=1
        The number of such columns that fails.
    columns, exclude : list of str, optional
        The columns to judge, by default all, and those to leave out.
    kinds : dict, optional
        Kinds of columns that should not be inferred, as in `{"zip": "category"}`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectColumnsToBeInformative
    >>> ExpectColumnsToBeInformative(exclude=["customer"]).threshold
    1
    """

    threshold: Limit = limit_field(UNINFORMATIVE)

    check: ClassVar[Check] = UNINFORMATIVE
    sentence: ClassVar[str] = (
        "The number of constant, empty, identifier and free-text columns must be below $threshold."
    )
