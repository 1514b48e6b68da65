"""A step that computes new columns of floats from each row's own cells, on pandas and Spark."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table.columns import Column

if TYPE_CHECKING:
    from fitgate_expectations.engines.spark.rows import Rows


@dataclass(frozen=True, eq=False)
class Computing(Step):
    """It reads `columns`. What it makes comes last, and replaces any column of the same name."""

    columns: tuple[Column, ...] = ()

    @property
    @abstractmethod
    def made(self) -> list[str]:
        """The names of the new columns."""

    @abstractmethod
    def compute(self, values: dict[str, Floats]) -> list[Floats]:
        """The new columns, from the encoded `columns`."""

    def applied_to(self, draft: Draft) -> Self:
        """Take the draft through this step, whose `columns` new data must then bring."""
        draft.needed.update(column.name for column in self.columns)
        draft.apply(self)
        return self

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not (made := self.made):
            return frame
        labels = {str(label): label for label in frame.columns.tolist()}
        new = pd.DataFrame(self._computed(frame, labels).T, frame.index, made, copy=False)
        if replaced := [labels[name] for name in made if name in labels]:
            frame = frame.drop(columns=replaced)
        return pd.concat([frame, new], axis=1)

    def transform_spark(self, rows: "Rows") -> "Rows":
        import pyarrow as pa
        from pyspark.sql import types

        from fitgate_expectations.engines.spark.jobs import as_pandas, tables
        from fitgate_expectations.engines.spark.rows import Rows

        if not self.made:
            return rows
        read = [column.name for column in self.columns]
        given = rows.measured(read, "*")
        aliases = {name: f"{self.name}{at}" for at, name in enumerate(self.made)}

        def add(batches: Any) -> Iterator[pa.RecordBatch]:
            for table in tables(iter(batches)):
                new = self._computed(as_pandas(table, read), {name: name for name in read})
                result = table.select(range(len(read), table.num_columns))
                for alias, values in zip(aliases.values(), new, strict=True):
                    result = result.append_column(alias, pa.array(values, from_pandas=True))
                yield from result.to_batches()

        fields = [types.StructField(alias, types.DoubleType()) for alias in aliases.values()]
        schema = types.StructType([*given.schema.fields[len(read) :], *fields])
        return Rows(given.mapInArrow(add, schema), {**rows.aliases, **aliases})

    def state(self) -> dict[str, Any]:
        return super().state() | {"columns": [column.to_state() for column in self.columns]}

    @classmethod
    def from_state(cls, decisions: tuple[Decision, ...], state: Mapping[str, Any]) -> Self:
        columns = tuple(map(Column.from_state, state.get("columns", ())))
        return super().from_state(decisions, {**state, "columns": columns})

    def _computed(self, frame: pd.DataFrame, labels: Mapping[str, Any]) -> Floats:
        values = {one.name: one.encode(frame[labels[one.name]]) for one in self.columns}
        return np.array(self.compute(values), np.float64).reshape(len(self.made), len(frame))
