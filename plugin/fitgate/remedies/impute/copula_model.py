"""A Gaussian copula of an encoded table: each column's scale, and one normal over them all."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from fitgate.remedies.impute.score_scales import (
    Choices,
    LevelScale,
    NumberScale,
    Scale,
    scale_from_state,
)
from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.normal.augmentation import Prior
from fitgate_expectations.stats.normal.conditional import (
    Normal,
    fill_gaps,
    precision_of,
    row_blocks,
)
from fitgate_expectations.stats.normal.copula import Quantiles
from fitgate_expectations.stats.normal.em import estimate_normal
from fitgate_expectations.threads import blocks, in_threads

#: The categories share this many indicators, with each one's part kept between the two bounds.
_INDICATORS, _FEWEST_EACH, _MOST_EACH = 100, 3, 30
_TOLERANCE = 5e-3
_BLOCK_ROWS = 16_384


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

    def points(self, matrix: Floats) -> Floats:
        """Rows of the table as a new row-major matrix of model columns."""
        points = np.empty((len(matrix), self.spans[-1].stop))

        def place(rows: slice) -> None:
            for scale, span, values in zip(self.scales, self.spans, matrix[rows].T, strict=True):
                points[rows, span] = scale.points(values)

        in_threads(place, blocks(len(matrix), _BLOCK_ROWS))
        return points

    def gaps(self, matrix: Floats, wanted: Mask) -> Iterator[tuple[int, Ints]]:
        """Each wanted column that the model can fill, with the rows where it has a gap."""
        missing = np.isnan(matrix)
        for j in np.flatnonzero(missing.any(axis=0) & wanted & self.modelled).tolist():
            yield j, np.flatnonzero(missing[:, j])


@dataclass(frozen=True)
class CopulaModel:
    """A layout, and the normal that EM fitted to `rows` rows of its points."""

    layout: Layout
    normal: Normal
    rows: int

    @classmethod
    def fit(cls, layout: Layout, points: Floats) -> Self:
        """The model of a training table's points."""
        estimate = estimate_normal(points, ridge=_ridge(*points.shape), tolerance=_TOLERANCE)
        return cls(layout, Normal.of_covariance(estimate.mean, estimate.covariance), len(points))

    def prior(self, rows: int) -> Prior:
        """The prior for sampling a table of so many rows.

        The fitted model stands in for whatever that table lacks of the training table's size, so
        the training rows never count twice and a few new rows never have to stand alone.
        """
        ridge = _ridge(self.rows, len(self.normal.mean))
        return Prior(self.normal, ridge, max(0, self.rows - rows))

    def expected(self, matrix: Floats) -> Floats:
        """Each row's points as deviations from the mean, with gaps at their expected values."""
        deviations = self.layout.points(matrix)
        deviations -= self.normal.mean
        fill_gaps(deviations, self.normal.precision)
        return deviations

    def fill_best(self, matrix: Floats, wanted: Mask, deviations: Floats) -> None:
        """Fill gaps in place with the conditional median, or a category's likeliest level."""
        for j, rows in self.layout.gaps(matrix, wanted):
            scale, span = self.layout.scales[j], self.layout.spans[j]
            if scale.choices is None:
                matrix[rows, j] = self.values_at(j, deviations[rows, span.start])
                continue
            odds = _odds(scale.choices, span, self.normal, deviations[rows])
            picked = odds.argmax(axis=1) if isinstance(scale, LevelScale) else _pick(odds, 0.5)
            matrix[rows, j] = scale.choices.values[picked]

    def values_at(self, j: int, deviations: Floats) -> Floats:
        """The values of number column `j` whose scores deviate so far from the mean."""
        return self._values(j, self.normal.mean[self.layout.spans[j]] + deviations)

    def drawn(
        self, matrix: Floats, points: Floats, normal: Normal, rng: np.random.Generator
    ) -> Floats:
        """A copy of `matrix`, whose points are `points`, with its gaps drawn under `normal`."""
        completed = matrix.copy(order="F")
        for rows in row_blocks(points):
            self._draw_block(completed[rows], points[rows] - normal.mean, normal, rng)
        return completed

    def to_state(self) -> dict[str, Any]:
        """The model as JSON values and arrays."""
        return {
            "scales": [scale.to_state() for scale in self.layout.scales],
            "mean": self.normal.mean,
            "covariance": self.normal.covariance,
            "rows": self.rows,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The model that `to_state` stored."""
        layout = Layout([scale_from_state(scale) for scale in state["scales"]])
        return cls(layout, Normal.of_covariance(state["mean"], state["covariance"]), state["rows"])

    def _draw_block(
        self, matrix: Floats, deviations: Floats, normal: Normal, rng: np.random.Generator
    ) -> None:
        """Settle lumpy columns and categories on legal values, then draw the rest given those."""
        trial = deviations.copy()
        fill_gaps(trial, normal.precision, rng=rng)
        for j, rows in self.layout.gaps(matrix, self.layout.modelled):
            choices, span = self.layout.scales[j].choices, self.layout.spans[j]
            if choices:
                odds = _odds(choices, span, normal, trial[rows])
                picked = _pick(odds, rng.random((len(rows), 1)))
                matrix[rows, j] = choices.values[picked]
                trial[rows, span] = choices.points[picked] - normal.mean[span]
                deviations[rows, span] = trial[rows, span]
        fill_gaps(deviations, normal.precision, rng=rng)
        for j, rows in self.layout.gaps(matrix, self.layout.modelled):
            at = self.layout.spans[j].start
            matrix[rows, j] = self._values(j, normal.mean[at] + deviations[rows, at])

    def _values(self, j: int, scores: Floats) -> Floats:
        scale = self.layout.scales[j]
        assert isinstance(scale, NumberScale)
        return scale.quantiles.from_scores(scores)


def _ridge(rows: int, width: int) -> float:
    """One row's worth of prior, growing so that rows and prior always outnumber the columns."""
    return max(1.0, width**2 / (4 * rows))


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
