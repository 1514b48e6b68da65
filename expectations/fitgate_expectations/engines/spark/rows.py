"""A Spark DataFrame whose columns go by plain aliases, so that no name ever needs quoting."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd
from pyspark.sql import DataFrame, types

from fitgate_expectations.table.frames import column_names

#: The column that holds a seeded hash of each row's cells, and so stands in for a row number.
KEY = "key"

_AS_THEY_ARE = (
    *(types.BooleanType, types.IntegralType, types.FloatType, types.DoubleType, types.StringType),
    *(types.TimestampType, types.TimestampNTZType, types.DayTimeIntervalType),
)
_NESTED = (types.ArrayType, types.MapType, types.StructType, types.VariantType)
_DIGITS_IN_A_LONG = 18


@dataclass(frozen=True)
class Rows:
    """`aliases` maps the table's names to columns of `frame`, which may have others."""

    frame: DataFrame
    aliases: Mapping[str, str]

    @classmethod
    def of(cls, frame: DataFrame) -> Self:
        """The rows of a user's DataFrame. Repeated names are refused."""
        names = column_names(pd.DataFrame(columns=frame.columns))
        aliases = {name: f"c{position}" for position, name in enumerate(names)}
        return cls(frame.toDF(*aliases.values()), aliases)

    @property
    def data(self) -> DataFrame:
        """The table under its own names."""
        return self.frame.select(*self.aliases.values()).toDF(*self.aliases)

    def field(self, name: str) -> types.StructField:
        """A column's type and metadata."""
        return self._fields[self.aliases[name]]

    def narrowed(self, names: Iterable[str]) -> Self:
        """Some columns, in the order given."""
        aliases = {name: self.aliases[name] for name in names}
        dropped = set(self.aliases.values()).difference(aliases.values())
        return type(self)(self.frame.drop(*dropped), aliases)

    def keyed(self, seed: int) -> Self:
        """The same rows with a `KEY`."""
        return replace(self, frame=self.frame.selectExpr("*", f"{self.hash(seed)} AS {KEY}"))

    def hash(self, seed: int) -> str:
        """SQL for a 64-bit hash of a row's cells."""
        # Spark's hash passes over a null, which would make (1, null) the twin of (null, 1).
        parts = (f"isnull({alias}), {self._hashable(name)}" for name, alias in self.aliases.items())
        return f"xxhash64({seed}L, {', '.join(parts)})"

    def measured(self, names: Sequence[str], *also: str) -> DataFrame:
        """These columns in types that pandas holds natively, and then the columns in `also`."""
        casts = (f"{self.measurable(name)} AS m{at}" for at, name in enumerate(names))
        return self.frame.selectExpr(*casts, *also)

    def measurable(self, name: str) -> str:
        """SQL for a column as numbers, times or text."""
        alias, held = self.aliases[name], self.field(name).dataType
        if isinstance(held, _AS_THEY_ARE):
            return alias
        if isinstance(held, types.DecimalType):
            whole = held.scale == 0 and held.precision <= _DIGITS_IN_A_LONG
            return f"CAST({alias} AS {'BIGINT' if whole else 'DOUBLE'})"
        if isinstance(held, types.DateType):
            return f"CAST({alias} AS TIMESTAMP_NTZ)"
        if isinstance(held, types.BinaryType):
            return f"hex({alias})"
        return f"CAST({alias} AS STRING)"

    def _hashable(self, name: str) -> str:
        alias = self.aliases[name]
        return f"to_json({alias})" if isinstance(self.field(name).dataType, _NESTED) else alias

    @cached_property
    def _fields(self) -> dict[str, types.StructField]:
        return {field.name: field for field in self.frame.schema}
