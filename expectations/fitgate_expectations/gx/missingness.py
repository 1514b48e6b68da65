"""The Expectation on the share of gaps."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.missingness import MISSINGNESS
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectMissingnessToBeBelow(TableExpectation):
    """Expect under `threshold` of each column to be missing.

    Nulls, infinite numbers, blank text, a lone `?` and spellings such as `NA` are gaps.

    Parameters
    ----------
    threshold : float, default=0.05
        The share of gaps at which a column fails.
    target : str, optional
        A column whose missing labels are reported apart, since they cannot be filled.
    columns, exclude : list of str, optional
        The columns to judge (by default, all), and those to leave out.

    Examples
    --------
    >>> import fitgate.expectations as fxe, great_expectations as gx, pandas as pd
    >>> table = pd.DataFrame({"age": ["31", "NA", "45", "52"]})
    >>> batch = gx.get_context(mode="ephemeral").data_sources.pandas_default.read_dataframe(table)
    >>> batch.validate(fxe.ExpectMissingnessToBeBelow()).result["observed_value"]
    0.25
    """

    threshold: Limit = limit_field(MISSINGNESS)
    target: str | None = None

    check: ClassVar[Check] = MISSINGNESS
    sentence: ClassVar[str] = "Each column's share of missing cells must be below $threshold."
