"""Empties contradicted cells, for the imputer to refill."""

from typing import Self

from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step


class CleanCells(Step):
    name = "clean_cells"

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        return None
