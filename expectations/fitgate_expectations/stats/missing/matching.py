"""Predictive mean matching: a gap takes the cell of a donor, a row with nearly its prediction."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.ranks import rank

Singles = NDArray[np.float32]

_DONORS_EACH_SIDE = 3
_RIDGE = 1e-5
_TIE_BREAK = 1e-7
#: A departure from one linear regression matters from this share of a variance, beyond chance.
_LEAST_DEPARTURE = 0.002


@dataclass(frozen=True)
class Matching:
    """One column's task. `predictors` has a row for each, after a row of ones."""

    predictors: Singles
    target: Singles
    donors: Ints
    gaps: Ints

    def draw(self, weights: Singles, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """A donor for each gap, and every row's prediction. `weights` are the donors'.

        It is one of the nearest on either side: equally many, so that the tails are not pulled in.
        """
        by_row = self._by_row(weights)
        # Without the jitter, all gaps of equal prediction would share the same few donors.
        predicted = self._predicted(self.target, by_row) + _TIE_BREAK * rng.random(len(by_row))
        donors = self.donors[rank(predicted[self.donors]).order]
        places = places_among(predicted[donors], predicted[self.gaps])
        reach = np.minimum(places, len(donors) - places).clip(1, _DONORS_EACH_SIDE)
        steps = np.arange(-_DONORS_EACH_SIDE, _DONORS_EACH_SIDE)[:, None]
        near = donors.take(places + steps, mode="clip")
        picked = pick(by_row[near] * ((-reach <= steps) & (steps < reach)), rng)
        return near[picked, np.arange(len(places))], predicted

    @cached_property
    def unexplained(self) -> float:
        """The share of the target's variance among the donors that the regression leaves."""
        misses = (self.target - self._predicted(self.target, self._by_row(1)))[self.donors]
        return float(misses.var() / max(float(self.target[self.donors].var()), _RIDGE))

    def is_linear(self) -> bool:
        """Whether the misses are alike everywhere: neither curved, nor wider in some rows."""
        is_donor = self._by_row(1)
        predicted = self._predicted(self.target, is_donor)
        misses = np.nan_to_num(self.target - predicted)
        curved = Matching(
            np.vander(predicted, 4, increasing=True).T, misses, self.donors, self.gaps
        )
        return not (curved._explains(misses, is_donor) or self._explains(np.abs(misses), is_donor))

    @cached_property
    def gaps_are_predictable(self) -> bool:
        """Whether the predictors tell the gaps from the donors."""
        return self._explains(self._by_row(1), np.ones_like(self.target))

    def _explains(self, values: Singles, among: Singles) -> bool:
        """Whether the predictors explain more than chance would once in a thousand times."""
        rows, freedom = among > 0, len(self.predictors) - 1
        chance = (freedom + 5 * math.sqrt(freedom) + 5) / np.count_nonzero(rows)
        explained = self._predicted(values, among)[rows].var()
        return bool(explained > (chance + _LEAST_DEPARTURE) * values[rows].var())

    def _by_row(self, of_donors: Singles | int) -> Singles:
        weights = np.zeros(len(self.target), np.float32)
        weights[self.donors] = of_donors
        return weights

    def _predicted(self, target: Singles, weights: Singles) -> Singles:
        roots = np.sqrt(weights)
        weighted = self.predictors * roots
        products = (weighted @ weighted.T).astype(float)
        products += _RIDGE * np.diag(products.diagonal() + products[0, 0] + 1)
        slopes = np.linalg.solve(products, weighted @ (target * roots))
        return np.asarray(slopes.astype(np.float32) @ self.predictors)


def places_among(ascending: Floats, values: Floats) -> Ints:
    """`searchsorted`, which is several times faster when asked in order."""
    order, places = values.argsort(), np.empty(len(values), np.intp)
    places[order] = ascending.searchsorted(values[order])
    return places


def pick(odds: Floats | Singles, rng: np.random.Generator) -> Ints:
    """For each column of `odds`, a row drawn in proportion to them."""
    running = odds.copy()
    for above, row in pairwise(running):  # several times faster than `cumsum` down columns
        row += above
    return np.asarray(
        (running < (1 - rng.random(odds.shape[1], np.float32)) * running[-1]).sum(axis=0)
    )
