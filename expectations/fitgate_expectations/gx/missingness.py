"""The Expectation on the share of gaps."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.missingness import MISSINGNESS
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectMissingnessToBeBelow(TableExpectation):
    """Expect under `threshold` of each column to be missing.

    Nulls, infinite numbers, blank text and a lone `?` are gaps. If `target` is named, its missing
    labels are reported apart, since they cannot be filled.
    """

    threshold: Limit = limit_field(MISSINGNESS)
    target: str | None = None

    check: ClassVar[Check] = MISSINGNESS
    sentence: ClassVar[str] = "Each column's share of missing cells must be below $threshold."
