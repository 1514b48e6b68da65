"""What a step declares. Fitting, storing, logging and printing each loop over a list of these."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.repair.draft import Draft
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Finding

if TYPE_CHECKING:
    from fitgate_expectations.engines.spark.rows import Rows


@dataclass(frozen=True, eq=False)
class Step(ABC):
    """One step of a repair. The class fits it, and an instance is the fitted step.

    A subclass is a frozen dataclass whose fields hold what `fit` learned.
    """

    #: Its name in a decision, a run and a stored repair.
    name: ClassVar[str]
    #: The options that have a say in it.
    options: ClassVar[tuple[str, ...]] = ()

    decisions: tuple[Decision, ...]

    @classmethod
    @abstractmethod
    def fit(cls, draft: Draft) -> Self | None:
        """Learn the step and take the draft through it, unless the options leave it out.

        A column is dropped by a decision to drop it. It stays at hand for later steps.
        """

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """New data, after this step. It has every needed column, and keeps every row."""
        return frame

    def transform_spark(self, rows: "Rows") -> "Rows":
        """`transform`, on Spark."""
        if type(self).transform is not Step.transform:
            raise FitgateError(f"The step {self.name!r} cannot run on Spark. Pass a pandas frame.")
        return rows

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterable[Finding]:
        """The repaired table's findings, given what this step did or was not allowed to do."""
        return findings

    def restricted_to(self, names: Collection[str]) -> Self:
        """The step without what it knows of columns other than those that the recipe uses."""
        return self

    @property
    def holds_rows(self) -> bool:
        """Whether its state contains rows of the training table."""
        return False

    def state(self) -> dict[str, Any]:
        """What `fit` learned, as JSON values and NumPy arrays."""
        return {one.name: getattr(self, one.name) for one in fields(self)[1:]}

    @classmethod
    def from_state(cls, decisions: tuple[Decision, ...], state: Mapping[str, Any]) -> Self:
        """The step that `state` stored."""
        return cls(decisions, **state)
