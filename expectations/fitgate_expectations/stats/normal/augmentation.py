"""Data augmentation: draw the gaps given the parameters, then the parameters given the table.

Each imputation has a chain of its own, started from the EM estimate.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.normal.conditional import Normal, fill_gaps, row_blocks
from fitgate_expectations.threads import in_threads

#: A chain has converged when its last draw is less correlated than this with its start.
MEMORY_LIMIT = 0.05
_PLANNED_MEMORY = 0.001
_FEWEST_STEPS, _MOST_STEPS = 10, 320
_COLUMN_STEPS = 20_000


class Convergence(NamedTuple):
    """How well chains of `steps` steps mixed.

    `autocorrelation` is the highest, from one step to the next, of any column's mean or residual
    variance.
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


class Prior(NamedTuple):
    """`ridge` rows of uncorrelated columns, and `rows` rows like those that gave `normal`."""

    normal: Normal
    ridge: float
    rows: int


@serial_blas()
def draw_normals(
    values: Floats, prior: Prior, rngs: Sequence[np.random.Generator]
) -> tuple[list[Normal], Convergence]:
    """One draw of the parameters for each generator. Chains double until they have converged."""
    chains = [_Chain(values, prior, rng) for rng in rngs]
    limit = min(_MOST_STEPS, max(_FEWEST_STEPS, _COLUMN_STEPS // values.shape[1]))
    steps = min(limit, _planned_steps(values, prior.rows))
    while True:
        traces = np.array(in_threads(lambda chain: chain.run_to(steps), chains))  # noqa: B023
        convergence = Convergence(steps, _autocorrelation(traces))
        if convergence.converged or steps == limit:
            return [Normal.of_precision(c.mean, c.precision) for c in chains], convergence
        steps = min(limit, 2 * steps)


def _planned_steps(values: Floats, prior_rows: int) -> int:
    """A step keeps about the share of the past that the two gappiest columns lack between them."""
    shares = np.sort(np.isnan(values).sum(axis=0))[-2:] / (len(values) + prior_rows)
    kept = float(np.clip(1 - np.prod(1 - shares), 0.01, 0.99))
    return max(_FEWEST_STEPS, math.ceil(math.log(_PLANNED_MEMORY, kept)))


def _autocorrelation(traces: Floats) -> float:
    """The highest lag-one autocorrelation in an array of chains by steps by parameters."""
    centred = traces - traces.mean(axis=(0, 1))
    lagged = (centred[:, 1:] * centred[:, :-1]).mean(axis=(0, 1))
    return float(np.clip((lagged / centred.var(axis=(0, 1))).max(), 0, 1))


class _Chain:
    def __init__(self, values: Floats, prior: Prior, rng: np.random.Generator) -> None:
        self._values, self._prior, self._rng = values, prior, rng
        self._trace: list[Floats] = []
        self.mean, self.precision = prior.normal.mean, prior.normal.precision

    def run_to(self, steps: int) -> list[Floats]:
        while len(self._trace) < steps:
            self._draw_parameters(*self._draw_gaps())
            self._trace.append(np.concatenate([self.mean, np.log(self.precision.diagonal())]))
        return self._trace

    def _draw_gaps(self) -> tuple[Floats, Floats]:
        """The sum and the products of the completed and prior rows, about the current mean."""
        normal, ridge, weight = self._prior
        offset = normal.mean - self.mean
        total = weight * offset
        products = weight * (normal.covariance + np.outer(offset, offset))
        products += ridge * np.diag(normal.covariance.diagonal())
        for rows in row_blocks(self._values):
            block = np.subtract(self._values[rows], self.mean, order="C")
            fill_gaps(block, self.precision, rng=self._rng)
            total += np.ones(len(block)) @ block
            products += block.T @ block
        return total, products

    def _draw_parameters(self, total: Floats, products: Floats) -> None:
        """A Wishart precision by Bartlett's decomposition, and a normal mean given it."""
        rows, width = len(self._values) + self._prior.rows, len(total)
        freedom = max(rows - 1 + self._prior.ridge, width + 2)
        scatter_root = np.linalg.cholesky(products - np.outer(total, total) / rows)
        bartlett = np.tril(self._rng.standard_normal((width, width)), -1)
        np.fill_diagonal(bartlett, np.sqrt(self._rng.chisquare(freedom - np.arange(width))))
        root = solve_triangular(scatter_root.T, bartlett, check_finite=False)
        noise = solve_triangular(bartlett.T, self._rng.standard_normal(width), check_finite=False)
        self.precision = root @ root.T
        self.mean = self.mean + total / rows + scatter_root @ noise / math.sqrt(rows)
