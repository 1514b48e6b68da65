"""The Expectation on noisy attributes."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.noise import NOISE
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectAttributeNoiseToBeBelow(TableExpectation):
    """Expect under `threshold` of each column's cells to be contradicted by the rest of their row.

    The details also hold PANDA's ranking of the columns.
    """

    threshold: Limit = limit_field(NOISE)

    check: ClassVar[Check] = NOISE
    sentence: ClassVar[str] = (
        "Each column's share of cells that their row contradicts must be below $threshold."
    )
