"""The Expectation over the labels check."""

from typing import ClassVar

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.labels import LABELS
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectLabelNoiseToBeBelow(TableExpectation):
    threshold: Limit = limit_field(LABELS)

    check: ClassVar[Check] = LABELS
    sentence: ClassVar[str] = "$threshold"
