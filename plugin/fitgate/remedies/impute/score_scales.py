"""How one column enters the normal model: a number as its score, a category as indicators."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.normal.copula import Quantiles

#: A column is lumpy when one value takes this share of it, as in flags and zero-heavy counts.
_LUMP_SHARE = 0.3
_FEWEST_LEVEL_ROWS = 2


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
        return self.quantiles.to_scores(values)[:, None]

    def to_state(self) -> dict[str, Any]:
        """The scale as arrays."""
        grid = self.quantiles
        return {"grid": np.array([grid.values, grid.below, grid.through])}


@dataclass(frozen=True)
class LevelScale:
    """A category's commonest `codes`, and the shares of those and then of all the others, if any.

    The commonest level is the baseline. Each further share has an indicator.
    """

    codes: Floats
    shares: Floats
    level_count: int

    @classmethod
    def of(cls, values: Floats, most_indicators: int) -> Self:
        """The scale of a column of codes."""
        counts = np.bincount(values[~np.isnan(values)].astype(np.intp))
        common = max(1, int(np.count_nonzero(counts >= _FEWEST_LEVEL_ROWS)))
        all_fit = common == np.count_nonzero(counts) <= most_indicators + 1
        codes = np.argsort(-counts, kind="stable")[
            : common if all_fit else min(common, most_indicators)
        ]
        rows = np.append(counts[codes], counts.sum() - counts[codes].sum())
        return cls(codes.astype(float), rows[rows > 0] / counts.sum(), len(counts))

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
        slots = self._slots[np.where(known, values, 0).astype(np.intp)]
        return np.where(known[:, None], slots[:, None] == np.arange(1, self.width + 1), np.nan)

    def to_state(self) -> dict[str, Any]:
        """The scale as arrays and a count."""
        return {"codes": self.codes, "shares": self.shares, "level_count": self.level_count}

    @cached_property
    def _slots(self) -> Floats:
        slots = np.full(self.level_count, float(len(self.codes)))
        slots[self.codes.astype(np.intp)] = np.arange(len(self.codes))
        return slots


Scale = NumberScale | LevelScale


def scale_from_state(state: Mapping[str, Any]) -> Scale:
    """The scale that `to_state` stored."""
    return NumberScale(Quantiles(*state["grid"])) if "grid" in state else LevelScale(**state)
