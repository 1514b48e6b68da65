"""The Expectation on how strongly categories go with other columns."""

from typing import ClassVar

from fitgate_expectations.checks.association import ASSOCIATION
from fitgate_expectations.checks.base import Check
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectCategoricalAssociationToBeBelow(TableExpectation):
    """Expect no category to go with another column as strongly as `threshold`.

    Categories and flags are judged by Cramér's V, and numbers by the correlation ratio of their
    ranks. Both are corrected for bias, so that many levels do not look like association. Levels of
    several categories that mark the very same rows fail too.

    Parameters
    ----------
    threshold : float, default=0.7
        The association that fails.
    kinds, gaps, decimal, date_format : optional
        How the columns are read, as in `fitgate.check`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectCategoricalAssociationToBeBelow
    >>> ExpectCategoricalAssociationToBeBelow(threshold=0.9).threshold
    0.9
    """

    threshold: Limit = limit_field(ASSOCIATION)

    check: ClassVar[Check] = ASSOCIATION
    sentence: ClassVar[str] = "A category's association with any column must be below $threshold."
