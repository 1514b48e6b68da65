"""Matching by odds, for a column that one linear regression does not describe.

A skewed column answers to some predictors in its value and to others in its rank, so no single
prediction finds its donors. Here the donors are cut into bins by value, and a row's log odds of a
bin are linear in the bin's value and in its score, each with slopes of its own. That is a
multinomial logit, and its fit keeps every predictor's covariance with both. The bins of a flag or
a category are its levels.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.missing.matching import Singles, pick
from fitgate_expectations.threads import blocks

_FEWEST_BINS, _MOST_BINS = 30, 44
_SLOPE_PENALTY, _BIN_PENALTY = 0.05, 1e-6
_MOST_STEPS, _MOST_HALVINGS = 30, 20
_TAIL_BINS = 8
_BLOCK_ROWS = 1024
#: The gain in log likelihood at which a fit stops. A refit starts near, so more rows allow more.
_SETTLED, _SETTLED_PER_ROW = 0.05, 0.002


@dataclass(frozen=True)
class OddsMatching:
    """`donors` in the order of their `bins`, and each bin's mean on each of the column's `scales`.

    `parameters` are the slopes of each scale, and then each bin's intercept.
    """

    donors: Ints
    bins: Ints
    scales: Floats
    parameters: Floats

    @classmethod
    def of(cls, predictors: Singles, scales: Singles, donors: Ints, places: Ints) -> Self:
        """The fit to equally weighted donors, which share a bin if they have the same place."""
        donors, places = donors[places.argsort(kind="stable")], np.sort(places)
        _, bins, sizes = np.unique(places, return_inverse=True, return_counts=True)
        means = np.array([np.bincount(bins, scale[donors]) / sizes for scale in scales])
        means = means[: max(1, len(sizes) - 1)]
        start = np.append(np.zeros(len(means) * len(predictors)), np.log(sizes))
        return cls(donors, bins, means, start)._fitted(predictors, np.ones(len(donors)), _SETTLED)

    def draw(
        self, predictors: Singles, gaps: Ints, weights: Singles, rng: np.random.Generator
    ) -> tuple[Ints, Floats]:
        """A donor for each gap, and for every row an index that the value follows in its tail."""
        model = self._fitted(predictors, weights.astype(float), 1 + _SETTLED_PER_ROW * len(weights))
        parts = (predictors[:, gaps[part]] for part in blocks(len(gaps), _BLOCK_ROWS))
        bins = np.concatenate([pick(model._chances(rows)[0], rng) for rows in parts])
        running = np.append(0, weights.cumsum(dtype=float))
        firsts, ends = self.bins.searchsorted(bins), self.bins.searchsorted(bins, "right")
        places = running.searchsorted(rng.uniform(running[firsts], running[ends])) - 1
        # The longer tail is the one that matters.
        tail = self.scales[:, :: 1 if self.scales[0, -1] > -self.scales[0, 0] else -1]
        rise = tail[:, -1] - tail[:, -min(_TAIL_BINS, tail.shape[1])]
        index = rise / (rise[0] or 1.0) @ model._slopes @ predictors
        return self.donors[places.clip(firsts, ends - 1)], index

    @property
    def _slopes(self) -> Floats:
        return self.parameters[: -self.scales.shape[1]].reshape(len(self.scales), -1)

    def _chances(self, rows: Floats | Singles) -> tuple[Floats, Floats]:
        """Each bin's chance in each row, and the log of what made them add up to 1."""
        odds = self.scales.T @ (self._slopes @ rows)
        odds += self.parameters[-len(odds) :, None]
        odds -= (highest := odds.max(axis=0))
        np.exp(odds.clip(-60, out=odds), out=odds)
        odds /= (totals := odds.sum(axis=0))
        return odds, highest + np.log(totals)

    def _fitted(self, predictors: Singles, weights: Floats, settled: float) -> Self:
        """Newton's method, from the present parameters."""
        rows, count = predictors.take(self.donors, axis=1).astype(float), self.scales.shape[1]
        parts = [(rows[:, part], weights[part]) for part in blocks(len(weights), _BLOCK_ROWS)]
        penalties = np.repeat([_SLOPE_PENALTY, _BIN_PENALTY], [self._slopes.size, count])
        by_scale = self.scales[:, self.bins] * weights @ rows.T
        observed = np.append(by_scale, np.bincount(self.bins, weights))

        def likelihood(parameters: Floats, normaliser: float) -> float:
            return float(parameters @ (observed - penalties * parameters / 2) - normaliser)

        model = self
        for _ in range(_MOST_STEPS):
            moments = (model._moments(*part) for part in parts)
            normaliser, expected, information = map(sum, zip(*moments, strict=True))
            start = model.parameters
            gradient = observed - expected - penalties * start
            step = np.linalg.solve(information + np.diag(penalties), gradient)
            promised, before = gradient @ step / 2, likelihood(start, normaliser)
            for _ in range(_MOST_HALVINGS):
                model = replace(self, parameters=start + step)
                normaliser = sum(weight @ model._chances(part)[1] for part, weight in parts)
                if likelihood(model.parameters, normaliser) >= before:
                    break
                step /= 2
            if promised < settled:
                break
        return model

    def _moments(self, rows: Floats, weights: Floats) -> tuple[float, Floats, Floats]:
        """The log normaliser, and the mean and covariance of the sums that the fit rests on."""
        chances, normalisers = self._chances(rows)
        means, weighted = self.scales @ chances, rows * weights
        size, shares = self._slopes.size, chances @ weights
        information = np.empty((len(self.parameters),) * 2)
        spreads = (self.scales[:, None] * self.scales) @ chances - means[:, None] * means
        within = (spreads[:, :, None] * weighted) @ rows.T
        information[:size, :size] = within.transpose(0, 2, 1, 3).reshape(size, size)
        across = (
            self.scales[:, None] * (weighted @ chances.T) - (means[:, None] * weighted) @ chances.T
        )
        information[:size, size:] = across.reshape(size, -1)
        information[size:, :size] = information[:size, size:].T
        chances *= np.sqrt(weights)
        information[size:, size:] = np.diag(shares) - chances @ chances.T
        return weights @ normalisers, np.append(means @ weighted.T, shares), information


def value_bins(ascending: Singles) -> Ints:
    """Each value's place among bins that are finest in the tails. A heap has a bin of its own."""
    rows, end = len(ascending), ndtri(1 / len(ascending))
    count = min(_MOST_BINS, max(_FEWEST_BINS, math.isqrt(rows)))
    cuts = ascending[(ndtr(np.linspace(end, -end, count)) * rows).astype(np.intp)]
    below, through = cuts.searchsorted(ascending), cuts.searchsorted(ascending, "right")
    return np.asarray(2 * through - (through - below > 1))
