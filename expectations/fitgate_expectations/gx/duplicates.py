"""The Expectation on repeated rows."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.duplicates import DUPLICATES
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectDuplicateRowsToBeBelow(TableExpectation):
    """Expect under `threshold` of the rows to repeat an earlier row in every feature.

    If `target` is named, twins with different labels are counted too.
    """

    threshold: Limit = limit_field(DUPLICATES)
    target: str | None = None

    check: ClassVar[Check] = DUPLICATES
    sentence: ClassVar[str] = (
        "The share of rows that repeat an earlier row must be below $threshold."
    )
