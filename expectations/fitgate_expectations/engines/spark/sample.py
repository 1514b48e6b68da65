"""The bounded reference sample. It depends on the seed and the cells, not on where rows lie."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.spark.counts import distinct_counts
from fitgate_expectations.engines.spark.jobs import as_pandas, fetched
from fitgate_expectations.engines.spark.rows import KEY, Rows
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import MAX_LEVELS
from fitgate_expectations.table.cells import holds_numbers
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.table.conventions import Conventions

#: The Spark setting that overrides the sample's number of rows.
SAMPLE_ROWS_SETTING = "spark.fitgate.sampleRows"
_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 50_000, 10_000_000, 100
_ALL_DIFFERENT = (Kind.IDENTIFIER, Kind.TEXT)
# More repeats than this say no more about whether values identify rows.
_MOST_REPEATS = 3


def sample_size(rows: Rows) -> int:
    """About how many rows the sample has. A table that has no more is taken whole."""
    setting = rows.frame.sparkSession.conf.get(SAMPLE_ROWS_SETTING, None)
    if setting is None:
        return min(_MOST_ROWS, _MOST_CELLS // len(rows.aliases))
    if not setting.isdecimal() or int(setting) < _FEWEST_ROWS:
        raise FitgateError(
            f"{SAMPLE_ROWS_SETTING} cannot be {setting!r}. "
            f"Use a whole number from {_FEWEST_ROWS} up."
        )
    return int(setting)


def draw(rows: Rows, share: float) -> pa.Table:
    """This share of the keyed rows, measured, in the order of their keys."""
    names = list(rows.aliases)
    if share >= 1:
        return fetched(rows.measured(names, KEY)).sort_by(KEY).drop_columns(KEY)
    # Twins share a key, so a plain cut by key would take all of them or none.
    chance = f"pmod(xxhash64({KEY}), 1000000007) / 1000000007D"
    twins = rows.frame.groupBy(KEY).count()
    picks = twins.selectExpr(KEY, f"floor(`count` * {share!r}D + {chance}) AS times")
    picked = rows.measured(names, KEY).join(picks.where("times > 0").hint("broadcast"), KEY)
    table = fetched(picked.dropDuplicates([KEY])).sort_by(KEY)
    repeated = np.arange(len(table)).repeat(table["times"].to_numpy())
    return table.drop_columns([KEY, "times"]).take(repeated)


class SampleProfile(FrameProfile):
    """The profile of a sample of `rows`, whose columns are described as the whole table's are."""

    def __init__(
        self,
        sample: pa.Table,
        extremes: Sequence[pa.Array],
        kinds: Mapping[str, str],
        conventions: Conventions,
        rows: Rows,
        table_rows: int,
    ) -> None:
        super().__init__(as_pandas(sample, sample.column_names), kinds, conventions)
        self._rows, self._table_rows = rows, table_rows
        self._evidence = {
            name: pa.chunked_array([*drawn.chunks, _lacking(drawn, found)])
            for name, drawn, found in zip(self.names, sample.columns, extremes, strict=True)
        }

    def column(self, name: str) -> Column:
        column = self._as_sampled(name)
        if not self._is_suspect(name) or self._identifies_rows(name):
            return column
        key = ("unscreened", name)
        return self.once(key, lambda: self._described(self.evidence(name), screen=False))

    def evidence(self, name: str) -> pd.Series:
        """The column's sampled cells, and the extremes that are not among them."""
        return as_pandas(pa.table([self._evidence[name]], [name]), [name])[name]

    def _as_sampled(self, name: str) -> Column:
        def compute() -> Column:
            if name in self.kinds:
                return self._described(self.evidence(name))
            column = self._described(scaled := self._scaled_down(name))
            is_same = scaled.dtype.kind != "i" or column.kind is Kind.IDENTIFIER
            return column if is_same else self._described(self.evidence(name))

        return self.once(("column", name), compute)

    def _scaled_down(self, name: str) -> pd.Series:
        """The evidence, with distinct integers put in order as densely as the table has them."""
        series = self.evidence(name)
        if series.dtype.kind != "i" or series.hasnans or not series.is_unique:
            return series
        lowest, span = int(series.min()), int(series.max()) - int(series.min()) + 1
        if not self._table_rows <= span < 2**32:
            return series
        steps = np.linspace(0, ceil(span * len(series) / self._table_rows) - 1, len(series))
        return pd.Series(lowest + np.rint(steps).astype(np.int64), name=name)

    def _is_suspect(self, name: str) -> bool:
        """Whether the column may pass for an identifier only since a sample has few repeats."""
        inferred = name not in self.kinds and self.row_count != self._table_rows
        return inferred and self._as_sampled(name).kind in _ALL_DIFFERENT

    def _identifies_rows(self, name: str) -> bool:
        """Whether the evidence still does so when it repeats as often as the table's cells."""

        def compute() -> bool:
            distinct, observed = self._distinct_counts[name]
            series = self._scaled_down(name).dropna()
            if distinct > MAX_LEVELS and not holds_numbers(series):
                return True
            size = ceil(series.nunique() * min(observed / distinct, _MOST_REPEATS))
            repeated = series.iloc[np.arange(size) % len(series)]
            return self._described(repeated).kind in _ALL_DIFFERENT

        return self.once(("identifies rows", name), compute)

    @cached_property
    def _distinct_counts(self) -> dict[str, tuple[int, int]]:
        return distinct_counts(self._rows, [*filter(self._is_suspect, self.names)])


def _lacking(drawn: pa.ChunkedArray, extremes: pa.Array) -> pa.Array:
    extremes = extremes.cast(drawn.type)
    return extremes.filter(pc.invert(pc.is_in(extremes, drawn.combine_chunks())))
