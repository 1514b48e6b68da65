"""The Expectation on noisy attributes."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.noise import NOISE
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectAttributeNoiseToBeBelow(TableExpectation):
    """Expect under `threshold` of each column's cells to be contradicted by the rest of their row.

    A value far outside its own column counts too. The details also hold PANDA's ranking.

    Parameters
    ----------
    threshold : float, default=0.03
        The share that fails.
    columns, exclude : list of str, optional
        The columns to judge, by default all, and those to leave out.
    kinds : dict, optional
        Kinds of columns that should not be inferred, as in `{"zip": "category"}`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectAttributeNoiseToBeBelow
    >>> ExpectAttributeNoiseToBeBelow(exclude=["fare"]).threshold
    0.03
    """

    threshold: Limit = limit_field(NOISE)

    check: ClassVar[Check] = NOISE
    sentence: ClassVar[str] = (
        "Each column's share of cells that their row contradicts must be below $threshold."
    )
