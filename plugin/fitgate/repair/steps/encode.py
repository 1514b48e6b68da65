"""Turns every feature into floats that any model takes."""

from typing import Self

from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step


class Encode(Step):
    name = "encode"

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        return None
