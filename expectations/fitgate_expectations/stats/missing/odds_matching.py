"""Matching by odds, for a column that one linear regression does not describe.

A skewed column answers to some predictors in its value and to others in its rank, so no single
prediction finds its donors. Here the donors are cut into bins by value, and a row's log odds of a
bin are linear in the bin's value and in its score, each with slopes of its own. That is a
multinomial logit, and its fit keeps every predictor's covariance with both. The bins of a flag or
a category are its levels.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, ndtr, ndtri

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.missing.matching import Singles, pick, places_among
from fitgate_expectations.threads import blocks

_FEWEST_BINS, _MOST_BINS = 30, 44
_SLOPE_PENALTY, _BIN_PENALTY = 0.05, 1e-4
_MOST_STEPS, _MOST_HALVINGS = 30, 20
_TAIL_BINS = 8
#: Lower odds would square to subnormal numbers, which are slow.
_LEAST_LOG_ODDS = -30
_BLOCK_ROWS = 1024
#: The gain in log likelihood at which a fit stops. A refit starts near, so more rows allow more.
_SETTLED, _SETTLED_PER_ROW = 0.05, 0.005


@dataclass(frozen=True)
class OddsMatching:
    """`donors` in the order of their `bins`, their `cells` on each scale, and the bins' `scales`.

    `parameters` are the slopes of each scale, and then each bin's intercept. The first of the
    `predictors` that its methods take is a row of ones.
    """

    donors: Ints
    bins: Ints
    cells: Singles
    scales: Floats
    parameters: Floats

    @classmethod
    def of(cls, predictors: Singles, scales: Singles, donors: Ints, places: Ints) -> Self:
        """The fit to equally weighted donors, which share a bin if they have the same place."""
        donors, places = donors[places.argsort(kind="stable")], np.sort(places)
        _, bins, sizes = np.unique(places, return_inverse=True, return_counts=True)
        means = np.array([np.bincount(bins, scale[donors]) / sizes for scale in scales])
        means = means[: max(1, len(sizes) - 1)]
        start = np.append(np.zeros(len(means) * (len(predictors) - 1)), np.log(sizes))
        weights = np.ones(len(donors), np.float32)
        cells = scales[: len(means), donors]
        return cls(donors, bins, cells, means, start)._fitted(predictors, weights, _SETTLED)

    def draw(
        self, predictors: Singles, gaps: Ints, weights: Singles, rng: np.random.Generator
    ) -> Ints:
        """A donor for each gap. `weights` are the donors'."""
        parts = (predictors[:, gaps[part]] for part in blocks(len(gaps), _BLOCK_ROWS))
        bins = np.concatenate([pick(self._chances(rows)[0], rng) for rows in parts])
        running = np.append(0, weights.cumsum(dtype=float))
        edges = self.bins.searchsorted(np.arange(self.scales.shape[1] + 1))
        firsts, ends = edges[bins], edges[bins + 1]
        shares = rng.uniform(running[firsts], running[ends], (2, len(bins)))
        one, other = ((places_among(running, at) - 1).clip(firsts, ends - 1) for at in shares)
        # The odds tilt within a bin too, and a donor taken at random would weaken every slope.
        # A choice between two has half of a tilt's effect, so the tilt is doubled.
        pulls = self._slopes @ predictors[1:]
        usual = np.add.reduceat(pulls[:, self.donors], edges[:-1], axis=1) / np.diff(edges)
        tilts = (pulls[:, gaps] - usual[:, bins]) * (self.cells[:, one] - self.cells[:, other])
        return self.donors[np.where(rng.random(len(bins)) < expit(2 * tilts.sum(0)), one, other)]

    def tail_index(self, predictors: Singles) -> Floats:
        """For every row, an index that the value follows in its longer tail."""
        tail = self.scales[:, :: 1 if self.scales[0, -1] > -self.scales[0, 0] else -1]
        rise = tail[:, -1] - tail[:, -min(_TAIL_BINS, tail.shape[1])]
        return np.asarray(rise / (rise[0] or 1.0) @ self._slopes @ predictors[1:])

    def refitted(self, predictors: Singles, weights: Singles) -> Self:
        """The fit to donors with these weights."""
        return self._fitted(predictors, weights, 1 + _SETTLED_PER_ROW * len(weights))

    @property
    def _slopes(self) -> Floats:
        return self.parameters[: -self.scales.shape[1]].reshape(len(self.scales), -1)

    @cached_property
    def _by_bin(self) -> Singles:
        """Each bin's log odds, as a factor for each predictor."""
        intercepts = self.parameters[-self.scales.shape[1] :]
        factors = self.scales.T @ self._slopes
        return np.column_stack([intercepts, factors]).astype(np.float32)

    def _chances(self, rows: Singles) -> tuple[Singles, Singles]:
        """Each bin's chance in each row, and the log of what made them add up to 1."""
        odds = self._by_bin @ rows
        odds -= (highest := odds.max(axis=0))
        np.exp(np.maximum(odds, _LEAST_LOG_ODDS, out=odds), out=odds)
        odds /= (totals := odds.sum(axis=0))
        return odds, highest + np.log(totals)

    def _fitted(self, predictors: Singles, weights: Singles, settled: float) -> Self:
        """Newton's method, from the present parameters."""
        rows, count = predictors.take(self.donors, axis=1), self.scales.shape[1]
        parts = [(rows[:, part], weights[part]) for part in blocks(len(weights), _BLOCK_ROWS)]
        penalties = np.repeat([_SLOPE_PENALTY, _BIN_PENALTY], [self._slopes.size, count])
        by_scale = self.scales[:, self.bins] * weights @ rows[1:].T
        observed = np.append(by_scale, np.bincount(self.bins, weights))

        def evaluated(model: Self) -> tuple[float, list[Singles]]:
            chances, logs = zip(*(model._chances(part) for part, _ in parts), strict=True)
            gain = model.parameters @ (observed - penalties * model.parameters / 2)
            return gain - np.concatenate(logs, dtype=float) @ weights, list(chances)

        model, (likelihood, chances) = self, evaluated(self)
        for _ in range(_MOST_STEPS):
            moments = map(self._moments, parts, chances)
            expected, information = map(sum, zip(*moments, strict=True))
            start, before = model.parameters, likelihood
            gradient = observed - expected - penalties * start
            step = np.linalg.solve(information + np.diag(penalties), gradient)
            promised = gradient @ step / 2
            for _ in range(_MOST_HALVINGS):
                model = replace(self, parameters=start + step)
                likelihood, chances = evaluated(model)
                if likelihood >= before - _SETTLED:
                    break
                step /= 2
            if promised < settled:
                break
        return model

    def _moments(self, part: tuple[Singles, Singles], chances: Singles) -> tuple[Floats, Floats]:
        """The mean and covariance of the sums that the fit rests on, over some weighted rows."""
        rows, weights, scales = part[0][1:], part[1], self.scales.astype(np.float32)
        means, weighted = scales @ chances, rows * weights
        size, shares = self._slopes.size, chances @ weights
        information = np.empty((len(self.parameters),) * 2)
        spreads = (scales[:, None] * scales) @ chances - means[:, None] * means
        within = (spreads[:, :, None] * weighted) @ rows.T
        information[:size, :size] = within.transpose(0, 2, 1, 3).reshape(size, size)
        across = scales[:, None] * (weighted @ chances.T) - (means[:, None] * weighted) @ chances.T
        information[:size, size:] = across.reshape(size, -1)
        information[size:, :size] = information[:size, size:].T
        chances = chances * np.sqrt(weights)
        # Raising all intercepts changes no chance. The 1 keeps rounding from stepping that way.
        information[size:, size:] = np.diag(shares) - chances @ chances.T + 1
        return np.append(means @ weighted.T, shares).astype(float), information


def value_bins(ascending: Singles) -> Ints:
    """Each value's place among bins that are finest in the tails. A heap has a bin of its own."""
    rows, end = len(ascending), ndtri(1 / len(ascending))
    count = min(_MOST_BINS, max(_FEWEST_BINS, math.isqrt(rows)))
    cuts = ascending[(ndtr(np.linspace(end, -end, count)) * rows).astype(np.intp)]
    below, through = cuts.searchsorted(ascending), cuts.searchsorted(ascending, "right")
    return np.asarray(2 * through - (through - below > 1))
