"""Judges new data against the training table."""

from typing import Self

from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step


class Watch(Step):
    name = "watch"

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        return None
