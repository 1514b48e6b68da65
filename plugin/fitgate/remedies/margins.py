"""What a remedy knows of one column alone, and how that column's cells are read and written."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from datetime import date
from decimal import Decimal
from itertools import chain, count
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.observed import extremes, observed_sums
from fitgate_expectations.table.cells import (
    Level,
    as_level,
    distinct,
    exceeds_float,
    holds_numbers,
    holds_times,
)
from fitgate_expectations.table.columns import UNSEEN, Column, Kind, put
from fitgate_expectations.table.conforming import conformed, require_readable

_FEW_ROWS = 200
_SPECIMENS = {"string": "", "date": date.min, "decimal": Decimal(0)}


@dataclass(frozen=True)
class Margin:
    """A column's encoded range and its centre: the mean, or the commonest level.

    `content` is what pandas calls the cells, such as "string". `gap_level` is the level that a
    category's gaps become, or None if they are predicted. It is the last of `column.levels` if the
    training rows had gaps.
    """

    column: Column
    lowest: float
    highest: float
    centre: float
    content: str
    gap_level: Level | None = None

    @classmethod
    def measure(cls, column: Column, values: Floats, series: pd.Series, own_level: bool) -> Self:
        """The margin of `series`, which `column` encodes as `values`, not all of them gaps."""
        lowest, highest = extremes(values)
        if highest > 2**53 and exceeds_float(series):  # the float may have rounded up
            highest = float(np.nextafter(highest, lowest))
        content = pd.api.types.infer_dtype(series)
        if column.kind is not Kind.CATEGORY:
            count, total, _ = observed_sums(values)
            return cls(column, lowest, highest, total / count, content)
        observed = values[~np.isnan(values)]
        commonest = float(np.bincount(observed.astype(np.intp)).argmax())
        level = _spare_level(series, column.levels) if own_level else None
        if level is not None and len(observed) < len(values):
            column = replace(column, levels=(*column.levels, level))
        return cls(column, lowest, highest, commonest, content, level)

    @classmethod
    def shareable(cls, column: Column, values: Floats, series: pd.Series, own_level: bool) -> Self:
        """As `measure`, but fit to be stored: it holds nothing that few rows share.

        Each end of the range is the mean of the few values nearest to it. Rare levels are pooled,
        so cells must be encoded anew, with `read`.
        """
        if column.kind is not Kind.CATEGORY:
            margin = cls.measure(column, values, series, own_level)
            # Of very few values, both ends may fall on one side of the mean.
            ends = np.clip([*_shared_range(values), margin.centre], margin.lowest, margin.highest)
            return replace(margin, lowest=float(ends.min()), highest=float(ends.max()))
        shared = column.shareable()
        codes = shared.encode(series)
        rows = np.bincount(codes[codes >= 0].astype(np.intp), minlength=1)
        # Where every level is rare, none can be predicted.
        level = _spare_level(series, column.levels) if own_level or not shared.levels else None
        if level is not None and np.isnan(codes).any():
            shared = replace(shared, levels=(*shared.levels, level))
        content = pd.api.types.infer_dtype(series)
        return cls(shared, 0.0, len(rows) - 1.0, float(rows.argmax()), content, level)

    @property
    def gap_code(self) -> float:
        """The code of `gap_level`."""
        levels = self.column.levels
        return len(levels) - 1.0 if levels[-1:] == (self.gap_level,) else UNSEEN

    def read(self, series: pd.Series) -> Any:
        """The encoded cells. Infinite values may remain, for the caller to turn into gaps."""
        if self._is_plain(series):
            return series.to_numpy()
        if self.column.levels and len(series) <= _FEW_ROWS and not holds_numbers(series):
            # Looking up a few known levels is far quicker than the general way.
            codes = [self._code(cell) for cell in series.tolist()]
            if None not in codes:
                return codes
        require_readable(self.column, series)
        return self.column.encode(series)

    def write(self, series: pd.Series, rows: Ints, values: Floats) -> Any:
        """The column's cells with encoded `values` at `rows`; a NaN there takes the centre."""
        if isinstance(series.dtype, pd.SparseDtype):
            return pd.array(self.write(series.sparse.to_dense(), rows, values), dtype=series.dtype)
        if self.column.pooled and not self.column.levels and self.gap_level is None:
            return series.array
        if holds_numbers(series) and not self._fits_among(series):
            series = conformed(self.column, series)
        like, every_row = series, len(rows) == len(series)
        if every_row and self.content in _SPECIMENS and series.dtype.name in ("object", "float64"):
            # Nothing but gaps: only the training rows can tell what sort of cell belongs here.
            series, like = series.astype(object), pd.Series([_SPECIMENS[self.content]])
        elif every_row and self.column.kind is Kind.DATE and not holds_times(series):
            empty = pd.Series(index=series.index, dtype=self.column.dtype or self._times)
            series = like = empty if series.dtype.name in ("object", "float64") else series
        values = np.where(np.isnan(values), self.centre, values).clip(self.lowest, self.highest)
        if self._is_plain(series):
            cells = series.to_numpy(copy=True)
            cells[rows] = self.column.legal(values)
            return cells
        new = self._cells(values, like)
        if every_row and isinstance(series.dtype, pd.StringDtype):
            return pd.array(new, dtype=series.dtype)
        return put(series, rows, new)

    def to_state(self) -> dict[str, Any]:
        """The margin as JSON values."""
        return {**asdict(self), "column": self.column.to_state()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The margin that `to_state` stored."""
        return cls(**{**state, "column": Column.from_state(state["column"])})

    @property
    def _times(self) -> str:
        return "timedelta64[us]" if self.content.startswith("timedelta") else "datetime64[us]"

    def _fits_among(self, numbers: pd.Series) -> bool:
        """Whether a fill suits new data that came as numbers: no word, and no rounded fraction."""
        if self.column.kind is Kind.CATEGORY:
            return self.content != "string"
        return bool(self.column.step) or numbers.dtype.kind == "f"

    def _is_plain(self, series: pd.Series) -> bool:
        dtype = series.dtype
        as_they_are = self.column.kind in (Kind.NUMBER, Kind.FLAG) and not self.column.origin
        return as_they_are and isinstance(dtype, np.dtype) and dtype.kind in "biuf"

    def _code(self, cell: Any) -> float | None:
        if isinstance(cell, str):
            return self.column.codes.get(cell)
        return np.nan if pd.isna(cell) is True else None

    def _cells(self, values: Floats, like: pd.Series) -> Any:
        """Encoded values as cells that the dtype of `like` can hold."""
        if self.gap_level is not None:
            return np.full(len(values), self.gap_level, dtype=object)
        new = self.column.decode(np.rint(values) if like.dtype.kind in "iu" else values, like)
        if self.column.kind is Kind.CATEGORY and self.content != "string":
            # Levels such as intervals are stored as text, and must become the cell again.
            found = like.cat.categories if like.dtype.name == "category" else distinct(like)[1]
            own = {as_level(cell): cell for cell in found.tolist()}
            return pd.Series([own.get(level, level) for level in new], dtype=object).to_numpy()
        # Arrow refuses digits that it has no room for.
        arrow = getattr(like.dtype, "pyarrow_dtype", pa.null())
        if pa.types.is_decimal(arrow):
            return [round(cell, arrow.scale) for cell in new]
        return (
            new.as_unit(arrow.unit)
            if self.column.kind is Kind.DATE and hasattr(arrow, "unit")
            else new
        )


def spare_name(stem: str, taken: Collection[Any]) -> str:
    """`stem`, or else the first of `stem_2`, `stem_3` and so on that is not taken."""
    names = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(name for name in names if name not in taken)


def _shared_range(values: Floats) -> list[float]:
    few = min(FEWEST_SHARING_ROWS, int(np.count_nonzero(~np.isnan(values))))
    # A gap sorts last, whatever its sign.
    lowest, highest = (np.sort(np.partition(v, few - 1)[:few]) for v in (values, -values))
    return [_unheld_mean(lowest), _unheld_mean(-highest)]


def _unheld_mean(inwards: Floats) -> float:
    """Evenly spaced values have one of their number as their mean, so it then moves inwards."""
    mean = inwards.mean()
    return float(mean + (inwards[-1] - mean) / 8 * (mean in inwards))


def _spare_level(series: pd.Series, levels: Collection[Level]) -> Level | None:
    """A new level that the dtype can hold, if there is one."""
    dtype = series.dtype
    if any(isinstance(level, str | bool) for level in levels):
        holds_text = dtype.name in ("object", "category") or isinstance(
            series.dropna().iloc[0], str
        )
        return spare_name("missing", levels) if holds_text else None
    held = dtype.categories.dtype if dtype.name == "category" else dtype
    codes = range(-1, -(2**63), -1)
    if held.kind in "iu":
        limits = np.iinfo(f"{held.kind}{held.itemsize}")
        codes = range(-1 if limits.min else limits.max, limits.min - 1, -1)
    taken = set(levels)
    return next((code for code in codes if code not in taken), None)
