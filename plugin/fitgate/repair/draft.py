"""A table part-way through its repair. A step decides what to do; a draft does it to the data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from fitgate.core.decisions import Decision, surviving
from fitgate.core.results import Measurement
from fitgate.core.settings import Settings
from fitgate.core.table import Table, feature_names
from fitgate.remedies.impute.base import Imputer
from fitgate.repair.signal.trial import Trial
from fitgate_expectations.findings import Finding
from fitgate_expectations.table.cells import Level


class Replayable(Protocol):
    """A fitted step, as far as a draft needs to know it."""

    def transform(self, frame: Any) -> Any: ...

    def transform_spark(self, rows: Any) -> Any: ...


class Draft(ABC):
    """The table, and what the steps so far have settled.

    Attributes
    ----------
    profile, real_rows : Profile
        The table as it now stands, and the same without invented rows.
    observed : Profile
        The labelled rows, before any cell was changed.
    table : Table
        The table as it was opened.
    numeric : bool
        Whether the output must be floats that any model takes.
    inputs : tuple of str
        The columns that the table came with.
    usable : tuple of str
        The features that were not set aside, whether or not they were dropped since.
    features : list of str
        The features that are kept so far, added ones included.
    leaks : sequence of str
        The columns that give the target away.
    needed : set of str
        The columns that new data must bring even if they are dropped.
    decisions : list of Decision
        Those of the steps so far.
    steps : list of Step
        The fitted steps so far.
    trial : Trial or None
        With a target, the rows and scores that show what the repair costs a model.
    findings_before : sequence of Finding
        The first check's, if there was one.
    measurements : list of Measurement
        What the steps measured, for the last report.
    changes : list of DataFrame
        What cleaning changed so far, in parts of `FixResult.changes`.
    row_origin, filled, class_weights
        As in `FixResult`.
    """

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table, self.settings, profile = table, settings, table.profile
        self.numeric = False
        self.profile = self.real_rows = self.observed = profile
        self.inputs = profile.names
        self.usable = feature_names(profile, settings)
        self.features = list(self.usable)
        self.leaks: Sequence[str] = ()
        self.needed: set[str] = set()
        self.decisions: list[Decision] = []
        self.steps: list[Replayable] = []
        self.trial: Trial | None = None
        self.findings_before: Sequence[Finding] = ()
        self.measurements: list[Measurement] = []
        self.changes: list[Any] = []
        self.filled: Mapping[str, Any] = {}
        self.class_weights: Mapping[Level, float] | None = None

    def remove_dropped(self) -> None:
        """Take the dropped columns out of the table, once no later step needs them."""
        if len(left := surviving(self.profile.names, self.decisions)) < len(self.profile.names):
            self.narrow(left)

    @property
    @abstractmethod
    def data(self) -> Any:
        """The table as it now stands."""

    @property
    @abstractmethod
    def row_origin(self) -> Any:
        """Where each row came from."""

    @abstractmethod
    def drop_unlabelled(self, target: str) -> None:
        """Leave out the rows that have no label."""

    @abstractmethod
    def narrow(self, names: Sequence[str]) -> None:
        """Keep these columns alone."""

    @abstractmethod
    def apply(self, step: Replayable) -> None:
        """Do to the table what a fitted step does to new data."""

    @abstractmethod
    def impute(self, imputer: Imputer, predictors: Sequence[str]) -> list[Decision]:
        """Fit the imputer on `predictors`, and fill the columns that it was told to."""

    @abstractmethod
    def resample(self, carried: Sequence[str]) -> list[Decision]:
        """Even out the classes. The `carried` columns never feed a distance."""
