"""A typed column: how its cells become floats, and how floats become cells again."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.table import cells
from fitgate_expectations.table.cells import Level

#: The code of a level that is not among the column's `levels`: a new one, or a pooled one.
UNSEEN = -1.0
DAY = 86_400.0


class Kind(StrEnum):
    """What a column holds."""

    NUMBER = "number"
    FLAG = "flag"
    DATE = "date"
    CATEGORY = "category"
    IDENTIFIER = "identifier"
    TEXT = "text"
    CONSTANT = "constant"
    EMPTY = "empty"


#: Kinds whose values have an order: they take part in correlation and VIF.
ORDERED = frozenset({Kind.NUMBER, Kind.FLAG, Kind.DATE})
#: Kinds that a model can learn from.
FEATURES = ORDERED | {Kind.CATEGORY}


@dataclass(frozen=True)
class Column:
    """What was learned of one column, enough to encode new data in the same way.

    `levels` lists a category's levels by code, or the two words of a flag. `origin` is subtracted
    from huge integers. Legal values are multiples of `step`: 1 for integers, a day for plain
    dates, and 0 where any value will do. `rare` holds the levels that few rows share, and `pooled`
    says that such levels were taken out of `levels`, so that an unlisted one need not be new.
    """

    name: str
    kind: Kind
    levels: tuple[Level, ...] = ()
    origin: int = 0
    step: float = 0.0
    pooled: bool = False
    rare: frozenset[Level] = field(default=frozenset(), compare=False, repr=False)

    def shareable(self) -> Self:
        """The column without its rare levels, which it then encodes as `UNSEEN`."""
        if not self.rare:
            return self
        common = tuple(level for level in self.levels if level not in self.rare)
        return replace(self, levels=common, pooled=True, rare=frozenset())

    def encode(self, series: pd.Series) -> Floats:
        """Cells as floats, with NaN for a gap or an infinite value. Never write to the result.

        Dates become seconds and levels become codes. A kind that is no feature gives 0 for every
        observed cell, which is all that the missingness checks need.
        """
        if self.kind in ORDERED:
            values = self._ordered(series)
            infinite = np.isinf(values)
            return np.where(infinite, np.nan, values) if infinite.any() else values
        if self.kind is not Kind.CATEGORY and cells.holds_numbers(series):
            return np.where(np.isfinite(cells.numbers(series)), 0.0, np.nan)
        codes, found = cells.distinct(series)
        if self.kind is Kind.CATEGORY:
            known = np.array([self._codes.get(cells.as_level(v), UNSEEN) for v in found.tolist()])
        else:
            known = np.zeros(len(found))
        return cells.spread(np.where(cells.blank(found), np.nan, known), codes)

    def legal(self, values: Floats) -> Floats:
        """The nearest values that the column can hold."""
        return np.rint(values / self.step) * self.step if self.step else values

    def decode(self, values: Floats, like: pd.Series) -> Any:
        """Encoded values, without gaps, as an array of cells of the sort that `like` holds."""
        values = self.legal(values)
        if self.kind is Kind.CATEGORY or (self.levels and not cells.holds_numbers(like)):
            return np.array(self.levels, dtype=object)[values.astype(np.intp)]
        if self.kind is Kind.DATE:
            return self._times(values, like)
        exact = np.array([self.origin + int(v) for v in values], object) if self.origin else values
        if like.dtype.kind == "b":
            return values.astype(bool)
        if cells.holds_numbers(like):
            return exact
        native: list[Any] = [int(v) for v in exact] if self.step else exact.tolist()
        if (content := _content(like)) in ("string", "decimal"):
            native = [str(v) if content == "string" else Decimal(str(v)) for v in native]
        return np.array(native, dtype=object)

    def to_state(self) -> dict[str, Any]:
        """The column as JSON values."""
        state = {**asdict(self), "kind": self.kind.value, "levels": list(self.levels)}
        del state["rare"]
        return state

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The column that `to_state` stored."""
        return cls(**{**state, "kind": Kind(state["kind"]), "levels": tuple(state["levels"])})

    @cached_property
    def _codes(self) -> dict[Level, float]:
        # A file of new data may spell as text what the training frame held as numbers.
        spelled: dict[Level, float] = {str(level): code for code, level in enumerate(self.levels)}
        return spelled | {level: float(code) for code, level in enumerate(self.levels)}

    def _ordered(self, series: pd.Series) -> Floats:
        if self.kind is Kind.NUMBER:
            values = cells.numbers(series, self.origin)
        else:
            values = cells.flags(series) if self.kind is Kind.FLAG else cells.seconds(series)
        native = cells.holds_times if self.kind is Kind.DATE else cells.holds_numbers
        if not native(series):
            self._refuse_unreadable(series[np.isnan(values)].dropna())
        return values

    def _refuse_unreadable(self, unread: pd.Series) -> None:
        wrong = unread[~cells.folded(unread).isin(cells.GAP_WORDS).to_numpy()]
        if len(wrong):
            raise FitgateError(
                f"Column {self.name!r} should hold {self.kind}s, but row {wrong.index[0]} has "
                f"{str(wrong.iloc[0])[:60]!r}. Correct that cell, or empty it to make it a gap."
            )

    def _times(self, values: Floats, like: pd.Series) -> Any:
        ticks = np.rint(values * 1e6).astype(np.int64)
        content = _content(like)
        if like.dtype.kind == "m" or content.startswith("timedelta"):
            return pd.array(ticks.view("m8[us]"))
        moments = pd.DatetimeIndex(ticks.view("M8[us]"))
        if content == "string":
            return moments.strftime("%Y-%m-%d" if self.step == DAY else "%Y-%m-%d %H:%M:%S").array
        if content == "date":
            return moments.date
        zone = getattr(like.dt, "tz", None) if cells.holds_times(like) else None
        return (moments.tz_localize("UTC").tz_convert(zone) if zone else moments).array


def put(series: pd.Series, rows: Ints, new: Sequence[Any] | Any) -> pd.Series:
    """A copy of `series` with new cells at the positions `rows`. Other cells and the dtype stay."""
    array = series.array.copy()
    if isinstance(series.dtype, pd.CategoricalDtype):
        array = array.add_categories([v for v in pd.unique(new) if v not in array.categories])
    try:
        array[rows] = pd.array(new, dtype=array.dtype)
    except (TypeError, ValueError):
        # New data may bring a wholly empty column as floats, which cannot hold a level or a date.
        if series.count():
            raise
        return put(series.astype(object), rows, np.asarray(new, dtype=object))
    return pd.Series(array, index=series.index, name=series.name, dtype=array.dtype, copy=False)


def _content(series: pd.Series) -> str:
    is_category = isinstance(series.dtype, pd.CategoricalDtype)
    return str(types.infer_dtype(series.cat.categories if is_category else series, skipna=True))
