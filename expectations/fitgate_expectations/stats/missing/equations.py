"""How one incomplete column is drawn, given the others: its predictors and its way of matching.

Every draw weighs the donors by a new Bayesian bootstrap, both in its regression and in its choice
among them, so that imputations carry the uncertainty of both.
"""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.missing.matching import Matching, Singles
from fitgate_expectations.stats.missing.odds_matching import OddsMatching, value_bins
from fitgate_expectations.stats.stepwise import forward_selection

#: So many predictors are taken however weak, since leaving one out shrinks its effect to zero.
_UNTESTED_PREDICTORS = 16
_MOST_PREDICTORS, _DONORS_PER_PREDICTOR = 100, 4
_DONORS_PER_PREDICTOR_FOR_ODDS = 8
#: Odds cost 50 times as much. A table of more features times rows than this is spared them where
#: a mean errs little: one regression fits, or gaps are under this share and fall by chance.
_LARGE_TABLE, _FEW_GAPS = 600_000, 0.15
#: A column that the others explain more closely than this needs finer matching than bins give.
_LEAST_UNEXPLAINED = 0.02
#: A tail is long if it reaches so many deviations from the mean. So many donors are its thin end.
_LONG_TAIL, _THIN_END = 3.0, 10
_FEWEST_TAIL_DONORS = 20
#: A row rules out the values that lie so many of the tail's usual misses short of its own.
_RULED_OUT = 2.0
_MOST_CONTRASTS = 8
_RIDGE = 1e-4


class Draw(NamedTuple):
    """A column's gaps: the donor of each, and by how many deviations it exceeds it, mostly 0.

    The `odds` that drew them, if any, are where the chain's next fit starts.
    """

    donors: Ints
    excess: Floats
    odds: OddsMatching | None = None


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
        self._gaps, self._ascending, self._span = gaps, donors, span
        known, scales = features[self._predictors], features[span]
        if categorical:
            most = np.clip(len(donors) // (_DONORS_PER_PREDICTOR * len(known)), 1, _MOST_CONTRASTS)
            scales = _contrasts(covariance, span, self._predictors)[:most] @ scales
        in_order = np.sort(donors)
        tasks = [Matching(known, scale, in_order, gaps) for scale in scales]
        best = min(range(len(tasks)), key=lambda at: tasks[at].unexplained)
        self._target, self._donors, self._odds = scales[best].copy(), in_order, None
        unordered = categorical and len(scales) > 1
        if _needs_odds(tasks[best], features.size, unordered=unordered):
            levels = features[span, donors]
            codes = np.arange(1, len(levels) + 1) @ (levels > 0)
            places = codes if categorical else value_bins(scales[0, donors])
            self._odds = OddsMatching.of(known, scales, donors, places)
        has_line = not categorical and (self._odds or not best)
        self._side = _long_tail(scales[0, donors], signed) if has_line else 0
        self._end_may_be_lost = bool(self._side) and tasks[best].gaps_are_predictable

    def draw(self, features: Singles, last: Draw, rng: np.random.Generator) -> Draw:
        """New donors, given the other columns as they now stand."""
        known, gaps = features[self._predictors], self._gaps
        weights = rng.standard_exponential(len(self._donors), np.float32)
        if odds := last.odds or self._odds:
            odds = odds.refitted(known, weights)
            drawn, index = odds.draw(known, gaps, weights, rng), odds.tail_index(known)
        else:
            drawn, index = Matching(known, self._target, self._donors, gaps).draw(weights, rng)
        draw = Draw(drawn, np.zeros(len(gaps)), odds)
        if side := self._side:
            self._redraw_tail(draw, side * features[self._span.start], side * index, rng)
        return draw

    def _redraw_tail(
        self, draw: Draw, values: Singles, index: Floats, rng: np.random.Generator
    ) -> None:
        """Too few donors reach the end of a long tail, so a line through its last ones leads there.

        A gap takes the donor nearest to its place on that line. It lies beyond them all only
        if its row rules them out, or if gaps follow the predictors and may have taken the end away.
        """
        donors = self._ascending[:: self._side]
        count = max(_FEWEST_TAIL_DONORS, 2 * math.isqrt(len(donors)))
        own = index[donors]
        last = donors[own >= np.partition(own, -count)[-count]]
        # Twice a bootstrap's variance, since the line is carried beyond the donors that it fits.
        weights = rng.dirichlet(np.full(len(last), 0.5))
        offsets = index - weights @ index[last]
        slope = weights @ (offsets[last] * values[last]) / (weights @ offsets[last] ** 2 + 1e-12)
        line = weights @ values[last] + max(slope, 0) * offsets
        far = np.flatnonzero(line[self._gaps] > values[donors[-_THIN_END]])
        if not len(far):
            return
        expected, misses = line[self._gaps[far]], values[last] - line[last]
        wanted, end = expected + rng.choice(misses, len(far), p=weights), values[donors[-1]]
        draw.donors[far] = donors[
            ((values[donors[1:]] + values[donors[:-1]]) / 2).searchsorted(wanted)
        ]
        beyond = self._end_may_be_lost | (expected - _RULED_OUT * misses.std() > end)
        draw.excess[far] = self._side * beyond * (wanted - end).clip(0)


def _needs_odds(task: Matching, table_size: int, *, unordered: bool) -> bool:
    donors, width = len(task.donors), len(task.predictors)
    if width < 2 or donors < _DONORS_PER_PREDICTOR_FOR_ODDS * width:
        return False
    if unordered:
        return True
    if task.unexplained < _LEAST_UNEXPLAINED:
        return False
    if table_size <= _LARGE_TABLE:
        return True
    few_gaps = len(task.gaps) < _FEW_GAPS * len(task.target)
    return not ((few_gaps and not task.gaps_are_predictable) or task.is_linear())


def _contrasts(covariance: Floats, levels: slice, predictors: list[int]) -> Singles:
    """The combinations of a category's indicators that the predictors explain best, best first."""
    shared = covariance[levels, predictors]
    among = covariance[np.ix_(predictors, predictors)] + _RIDGE * np.eye(len(predictors))
    own = covariance[levels, levels] + _RIDGE * np.eye(len(shared))
    vectors = eigh(shared @ np.linalg.solve(among, shared.T), own)[1]
    return np.asarray(vectors.T[::-1], np.float32)


def _long_tail(ascending: Singles, signed: bool) -> int:
    """1 or -1 for the side of a long tail, or else 0. A heap at its end is a natural limit."""
    if len(ascending) < 2 * _FEWEST_TAIL_DONORS:
        return 0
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
