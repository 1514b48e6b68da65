"""The Expectation on columns that give the target away."""

from typing import ClassVar, Literal

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.leakage import LEAKAGE
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectTargetLeakageToBeBelow(TableExpectation):
    """Expect no single column to predict `target` with a score of `threshold` or more.

    The score is measured out of sample, on a column's values and on its being missing.
    """

    target: str
    threshold: Limit = limit_field(LEAKAGE)
    target_kind: Literal["class", "count", "continuous"] | None = None

    check: ClassVar[Check] = LEAKAGE
    sentence: ClassVar[str] = (
        "Each column alone must predict $target with a score below $threshold."
    )
