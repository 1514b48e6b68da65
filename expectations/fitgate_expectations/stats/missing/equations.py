"""How one incomplete column is drawn, given the others: its predictors and its way of matching.

Every draw weighs the donors by a new Bayesian bootstrap, both in its regression and in its choice
among them, so that imputations carry the uncertainty of both.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.missing.matching import Matching, Singles
from fitgate_expectations.stats.missing.odds_matching import OddsMatching
from fitgate_expectations.stats.stepwise import forward_selection

#: So many predictors are taken however weak, since leaving one out shrinks its effect to zero.
_UNTESTED_PREDICTORS = 16
_MOST_PREDICTORS, _DONORS_PER_PREDICTOR = 100, 4
_DONORS_PER_PREDICTOR_FOR_ODDS = 8
#: With fewer donors, a test could not tell whether one regression will do.
_DONORS_TO_TEST = 5_000
#: A column that the others explain more closely than this needs finer matching than bins give.
_LEAST_UNEXPLAINED = 0.02
#: A tail is long if it reaches so many deviations from the mean. So many donors are its thin end.
_LONG_TAIL, _THIN_END = 3.0, 5
_FEWEST_TAIL_DONORS = 20


class Draw(NamedTuple):
    """A column's gaps: the donor of each, and by how many deviations it exceeds it, mostly 0."""

    donors: Ints
    excess: Floats


class Equation:
    """The equation of the column whose features are `span`. `donors` ascend by its value.

    A number is `signed` if it may fall without limit.
    """

    def __init__(
        self,
        features: Singles,
        covariance: Floats,
        span: slice,
        donors: Ints,
        gaps: Ints,
        *,
        categorical: bool,
        signed: bool,
    ) -> None:
        self._predictors = [0, *_best_predictors(covariance, span, len(donors))]
        self._gaps, self._raw, self._ascending = gaps, span.start, donors
        self._side, self._may_exceed = 0, False
        known = features[self._predictors]
        if categorical:
            self._stages = list(self._level_stages(known, features, span))
            return
        self._stages = [stage := self._stage(known, features, span, donors)]
        if len(donors) >= 2 * _FEWEST_TAIL_DONORS and (stage.odds or stage.target == span.start):
            self._side = _long_tail(features[span.start, donors], signed)
        task = Matching(known, features[span.start], donors, gaps)
        self._may_exceed = bool(self._side) and task.gaps_are_predictable()

    def draw(self, features: Singles, rng: np.random.Generator) -> Draw:
        """New donors, given the other columns as they now stand."""
        known, left = features[self._predictors], np.arange(len(self._gaps))
        draw = Draw(np.empty_like(self._gaps), np.zeros(len(left)))
        for target, donors, odds in self._stages:
            weights, gaps = rng.standard_exponential(len(donors), np.float32), self._gaps[left]
            if odds:
                drawn, index = odds.draw(known[1:], gaps, weights, rng)
            else:
                drawn, index = Matching(known, features[target], donors, gaps).draw(weights, rng)
            draw.donors[left] = drawn
            if not len(left := left[features[target, drawn] < 0]):
                break
        if self._side:
            self._redraw_tail(draw, self._side * features[self._raw], self._side * index, rng)
        return draw

    def _level_stages(self, known: Singles, features: Singles, span: slice) -> Iterator["_Stage"]:
        """Levels have no order, so each is matched against the rarer ones, for the gaps left."""
        donors = self._ascending
        for level in range(span.start, span.stop):
            yield self._stage(known, features, slice(level, level + 1), donors)
            donors = donors[features[level, donors] < 0]

    def _stage(self, known: Singles, features: Singles, span: slice, donors: Ints) -> "_Stage":
        tasks = [Matching(known, scale, np.sort(donors), self._gaps) for scale in features[span]]
        unexplained = [task.unexplained() for task in tasks]
        task, target = tasks[best := int(np.argmin(unexplained))], span.start + best
        enough = len(donors) >= _DONORS_PER_PREDICTOR_FOR_ODDS * len(known) and len(known) > 1
        plain = not enough or unexplained[best] < _LEAST_UNEXPLAINED
        if plain or (len(donors) >= _DONORS_TO_TEST and task.is_linear()):
            return _Stage(target, task.donors, None)
        return _Stage(target, task.donors, OddsMatching.of(known[1:], features[span], donors))

    def _redraw_tail(
        self, draw: Draw, values: Singles, index: Floats, rng: np.random.Generator
    ) -> None:
        """Too few donors reach the end of a long tail, so a line through its last ones leads there.

        A gap takes the donor nearest to its place on that line. Only where gaps follow the
        predictors, and so may have taken the whole end away, can it lie beyond them all.
        """
        donors = self._ascending[:: self._side]
        count = max(_FEWEST_TAIL_DONORS, math.isqrt(len(donors)))
        last = donors[np.argsort(index[donors], kind="stable")[-count:]]
        weights = rng.dirichlet(np.ones(count))
        offsets = index - weights @ index[last]
        slope = weights @ (offsets[last] * values[last]) / (weights @ offsets[last] ** 2 + 1e-12)
        line = weights @ values[last] + max(slope, 0) * offsets
        far = np.flatnonzero(line[self._gaps] > values[donors[-_THIN_END]])
        wanted = line[self._gaps[far]] + rng.choice(values[last] - line[last], len(far), p=weights)
        draw.donors[far] = donors[
            ((values[donors[1:]] + values[donors[:-1]]) / 2).searchsorted(wanted)
        ]
        if self._may_exceed:
            draw.excess[far] = self._side * (wanted - values[donors[-1]]).clip(0)


class _Stage(NamedTuple):
    target: int
    donors: Ints
    odds: OddsMatching | None


def _long_tail(ascending: Singles, signed: bool) -> int:
    """1 or -1 for the side of a long tail, or else 0. A heap at its end is a natural limit."""
    side = 1 if ascending[-1] > -ascending[0] else -1
    outwards = side * ascending[::side]
    is_long = outwards[-1] > max(_LONG_TAIL, outwards[-_THIN_END]) and (side > 0 or signed)
    return side * int(is_long)


def _best_predictors(covariance: Floats, span: slice, donors: int) -> Iterator[int]:
    width = len(covariance)
    most = min(_MOST_PREDICTORS, max(1, donors // _DONORS_PER_PREDICTOR))
    untested = _UNTESTED_PREDICTORS if width < donors else 0
    best = forward_selection(covariance, span, np.ones(width, bool), 1e-4)
    for count, (predictor, gain) in enumerate(islice(best, most)):
        if count >= untested and donors * gain < 2 * math.log(width) + 2:
            return
        yield predictor
