"""Chained equations: match each incomplete column in turn, given the latest draws of the others."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.matrices import standardise
from fitgate_expectations.stats.missing.matching import Matching, Singles, Strata, places_among
from fitgate_expectations.stats.normal.copula import normal_scores
from fitgate_expectations.stats.ranks import rank
from fitgate_expectations.stats.stepwise import forward_selection
from fitgate_expectations.threads import in_threads

#: A chain has converged when its last draw is less correlated than this with its start.
MEMORY_LIMIT = 0.05
_PLANNED_MEMORY = 0.009
_FEWEST_STEPS, _MOST_STEPS = 3, 80
_COLUMN_STEPS = 5_000
_MOST_LEVELS = 30
#: So many predictors are taken however weak, since leaving one out shrinks its effect to zero.
_UNTESTED_PREDICTORS = 16
_MOST_PREDICTORS, _DONORS_PER_PREDICTOR = 100, 4
#: A tail is open if it reaches so many deviations from the mean, and ends in no heap of rows.
_LONG_TAIL, _HEAP = 3.0, 5


class Draw(NamedTuple):
    """A column's gaps: the donor of each, and what is added to the donor's value, mostly 0."""

    donors: Ints
    excess: Floats


#: The draw of each incomplete column.
Draws = dict[int, Draw]


class Convergence(NamedTuple):
    """How well the chains of a multiple imputation mixed.

    Parameters
    ----------
    steps : int
        How many times a chain drew each column.
    autocorrelation : float
        The highest, from one step to the next, of the mean of any column's draws, less what
        chance adds to the highest of so many.

    Examples
    --------
    >>> mixed = Convergence(steps=10, autocorrelation=0.5)
    >>> round(mixed.memory, 3), mixed.converged
    (0.001, True)
    """

    steps: int
    autocorrelation: float

    @property
    def memory(self) -> float:
        """The correlation of a chain's last draw with its start."""
        return float(self.autocorrelation**self.steps)

    @property
    def converged(self) -> bool:
        """Whether the chains have forgotten where they started."""
        return self.memory < MEMORY_LIMIT


