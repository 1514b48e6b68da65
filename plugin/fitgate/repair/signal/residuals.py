"""What is left of a dropped column once the kept ones have said what they can of it."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from fitgate.remedies.margins import spare_name
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.collinearity.dependence import factor
from fitgate_expectations.stats.ranks import centre_ranks
from fitgate_expectations.stats.target.features import standardised

# A residual is regressed on as few columns as bring its VIF, beyond what chance gives, down to
# this. Trees and people read it better.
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
        self._columns = dict(sorted(columns.items()))
        self._sources = {name: name for name in self._columns}
        self._correlation_limit = _ROOM * correlation_threshold
        self._vif_limit = 1 + _ROOM * (vif_threshold - 1)
        self._standard = standardised(np.array(list(self._columns.values())))
        self._ranks = _ranks(self._standard)
        self._precision = factor(self._standard @ self._standard.T).precision

    def add(self, source: str, values: Floats, taken: Collection[str]) -> Residual | None:
        """The residual of a column, unless nothing is left of it, or that would fail the gate."""
        seen, wanted = ~np.isnan(values), standardised(values[None])[0]
        if seen.sum() < 2 * len(self._columns):
            return None
        chosen: list[int] = []
        along = self._standard @ wanted
        while len(chosen) < len(along):
            more = np.argsort(-np.abs(along), kind="stable").tolist()
            more = [at for at in more if at not in chosen]
            chosen += more[:1] if len(chosen) < _MOST_PREDICTORS else more
            known = standardised(np.where(seen, self._standard[chosen], np.nan))
            weights = factor(known @ known.T).precision @ (known @ wanted)
            left = wanted - weights @ known
            if left @ left < _LEAST_UNEXPLAINED:
                return None
            left /= np.linalg.norm(left)
            along = self._standard @ left
            if self._joins(left, along):
                residual = self._residual(source, values, chosen, weights, taken)
                self._columns[residual.name] = residual.of(
                    self._columns | {source: values}, fill=True
                )
                self._sources[residual.name] = source
                return residual
        return None

    def _joins(self, standard: Floats, along: Floats) -> bool:
        """Take in a column that has these correlations with the others, if the gate allows."""
        slopes, vifs = self._precision @ along, self._precision.diagonal()
        unexplained, by_chance = 1 - along @ slopes, len(along) / len(standard)
        if unexplained < max((1 - by_chance) / _OWN_VIF, 1 / self._vif_limit):
            return False
        if (vifs + slopes**2 / unexplained > np.maximum(self._vif_limit, 1.002 * vifs)).any():
            return False
        ranks = _ranks(standard[None])
        if np.abs([along, self._ranks @ ranks[0]]).max() >= self._correlation_limit:
            return False
        self._standard = np.vstack([self._standard, standard])
        self._ranks, update = np.vstack([self._ranks, ranks]), np.append(slopes, -1)
        self._precision = np.pad(self._precision, (0, 1)) + np.outer(update, update) / unexplained
        return True

    def _residual(
        self,
        source: str,
        values: Floats,
        chosen: list[int],
        weights: Floats,
        taken: Collection[str],
    ) -> Residual:
        """The residual in the columns' own units."""
        seen, names, terms = ~np.isnan(values), list(self._columns), []
        mean, spread = float(values[seen].mean()), values[seen].std()
        for at, weight in zip(chosen, weights, strict=True):
            if weight:
                predictor = self._columns[names[at]]
                centre = float(np.nanmean(predictor))
                centred = np.nan_to_num(predictor[seen] - centre)
                slope = float(weight * spread / centred.std())
                mean -= slope * float(centred.mean())
                terms.append((names[at], centre, slope))
        given = [self._sources[name] for name, _, _ in terms]
        stem = (
            f"{source}_given_{'_and_'.join(given) if 0 < len(given) <= _MOST_NAMED else 'others'}"
        )
        return Residual(spare_name(stem, {*taken, *names}), source, mean, terms)


def _ranks(columns: Floats) -> Floats:
    ranks = columns[:, :_MOST_RANKED_ROWS].copy()
    centre_ranks(ranks.T)
    return standardised(ranks)
