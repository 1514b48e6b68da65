"""Reads new data as the training table was read."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import pandas as pd

from fitgate.gate.opening import with_yes_no_target
from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step

if TYPE_CHECKING:
    from fitgate_expectations.engines.spark.rows import Rows


@dataclass(frozen=True, eq=False)
class Read(Step):
    """Opening the training table did this already, so fitting only notes how."""

    name = "read"

    target: str | None
    positive_above: float | None

    @classmethod
    def fit(cls, draft: Draft) -> Self:
        return cls((), draft.settings.target, draft.settings.positive_above)

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        return with_yes_no_target(frame, self.target, self.positive_above)

    def transform_spark(self, rows: "Rows") -> "Rows":
        from fitgate.gate import spark

        return spark.with_yes_no_target(rows, self.target, self.positive_above)
