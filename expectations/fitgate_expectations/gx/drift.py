"""The Expectation over the drift check."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.drift import DRIFT
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectColumnsToMatchReference(TableExpectation):
    threshold: Limit = limit_field(DRIFT)

    check: ClassVar[Check] = DRIFT
    sentence: ClassVar[str] = "$threshold"
