"""A fitted repair: everything needed to treat new data as the training table was treated."""

from __future__ import annotations

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.core.settings import Settings
from fitgate.files import Source
from fitgate.repair.frozen import FrozenTransformer
from fitgate.repair.steps.base import Step
from fitgate.repair.steps.computing import Computing
from fitgate.repair.steps.read import NewDataWarning as NewDataWarning
from fitgate.repair.steps.read import Read
from fitgate_expectations.errors import FitgateError, suggestion
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.table.frames import as_frame, column_names, is_spark_frame
from fitgate_expectations.wording import listed, option


@dataclass(eq=False)  # not frozen, since a Pipeline sets attributes on its steps
class Recipe(FrozenTransformer):
    """A fitted repair: a list of fitted steps. `fitgate.load` returns one.

    Parameters
    ----------
    settings : Settings
        The options that it was fitted with.
    inputs : tuple of str
        Every column of the training table.
    needed : tuple of Column
        The columns that new data must have: the kept features, and those that help to make them.
    outputs : tuple of str
        The repaired table's columns. Those that are no features, such as the target and the ids,
        are carried through only if new data has them.
    steps : tuple of Step
        What it does, in order.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> train = pd.DataFrame({"age": [30, 50, 40]})
    >>> recipe = fitgate.fix(train, impute="mean", track=False).recipe
    >>> recipe.transform(pd.DataFrame({"age": [None, 35]}))["age"].tolist()
    [40, 35]
    """

    settings: Settings
    inputs: tuple[str, ...]
    needed: tuple[Column, ...]
    outputs: tuple[str, ...]
    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        self.needed = tuple(column.shareable() for column in self.needed)

    @property
    def decisions(self) -> tuple[Decision, ...]:
        """Every choice, in the order it was made."""
        return tuple(decision for step in self.steps for decision in step.decisions)

    @property
    def holds_rows(self) -> bool:
        """Whether any step keeps rows of the training table."""
        return any(step.holds_rows for step in self.steps)

    def transform(self, table: Any) -> Any:
        """New data, as a frame or a path, with the same columns and fills. Never resamples."""
        if is_spark_frame(table):
            return self._transform_spark(table)
        frame = self.read(table).frame if isinstance(table, str | PathLike) else as_frame(table)
        labels = dict(zip(column_names(frame), frame.columns.tolist(), strict=True))
        self._require_needed(labels)
        reading = self._reading
        frame = reading.transform(frame)
        self._warn_of_surprises(frame, labels)
        for step in self.steps:
            frame = frame if step is reading else step.transform(frame)
        positions = {name: position for position, name in enumerate(column_names(frame))}
        kept = [positions[name] for name in self.outputs if name in positions]
        are_all = kept == list(range(len(positions)))
        frame = frame.copy(deep=False) if are_all else frame.take(kept, axis=1)
        return reading.with_trained_dtypes(frame)

    def read(self, path: str | PathLike[str], **options: Any) -> Source:
        """A file of new data, with each column read as the training table's was."""
        return self._reading.read(path, self.settings, options)

    def why(self, column: Any) -> tuple[str, ...]:
        """What happened to a column, and why, a sentence at a time."""
        name = str(column)
        known = list(dict.fromkeys((*self.inputs, *self.outputs)))
        if name not in known:
            raise FitgateError(f"This repair has no column {name!r}. {suggestion(name, known)}")
        own = [decision for decision in self.decisions if decision.column == name]
        story = [decision.reason for decision in own]
        if name in self.outputs:
            role = {self.settings.target: " as the target"} | dict.fromkeys(
                self.settings.ids, " as an id"
            )
            story.insert(0, f"Kept {name!r}{role.get(name, '')}.")
        elif any(needed.name == name for needed in self.needed):
            story.append("Other columns are filled or made from it, so new data must bring it.")
        if stood_for := [d.column for d in self.decisions if d.represented_by == name]:
            story.append(f"It stands for {listed(stood_for, most=20)}.")
        return tuple(story)

    @property
    def _reading(self) -> Read:
        """The step that reads. A stored imputer or selector has none, and is given its cells."""
        found = (step for step in self.steps if isinstance(step, Read))
        return next(found, None) or Read((), None, None, knows_styles=False)

    def _transform_spark(self, frame: Any) -> Any:
        from fitgate_expectations.engines.spark.rows import Rows

        self._require_needed(frame.columns)
        rows, used = Rows.of(frame), {*self.outputs, *(column.name for column in self.needed)}
        rows = rows.narrowed(name for name in rows.aliases if name in used)
        for step in self.steps:
            rows = step.transform_spark(rows)
        return rows.narrowed(name for name in self.outputs if name in rows.aliases).data

    def _require_needed(self, names: Collection[str]) -> None:
        if absent := [column.name for column in self.needed if column.name not in names]:
            computing = (step for step in self.steps if isinstance(step, Computing))
            sources = {column.name for step in computing for column in step.columns}
            helps = sources.union(self.outputs).isdisjoint(absent)
            lean = f", or repair again with {option('lean', True)}, to fill from kept columns alone"
            raise FitgateError(
                f"The table lacks {listed(absent)}, which this repair needs"
                f"{' to fill gaps' if helps else ''}. Add what is absent{lean if helps else ''}."
            )

    def _warn_of_surprises(self, frame: pd.DataFrame, labels: dict[str, Any]) -> None:
        is_batch = len(frame) > 1
        for column in self.needed:
            if column.kind is Kind.CATEGORY:
                self._reading.warn_of_levels(column, frame[labels[column.name]])
            may_be_empty = is_batch and column.name in self.outputs
            if may_be_empty and _is_empty(column, frame[labels[column.name]]):
                fills = any(step.name == "impute" for step in self.steps)
                fate = "Every cell is filled." if fills else "It is kept as it is."
                warnings.warn(f"{column.name!r} is empty. {fate}", NewDataWarning, stacklevel=3)


def _is_empty(column: Column, series: pd.Series) -> bool:
    """The first cells settle most columns."""
    return all(np.isnan(column.encode(part)).all() for part in (series.iloc[:64], series))
