"""Leaves out the rows whose labels are likely wrong."""

from typing import Self

from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step


class CleanLabels(Step):
    name = "clean_labels"

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        return None
