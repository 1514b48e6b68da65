"""How one column enters the normal model: a number as its score, a category as indicators."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.normal.copula import Quantiles

#: A column is lumpy when one value takes this share of it, as in flags and zero-heavy counts.
_LUMP_SHARE = 0.3


class Choices(NamedTuple):
    """The values that a gap may take, with their shares and their points in the model.

    `centre` is the mean point of the observed cells.
    """

    values: Floats
    shares: Floats
    points: Floats
    centre: Floats


@dataclass(frozen=True)
class NumberScale:
    """A number, flag or date. Only a lumpy one has `choices`; others map back from any score."""

    quantiles: Quantiles

    @property
    def width(self) -> int:
        """The model columns that it takes: none if it is constant."""
        return int(len(self.quantiles.values) > 1)

    @cached_property
    def choices(self) -> Choices | None:
        """The grid, if the column is lumpy."""
        shares, points = self.quantiles.shares, self.quantiles.scores[:, None]
        if shares.max() < _LUMP_SHARE:
            return None
        return Choices(self.quantiles.values, shares, points, shares @ points)

    def points(self, values: Floats) -> Floats:
        """Cells as rows of model columns."""
        return (
            self.quantiles.to_scores(values)[:, None] if self.width else np.empty((len(values), 0))
        )

    def to_state(self) -> dict[str, Any]:
        """The scale as arrays."""
        grid = self.quantiles
        return {"grid": np.array([grid.values, grid.below, grid.through]), "scores": grid.scores}


@dataclass(frozen=True)
class LevelScale:
    """A category's commonest `codes`, and the shares of those and then of all the others, if any.

    The commonest level is the baseline. Each further share has an indicator. If rare levels were
    `pooled`, a level without a code is among the others.
    """

    codes: Floats
    shares: Floats
    level_count: int
    pooled: bool = False

    @classmethod
    def of(cls, values: Floats, most_indicators: int) -> Self:
        """The scale of a column of codes."""
        counts = np.bincount(values[values >= 0].astype(np.intp), minlength=1)
        pooled, levels = np.count_nonzero(values < 0), np.count_nonzero(counts)
        all_fit = levels + bool(pooled) <= most_indicators + 1
        codes = np.argsort(-counts, kind="stable")[: levels if all_fit else most_indicators]
        rows = np.append(counts[codes], counts.sum() + pooled - counts[codes].sum())
        return cls(codes.astype(float), rows[rows > 0] / rows.sum(), len(counts), bool(pooled))

    @property
    def width(self) -> int:
        """The model columns that it takes."""
        return len(self.shares) - 1

    @cached_property
    def choices(self) -> Choices:
        """The levels that have a share of their own."""
        shares = self.shares[: len(self.codes)]
        return Choices(self.codes, shares, self.points(self.codes), self.shares[1:])

    def points(self, values: Floats) -> Floats:
        """Cells as rows of model columns. An unseen level says as little as a gap."""
        known = (values >= 0) & (values < self.level_count)
        slots = self._slots[np.where(known, values, -1).astype(np.intp)]
        known |= self.pooled & (values < 0)
        return np.where(known[:, None], slots[:, None] == np.arange(1, self.width + 1), np.nan)

    def to_state(self) -> dict[str, Any]:
        """The scale as arrays and a count."""
        return asdict(self)

    @cached_property
    def _slots(self) -> Floats:
        slots = np.full(self.level_count + 1, float(len(self.codes)))
        slots[self.codes.astype(np.intp)] = np.arange(len(self.codes))
        return slots


Scale = NumberScale | LevelScale


def scale_from_state(state: Mapping[str, Any]) -> Scale:
    """The scale that `to_state` stored."""
    if "grid" not in state:
        return LevelScale(**state)
    grid = Quantiles.ranked(*state["grid"])
    return NumberScale(replace(grid, scores=state.get("scores", grid.scores)))
