"""Predictive mean matching: a gap takes the cell of a donor, a row with nearly its prediction.

Every call weighs the donors by a new Bayesian bootstrap, both in its regressions and in its
choice among them, so that the draws carry the uncertainty of both.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.ranks import rank

Singles = NDArray[np.float32]

_DONORS_EACH_SIDE = 3
_RIDGE = 1e-5
_TIE_BREAK = 1e-7
_LOCAL_PREDICTORS = 12
_STRATUM_DONORS_PER_PREDICTOR = 10
_MOST_STRATA = 64
#: Strata by prediction must explain this share of what one regression leaves, beyond chance.
_LEAST_GAIN = 0.005


class Strata(NamedTuple):
    """Into how many parts the rows are cut by their chance of a gap, and each by its prediction."""

    by_chance: int = 1
    by_prediction: int = 1


@dataclass(frozen=True)
class Matching:
    """One column's task. `predictors` has a row for each, best first, after a row of ones."""

    predictors: Singles
    target: Singles
    donors: Ints
    gaps: Ints

    def draw(self, strata: Strata, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """A donor for each gap, and every row's prediction. Each stratum has its own regression."""
        weights = np.zeros(len(self.target), np.float32)
        weights[self.donors] = rng.standard_exponential(len(self.donors), np.float32)
        # Without this, all gaps of equal prediction would share the same few donors.
        jitter = _TIE_BREAK * rng.random(len(weights))
        predicted = self._predicted(self.target, weights) + jitter
        if strata == Strata() or math.prod(strata) > self._most_strata:
            pools = _Pools.whole(self.donors, self.gaps)
        else:
            spare = rng.choice(len(self.donors), len(self.donors) % math.prod(strata), False)
            pools = _Pools.whole(np.delete(self.donors, spare), self.gaps)
            if strata.by_chance > 1:
                pools = pools.split(self._chance_of_gap() + jitter, strata.by_chance)
            pools = pools.split(predicted, strata.by_prediction)
            predicted += self._corrections(pools, predicted, weights)
        return pools.pick(predicted, weights, rng), predicted

    def unexplained(self) -> float:
        """The share of the target's variance among the donors that one regression leaves."""
        misses = (self.target - self._predicted(self.target, self._is_donor()))[self.donors]
        return float(misses.var() / max(float(self.target[self.donors].var()), _RIDGE))

    def strata(self) -> Strata:
        """None, unless the relation is curved or the gaps depend on the predictors.

        One regression is then wrong just where the gaps are, and no number of rows mends that.
        """
        most, width = self._most_strata, len(self.predictors)
        if most < 2:
            return Strata()
        weights = self._is_donor()
        if self.gaps_are_predictable:
            return Strata(by_chance := math.isqrt(most), most // by_chance)
        predicted = self._predicted(self.target, weights).astype(float)
        donors = self.donors[len(self.donors) % most :]
        pools = _Pools.whole(donors, self.gaps).split(predicted, most)
        gained = np.square(self._corrections(pools, predicted, weights)[donors]).sum()
        left = np.square((self.target - predicted)[donors]).mean()
        needed = _beyond_chance(most * min(width, _LOCAL_PREDICTORS)) + _LEAST_GAIN * len(donors)
        return Strata(1, most) if gained > needed * left else Strata()

    @cached_property
    def gaps_are_predictable(self) -> bool:
        """Whether the predictors tell gaps from donors, by more than chance."""
        explained = len(self.target) * self._chance_of_gap().var() / self._is_donor().var()
        return bool(explained > _beyond_chance(len(self.predictors) - 1))

    @property
    def _most_strata(self) -> int:
        size = _STRATUM_DONORS_PER_PREDICTOR * min(len(self.predictors), _LOCAL_PREDICTORS)
        return min(_MOST_STRATA, int((len(self.donors) / size) ** 0.75))

    def _is_donor(self) -> Singles:
        weights = np.zeros(len(self.target), np.float32)
        weights[self.donors] = 1
        return weights

    def _chance_of_gap(self) -> Singles:
        return self._predicted(1 - self._is_donor(), np.ones_like(self.target))

    def _predicted(self, target: Singles, weights: Singles) -> Singles:
        roots = np.sqrt(weights)
        weighted = self.predictors * roots
        slopes = _solved(weighted @ weighted.T, weighted @ (target * roots))
        return np.asarray(slopes @ self.predictors)

    def _corrections(self, pools: "_Pools", predicted: Floats, weights: Singles) -> Floats:
        """What a regression within each pool adds to the predictions of its rows."""
        best = self.predictors[:_LOCAL_PREDICTORS]
        local = best.take(pools.donors, axis=1).transpose(1, 0, 2).astype(float)
        weighted = local * weights[pools.donors][:, None]
        misses = (self.target - predicted)[pools.donors][..., None]
        slopes = _solved(weighted @ local.transpose(0, 2, 1), (weighted @ misses)[..., 0])
        corrections = np.zeros(len(predicted))
        corrections[pools.donors] = (slopes[:, None] @ local)[:, 0]
        corrections[pools.gaps] = (slopes[pools.belongs] * best[:, pools.gaps].T).sum(axis=1)
        return corrections


class _Pools(NamedTuple):
    """Equally many `donors` in each pool, and the pool to which each of `gaps` belongs."""

    donors: Ints
    gaps: Ints
    belongs: Ints

    @classmethod
    def whole(cls, donors: Ints, gaps: Ints) -> Self:
        return cls(donors[None], gaps, np.zeros(len(gaps), np.intp))

    def split(self, key: Floats | Singles, parts: int) -> "_Pools":
        if parts == 1:
            return self
        donors, places = self._sorted(key)
        size = donors.shape[1] // parts
        belongs = self.belongs * parts + np.minimum(places // size, parts - 1)
        return _Pools(donors.reshape(-1, size), self.gaps, belongs)

    def pick(self, key: Floats, weights: Singles, rng: np.random.Generator) -> Ints:
        """By weight, one of the donors on either side of each gap: equally many, to be unbiased."""
        donors, places = self._sorted(key)
        size, flat = donors.shape[1], donors.ravel()
        reach = np.minimum(places, size - places).clip(1, _DONORS_EACH_SIDE)
        steps = np.arange(-_DONORS_EACH_SIDE, _DONORS_EACH_SIDE)[:, None]
        near = flat[
            self.belongs * size + (places + steps.clip(-reach, reach - 1)).clip(0, size - 1)
        ]
        running = (weights[near] * ((-reach <= steps) & (steps < reach))).cumsum(axis=0)
        picked = (running < rng.random(len(places)) * running[-1]).sum(axis=0)
        return np.asarray(near[picked, np.arange(len(places))])

    def _sorted(self, key: Floats | Singles) -> tuple[Ints, Ints]:
        """Each pool's donors in the order of `key`, and each gap's place among its pool's."""
        count, size = self.donors.shape
        line, wanted = key[self.donors].astype(float, copy=False), key[self.gaps]
        if count > 1:  # the pools, end to end on one line
            apart = 2.0 * float(np.ptp(key)) + 1
            line += apart * np.arange(count)[:, None]
            wanted = wanted + apart * self.belongs
        order = rank(line.ravel()).order
        places = places_among(line.take(order), wanted) - size * self.belongs
        return self.donors.take(order).reshape(count, size), places


def places_among(ascending: Floats, values: Floats | Singles) -> Ints:
    """`searchsorted`, which is several times faster when asked in order."""
    order, places = values.argsort(), np.empty(len(values), np.intp)
    places[order] = ascending.searchsorted(values[order])
    return places


def _solved(products: Floats | Singles, moments: Floats | Singles) -> Singles:
    """Least-squares slopes, for one problem or a stack, kept finite by a light ridge."""
    ridge = _RIDGE * (products[..., :1, :1] + 1.0) * np.eye(products.shape[-1])
    return np.linalg.solve(products + ridge, moments[..., None])[..., 0].astype(np.float32)


def _beyond_chance(freedom: int) -> float:
    """About the chi-square that one trial in a thousand passes."""
    return freedom + 5 * math.sqrt(freedom) + 5