@serial_blas()
def run_chains(
    values: Floats,
    categorical: Mask,
    starts: Sequence[Mapping[int, Floats]],
    rngs: Sequence[np.random.Generator],
) -> tuple[list[Draws], Convergence]:
    """A chain's last draws for each generator. Chains double until they have converged.

    Each of `starts` has first guesses at the gaps of every incomplete column. No column is empty.
    """
    table = _Table(values, categorical)
    chains = [table.nearest_donors(start) for start in starts]
    features = table.completed(chains[0])
    products = (features @ features.T).astype(float) / len(values)
    covariance = products - np.outer(products[0], products[0])
    equations = in_threads(lambda j: _Equation.of(table, j, features, covariance), chains[0])
    traces: list[list[list[float]]] = [[] for _ in chains]

    def run(draws: Draws, trace: list[list[float]], rng: np.random.Generator) -> None:
        features = table.completed(draws)
        while len(trace) < steps:
            trace.append([])
            for equation in equations:
                draws[j := equation.column] = equation.draw(features, rng)
                trace[-1].append(float(table.put(features, j, draws[j])[-1].mean()))

    if len(equations) < 2:  # then no draw depends on another
        steps = 1
        in_threads(run, chains, traces, rngs)
        return chains, Convergence(steps, 0.0)
    limit = min(_MOST_STEPS, max(_FEWEST_STEPS, _COLUMN_STEPS // len(equations)))
    steps = min(limit, _planned_steps([len(one.gaps) / len(values) for one in equations]))
    while True:
        in_threads(run, chains, traces, rngs)
        convergence = Convergence(steps, _autocorrelation(np.array(traces)))
        if convergence.converged or steps == limit:
            return chains, convergence
        steps = min(limit, 2 * steps)


class _Table:
    """The columns as features: a row of ones, and then a span of rows for each column."""

    def __init__(self, values: Floats, categorical: Mask) -> None:
        self.values, self.categorical = values, categorical
        self.observed = [np.flatnonzero(~np.isnan(column)) for column in values.T]
        self.gaps = [np.flatnonzero(np.isnan(column)) for column in values.T]
        parts = in_threads(self._features, range(values.shape[1]))
        ends = np.cumsum([1, *map(len, parts)]).tolist()
        self.spans = list(map(slice, ends, ends[1:]))
        self.features = np.vstack([np.ones((1, len(values)), np.float32), *parts])
        self._ascending = {
            j: rank(values[:, j]).order for j, rows in enumerate(self.gaps) if len(rows)
        }

    def nearest_donors(self, start: Mapping[int, Floats]) -> Draws:
        draws = {}
        for j, rows in self._ascending.items():
            places = places_among(self.values[:, j][rows], start[j]).clip(max=len(rows) - 1)
            draws[j] = Draw(rows[places], np.zeros(len(places)))
        return draws

    def completed(self, draws: Draws) -> Singles:
        features = self.features.copy()
        for j, draw in draws.items():
            self.put(features, j, draw)
        return features

    def put(self, features: Singles, j: int, draw: Draw) -> Singles:
        cells = features[self.spans[j]].take(draw.donors, axis=1)
        if draw.excess.any():
            cells[0] += draw.excess / np.nanstd(self.values[:, j])
        features[self.spans[j], self.gaps[j]] = cells
        return cells

    def open_ends(self, j: int) -> tuple[float, float]:
        """A number's standardised extremes, or infinity at an end that may be its natural limit."""
        rows = self._ascending[j]
        scaled, few = self.features[self.spans[j].start, rows], min(_HEAP, len(rows))
        falls = scaled[0] < min(-_LONG_TAIL, scaled[few - 1]) and self.values[rows[0], j] < 0
        rises = scaled[-1] > max(_LONG_TAIL, scaled[-few]) and self.values[rows[-1], j] > 0
        return scaled[0] if falls else -np.inf, scaled[-1] if rises else np.inf

    def _features(self, j: int) -> Singles:
        """A number as its value and its normal score; a category as its commonest levels."""
        column = self.values[:, [j]]
        if self.categorical[j]:
            codes, counts = np.unique(column[self.observed[j]], return_counts=True)
            common = np.argsort(-counts, kind="stable")[: max(1, len(codes) - 1)][:_MOST_LEVELS]
            scales = (codes[common, None] == column.T).astype(float)
        else:
            scales = np.vstack([column.T, normal_scores(column).T])
        standardise(scales.T)
        spreads = np.sqrt(np.square(scales[:, self.observed[j]]).mean(axis=1, keepdims=True))
        return np.asarray(scales / np.where(spreads, spreads, 1), np.float32)


@dataclass(frozen=True)
class _Equation:
    """How one column is drawn. Its `targets` are features, each with the strata that it needs.

    Where gaps favour a long tail, its far end has no donor left. A row that predicts a value
    beyond `ends` keeps its lead over its donor, in units of `spread`.
    """

    column: int
    predictors: list[int]
    donors: Ints
    gaps: Ints
    targets: Mapping[int, Strata]
    ends: tuple[float, float] = (-np.inf, np.inf)
    spread: float = 0.0

    @classmethod
    def of(cls, table: _Table, j: int, features: Singles, covariance: Floats) -> "_Equation":
        span, donors, gaps = table.spans[j], table.observed[j], table.gaps[j]
        predictors = [0, *_best_predictors(covariance, span, len(donors))]
        known = features[predictors]
        tasks = {
            target: Matching(known, features[target], donors, gaps)
            for target in range(span.start, span.stop)
        }
        if table.categorical[j]:
            targets = {target: task.strata() for target, task in tasks.items()}
            return cls(j, predictors, donors, gaps, targets)
        scale = min(tasks, key=lambda target: tasks[target].unexplained())
        equation = cls(j, predictors, donors, gaps, {scale: tasks[scale].strata()})
        if scale == span.start and tasks[scale].gaps_are_predictable:
            return replace(equation, ends=table.open_ends(j), spread=np.nanstd(table.values[:, j]))
        return equation

    def draw(self, features: Singles, rng: np.random.Generator) -> Draw:
        (first, strata), *rarer = self.targets.items()
        task = Matching(features[self.predictors], features[first], self.donors, self.gaps)
        drawn, predicted = task.draw(strata, rng)
        own = predicted[self.gaps]
        beyond = (own < self.ends[0]) | (own > self.ends[1])
        excess = (own - predicted[drawn]) * beyond * self.spread
        # Levels have no order, so each is matched against the rarer ones, for the gaps left.
        left = np.arange(len(drawn))
        for level, strata in rarer:
            if not len(left := left[task.target[drawn[left]] < 0]):
                break
            donors = task.donors[task.target[task.donors] < 0]
            task = Matching(task.predictors, features[level], donors, self.gaps[left])
            drawn[left] = task.draw(strata, rng)[0]
        return Draw(drawn, excess)


def _best_predictors(covariance: Floats, span: slice, donors: int) -> Iterator[int]:
    width = len(covariance)
    most = min(_MOST_PREDICTORS, max(1, donors // _DONORS_PER_PREDICTOR))
    untested = _UNTESTED_PREDICTORS if width < donors else 0
    best = forward_selection(covariance, span, np.ones(width, bool), 1e-4)
    for count, (predictor, gain) in enumerate(islice(best, most)):
        if count >= untested and donors * gain < 2 * math.log(width) + 2:
            return
        yield predictor


def _planned_steps(shares: Sequence[float]) -> int:
    """A step keeps about the share of the past that the two gappiest columns lack between them."""
    kept = float(np.clip(1 - np.prod(1 - np.sort(shares)[-2:]), 0.01, 0.99))
    return max(_FEWEST_STEPS, math.ceil(math.log(_PLANNED_MEMORY, kept)))


def _autocorrelation(traces: Floats) -> float:
    """The highest lag-one autocorrelation in an array of chains by steps by columns."""
    chains, steps, columns = traces.shape
    centred = traces - traces.mean(axis=(0, 1))
    lagged = (centred[:, 1:] * centred[:, :-1]).mean(axis=(0, 1))
    highest = np.clip((lagged / (centred.var(axis=(0, 1)) + 1e-12)).max(), 0, 0.999)
    chance = math.sqrt(2 * math.log(columns) / (chains * (steps - 1)))
    return max(0.0, math.tanh(math.atanh(highest) - chance))
