"""The Expectation over the unreadable check."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.unreadable import UNREADABLE
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectCellsToBeReadable(TableExpectation):
    threshold: Limit = limit_field(UNREADABLE)

    check: ClassVar[Check] = UNREADABLE
    sentence: ClassVar[str] = "$threshold"
