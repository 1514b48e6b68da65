"""The Expectation that every cell is what its column holds."""

from typing import ClassVar, Literal

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.unreadable import UNREADABLE
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectCellsToBeReadable(TableExpectation):
    """Expect each column of numbers, dates or flags to hold nothing else but gaps.

    Parameters
    ----------
    threshold : float, default=1
        The number of unreadable cells at which a column fails.
    target : str, optional
        A column that must also be something to predict, and so no identifier or free text.
    target_kind : {"class", "count", "continuous"}, optional
        What the target is said to be.
    columns, exclude : list of str, optional
        The columns to judge (by default, all), and those to leave out.

    Examples
    --------
    >>> import fitgate.expectations as fxe, great_expectations as gx, pandas as pd
    >>> table = pd.DataFrame({"price": ["1.5", "2.5", "ERROR", "4.0", "5.5"]})
    >>> source = gx.get_context(mode="ephemeral").data_sources.pandas_default
    >>> source.read_dataframe(table).validate(fxe.ExpectCellsToBeReadable()).success
    False
    """

    threshold: Limit = limit_field(UNREADABLE)
    target: str | None = None
    target_kind: Literal["class", "count", "continuous"] | None = None

    check: ClassVar[Check] = UNREADABLE
    sentence: ClassVar[str] = "Each column's number of unreadable cells must be below $threshold."
