"""Chained equations: match each incomplete column in turn, given the latest draws of the others."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.matrices import standardise
from fitgate_expectations.stats.missing.equations import Draw, Equation
from fitgate_expectations.stats.missing.matching import Singles, places_among
from fitgate_expectations.stats.normal.copula import normal_scores
from fitgate_expectations.stats.ranks import rank
from fitgate_expectations.threads import in_threads

#: A chain has converged when its last draw is less correlated than this with its start.
MEMORY_LIMIT = 0.05
_PLANNED_MEMORY = 0.009
_FEWEST_STEPS, _MOST_STEPS = 3, 80
_COLUMN_STEPS = 5_000
_MOST_LEVELS = 30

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
    >>> from fitgate import Convergence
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
    equations = in_threads(lambda j: table.equation(j, features, covariance), chains[0])
    traces: list[list[list[float]]] = [[] for _ in chains]

    def run(draws: Draws, trace: list[list[float]], rng: np.random.Generator) -> None:
        features = table.completed(draws)
        while len(trace) < steps:
            trace.append([])
            for j, equation in zip(draws, equations, strict=True):
                draws[j] = equation.draw(features, draws[j], rng)
                trace[-1].append(float(table.put(features, j, draws[j])[-1].mean()))

    if len(equations) < 2:  # then no draw depends on another
        steps = 1
        in_threads(run, chains, traces, rngs)
        return chains, Convergence(steps, 0.0)
    limit = min(_MOST_STEPS, max(_FEWEST_STEPS, _COLUMN_STEPS // len(equations)))
    steps = min(limit, _planned_steps([len(rows) / len(values) for rows in table.gaps]))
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
        cells[0] += draw.excess
        features[self.spans[j], self.gaps[j]] = cells
        return cells

    def equation(self, j: int, features: Singles, covariance: Floats) -> Equation:
        donors = self._ascending[j]
        sort = {"categorical": bool(self.categorical[j]), "signed": self.values[donors[0], j] < 0}
        return Equation(features, covariance, self.spans[j], donors, self.gaps[j], **sort)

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
