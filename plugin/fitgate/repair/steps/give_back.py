"""Gives back, as residual columns, what selection cost a model."""

from typing import Self

from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step


class GiveBack(Step):
    name = "give_back"

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        return None
