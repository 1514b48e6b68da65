"""What is left of a dropped column once the kept ones have said what they can of it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from fitgate.remedies.margins import spare_name
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.collinearity.dependence import factor
from fitgate_expectations.stats.ranks import centre_ranks

# A residual is regressed on as few columns as bring its VIF down to this: trees read it better.
_OWN_VIF = 1.25
# Less of a column than this share of its variance is rounding.
_LEAST_UNEXPLAINED = 1e-9
# Limits are kept with room to spare, since the table may have other rows than these.
_ROOM = 0.93
_MOST_RANKED_ROWS = 5000
_MOST_NAMED, _MOST_PREDICTORS = 2, 12


class Residual(NamedTuple):
    """`source - mean - sum(slope * (predictor - its mean))`, with a term for each predictor."""

    name: str
    source: str
    mean: float
    terms: list[tuple[str, float, float]]

    def of(self, columns: Mapping[str, Floats], *, fill: bool) -> Floats:
        """The values. A predictor's gap says nothing; the source's is a gap, or with `fill` 0."""
        values = columns[self.source] - self.mean
        # Term by term, a row gets the same bits in any batch.
        for name, mean, slope in self.terms:
            term = slope * (columns[name] - mean)
            values -= np.where(np.isnan(term), 0.0, term)
        return np.where(np.isnan(values), 0.0, values) if fill else values


class Basis:
    """The ordered columns that a table has so far, which residuals join while the gate passes."""

    def __init__(
        self, columns: Mapping[str, Floats], correlation_threshold: float, vif_threshold: float
    ) -> None:
        self._columns = {name: one for name, one in sorted(columns.items()) if _spread(one)}
        self._sources = {name: name for name in self._columns}
        self._correlation_limit = _ROOM * correlation_threshold
        self._vif_limit = 1 + _ROOM * (vif_threshold - 1)
        self._own_vif = min(_OWN_VIF, self._vif_limit, 1 / (1 - self._correlation_limit**2))
        self._standard = np.array([_standard(one) for one in self._columns.values()])
        self._ranks = np.array([_ranks(one) for one in self._columns.values()])
        self._correlation = self._standard @ self._standard.T

    def add(self, source: str, values: Floats, taken: Collection[str]) -> Residual | None:
        """The residual of a column, unless nothing is left of it, or that would fail the gate."""
        seen = ~np.isnan(values)
        if not _spread(values) or seen.sum() < 2 * len(self._columns):
            return None
        known, scatter = self._standard, self._correlation
        if not seen.all():
            known = known[:, seen] - known[:, seen].mean(axis=1, keepdims=True)
            scatter = known @ known.T
        along = known @ _standard(values[seen])
        precision = factor(scatter).precision
        whole = precision @ along
        if (unexplained := 1 - along @ whole) < _LEAST_UNEXPLAINED:
            return None
        for weights in (self._fewest_weights(scatter, along, whole, unexplained), whole):
            residual = self._residual(source, values, weights, taken)
            made = residual.of({**self._columns, source: values}, fill=True)
            ranks = _ranks(made)
            if np.abs(self._ranks @ ranks).max() < self._correlation_limit:
                self._join(residual, made, ranks)
                return residual
        return None

    def _fewest_weights(
        self, scatter: Floats, along: Floats, whole: Floats, unexplained: float
    ) -> Floats:
        """Take on the best predictor each time, until neither its VIF nor another's is high."""
        vifs = factor(self._correlation).precision.diagonal()
        allowed = np.maximum(self._vif_limit, vifs * 1.002)
        chosen: list[int] = []
        weights, free = np.zeros(len(along)), scatter.diagonal()
        for _ in range(min(len(along), _MOST_PREDICTORS)):
            gains = (along - scatter @ weights) ** 2 / np.where(free > 1e-9, free, np.inf)
            chosen.append(int(gains.argmax()))
            inverse = factor(scatter[np.ix_(chosen, chosen)]).precision
            weights[chosen] = inverse @ along[chosen]
            free = scatter.diagonal() - (scatter[chosen] * (inverse @ scatter[chosen])).sum(axis=0)
            inflated = vifs + (whole - weights) ** 2 / unexplained
            if 1 - along @ weights <= self._own_vif * unexplained and (inflated <= allowed).all():
                return weights
        return whole

    def _residual(
        self, source: str, values: Floats, weights: Floats, taken: Collection[str]
    ) -> Residual:
        seen, names, terms = ~np.isnan(values), list(self._columns), []
        mean, spread = float(values[seen].mean()), _spread(values)
        for at in np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]:
            predictor = self._columns[names[at]]
            slope = float(weights[at] * spread / _spread(predictor))
            mean -= float(weights[at] * spread * self._standard[at, seen].mean())
            terms.append((names[at], float(np.nanmean(predictor)), slope))
        given = [self._sources[name] for name, _, _ in terms]
        stem = f"{source}_given_{'_and_'.join(given) if len(given) <= _MOST_NAMED else 'others'}"
        return Residual(spare_name(stem, {*taken, *names}), source, mean, terms)

    def _join(self, residual: Residual, values: Floats, ranks: Floats) -> None:
        self._columns[residual.name], self._sources[residual.name] = values, residual.source
        self._standard = np.vstack([self._standard, _standard(values)])
        self._ranks = np.vstack([self._ranks, ranks])
        self._correlation = np.pad(self._correlation, (0, 1))
        self._correlation[-1] = self._correlation[:, -1] = self._standard @ self._standard[-1]


def _centred(values: Floats) -> Floats:
    seen = ~np.isnan(values)
    return np.where(seen, values - values[seen].sum() / max(seen.sum(), 1), 0.0)


def _spread(values: Floats) -> float:
    return float(np.linalg.norm(_centred(values)))


def _standard(values: Floats) -> Floats:
    """The column at a mean of 0 and a length of 1, with its gaps at the mean."""
    centred = _centred(values)
    return centred / (np.linalg.norm(centred) or 1)


def _ranks(values: Floats) -> Floats:
    ranks = _centred(values[:_MOST_RANKED_ROWS])
    centre_ranks(ranks[:, None])
    return _standard(ranks)
