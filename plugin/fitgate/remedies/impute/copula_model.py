"""A Gaussian copula of an encoded table: each column's scale, and normals over them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, Literal, Self

import numpy as np

from fitgate.remedies.impute.score_scales import (
    Choices,
    LevelScale,
    NumberScale,
    Scale,
    scale_from_state,
)
from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.normal.conditional import Normal, fill_gaps, precision_of
from fitgate_expectations.stats.normal.copula import Quantiles
from fitgate_expectations.stats.normal.factors import Factors
from fitgate_expectations.stats.normal.mixture import Mixtures
from fitgate_expectations.stats.normal.model_choice import (
    WIDE,
    choose_mixtures,
    fit_normal,
    fixed_sample,
)
from fitgate_expectations.threads import at_once, blocks, in_threads

#: The categories share this many indicators, with each one's part kept between the two bounds.
_INDICATORS, _FEWEST_EACH, _MOST_EACH = 100, 3, 30
#: The model is fitted on so many rows at most.
MOST_ROWS = 100_000
_BLOCK_ROWS = 8_192


@dataclass(frozen=True)
class Layout:
    """Where each column of the table lies among the model's columns."""

    scales: Sequence[Scale]

    @classmethod
    def of(cls, matrix: Floats, categorical: Sequence[bool]) -> Self:
        """The layout of a training matrix."""
        each = min(_MOST_EACH, max(_FEWEST_EACH, _INDICATORS // max(1, sum(categorical))))

        def measure(j: int) -> Scale:
            values = matrix[:, j]
            return (
                LevelScale.of(values, each) if categorical[j] else NumberScale(Quantiles.of(values))
            )

        return cls(in_threads(measure, range(len(categorical))))

    @cached_property
    def spans(self) -> list[slice]:
        """The model columns of each table column."""
        ends = accumulate((scale.width for scale in self.scales), initial=0)
        return [slice(*span) for span in pairwise(ends)]

    @cached_property
    def modelled(self) -> Mask:
        """The table columns that vary, and so are in the model."""
        return np.array([scale.width > 0 for scale in self.scales])

    def points(self, matrix: Floats, order: Literal["C", "F"] = "C") -> Floats:
        """Rows of the table as a new matrix of model columns."""
        points = np.empty((len(matrix), self.spans[-1].stop), order=order)

        def place(rows: slice) -> None:
            cells = zip(self.scales, matrix[rows].T, strict=True)
            columns = [scale.points(values).T for scale, values in cells]
            points[rows] = np.concatenate(columns).T

        in_threads(place, blocks(len(matrix), _BLOCK_ROWS))
        return points

    def gaps(self, matrix: Floats, wanted: Mask) -> Iterator[tuple[int, Ints]]:
        """Each wanted column that the model can fill, with the rows where it has a gap."""
        missing = np.isnan(matrix)
        for j in np.flatnonzero(missing.any(axis=0) & wanted & self.modelled).tolist():
            yield j, np.flatnonzero(missing[:, j])


@dataclass(frozen=True)
class CopulaModel:
    """A layout, the normal of a table of `rows` rows, and mixtures if those fill it better.

    A table that is far wider than long has `factors`, from which the normal follows.
    """

    layout: Layout
    normal: Normal
    rows: int
    mixtures: Mixtures | None = None
    factors: Factors | None = None

    @classmethod
    def fit(cls, matrix: Floats, categorical: Sequence[bool]) -> Self:
        """The model of a training matrix, from a bounded sample of its rows."""
        sample = fixed_sample(matrix, MOST_ROWS) if len(matrix) > MOST_ROWS else matrix
        layout = Layout.of(sample, categorical)
        points = layout.points(sample, "F")
        if points.shape[1] > max(WIDE, 2 * len(points)):
            factors = Factors.of(points)
            return cls(layout, factors.normal(), len(matrix), factors=factors)
        column_of = np.repeat(np.arange(len(layout.scales)), [s.width for s in layout.scales])
        mixtures, normal = at_once(
            partial(choose_mixtures, points, column_of, len(matrix)),
            partial(fit_normal, points),
            rows=len(points),
        )
        return cls(layout, normal, len(matrix), mixtures)

    def expected(self, points: Floats, rng: np.random.Generator | None = None) -> Floats:
        """Points as deviations from the normal's mean, with gaps as it expects, or draws, them."""
        deviations = points - self.normal.mean
        fill_gaps(deviations, self.normal.precision, rng=rng)
        return deviations

    def fill_best(self, matrix: Floats, wanted: Mask, points: Floats, as_chances: Mask) -> None:
        """Fill gaps in place with a central value, or a category's likeliest level.

        The flags marked `as_chances` get their chance of being set.
        """
        if self.mixtures:
            deviations = self.mixtures.completed(points) - self.normal.mean
        else:
            deviations = self.expected(points)
        for j, rows in self.layout.gaps(matrix, wanted):
            scale, span = self.layout.scales[j], self.layout.spans[j]
            if isinstance(scale, LevelScale):
                matrix[rows, j] = scale.codes[self._level_odds(j, deviations[rows]).argmax(axis=1)]
            elif self.mixtures or scale.choices is None or as_chances[j]:
                matrix[rows, j] = self.values_at(j, deviations[rows, span.start])
            else:
                odds = _odds(scale.choices, span, self.normal, deviations[rows])
                matrix[rows, j] = scale.choices.values[_pick(odds, 0.5)]

    def values_at(self, j: int, deviations: Floats) -> Floats:
        """The values of number column `j` whose scores deviate so far from the mean."""
        scale = self.layout.scales[j]
        assert isinstance(scale, NumberScale)
        return scale.quantiles.from_scores(self.normal.mean[self.layout.spans[j]] + deviations)

    def drawn(self, matrix: Floats, points: Floats, rng: np.random.Generator) -> Floats:
        """A copy of `matrix`, whose points are `points`, with its gaps drawn under the normal."""
        completed, deviations = matrix.copy(order="F"), self.expected(points, rng)
        for j, rows in self.layout.gaps(matrix, self.layout.modelled):
            choices, span = self.layout.scales[j].choices, self.layout.spans[j]
            if choices:
                odds = _odds(choices, span, self.normal, deviations[rows])
                completed[rows, j] = choices.values[_pick(odds, rng.random((len(rows), 1)))]
            else:
                completed[rows, j] = self.values_at(j, deviations[rows, span.start])
        return completed

    def to_state(self) -> dict[str, Any]:
        """The model as JSON values and arrays."""
        return {
            "scales": [scale.to_state() for scale in self.layout.scales],
            "mean": self.normal.mean,
            "covariance": None if self.factors else self.normal.covariance,
            "factors": self.factors and self.factors._asdict(),
            "rows": self.rows,
            "mixtures": self.mixtures and asdict(self.mixtures),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The model that `to_state` stored."""
        layout = Layout([scale_from_state(scale) for scale in state["scales"]])
        if stored := state.get("factors"):
            factors = Factors(**stored)
            return cls(layout, factors.normal(), state["rows"], factors=factors)
        normal, stored = (
            Normal.of_covariance(state["mean"], state["covariance"]),
            state.get("mixtures"),
        )
        return cls(layout, normal, state["rows"], Mixtures(**stored) if stored else None)

    def _level_odds(self, j: int, deviations: Floats) -> Floats:
        choices, span = self.layout.scales[j].choices, self.layout.spans[j]
        assert choices is not None
        if not self.mixtures:
            return _odds(choices, span, self.normal, deviations)
        chances = deviations[:, span] + self.normal.mean[span]
        return np.column_stack([1 - chances.sum(axis=1), chances])[:, : len(choices.values)]


def _odds(choices: Choices, span: slice, normal: Normal, deviations: Floats) -> Floats:
    """Each choice's relative chance in each completed row, given the row's other columns.

    It is the choice's share times how much denser its point is given the row than overall. For a
    flag or a category, that is linear discriminant analysis.
    """
    own = normal.precision[span, span]
    points, centred = choices.points - normal.mean[span], choices.points - choices.centre
    overall = (centred @ precision_of(normal.covariance[span, span]) * centred).sum(axis=1)
    pull = deviations @ normal.precision[:, span] - deviations[:, span] @ own
    logs = np.log(choices.shares) + (overall - (points @ own * points).sum(axis=1)) / 2
    logs = logs - pull @ points.T
    return np.asarray(np.exp(logs - logs.max(axis=1, keepdims=True)))


def _pick(odds: Floats, quantile: float | Floats) -> Ints:
    """The choice at a quantile of each row's odds."""
    running = odds.cumsum(axis=1)
    return np.asarray((running < quantile * running[:, -1:]).sum(axis=1))
