"""The Expectation on association between categories."""

from typing import ClassVar

from fitgate_expectations.checks.association import ASSOCIATION
from fitgate_expectations.checks.base import Check
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectCategoricalAssociationToBeBelow(TableExpectation):
    """Expect no two categories to have a Cramér's V of `threshold` or more.

    V is corrected for bias, so that many levels do not look like association.
    """

    threshold: Limit = limit_field(ASSOCIATION)

    check: ClassVar[Check] = ASSOCIATION
    sentence: ClassVar[str] = "Cramér's V between any two categories must be below $threshold."
