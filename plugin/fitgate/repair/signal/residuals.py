"""What is left of a dropped column once the kept ones have said what they can of it."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from fitgate.remedies.margins import spare_name
from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats, Mask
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
_TILT, _MOST_TILTS = 0.15, 12

#: The weight of each standardised predictor, by its position.
Weights = dict[int, float]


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
        vifs = self._precision.diagonal()
        self._allowed = np.maximum(self._vif_limit, vifs + np.abs(vif_threshold - vifs) / 2)

    def add(self, source: str, values: Floats, taken: Collection[str]) -> Residual | None:
        """The residual of a column, unless nothing is left of it, or that would fail the gate."""
        seen, wanted = ~np.isnan(values), standardised(values[None])[0]
        if seen.sum() < 2 * max(len(self._columns), FEWEST_SHARING_ROWS):
            return None
        for weights in self._fits(wanted, seen):
            if (tilted := self._tilted(wanted, seen, weights)) is not None:
                residual = self._residual(source, values, tilted, taken)
                self._join(residual, residual.of(self._columns | {source: values}, fill=True))
                return residual
        return None

    def _fits(self, wanted: Floats, seen: Mask) -> Iterator[Weights]:
        """Regressions on ever more columns, from the first that leaves a low VIF."""
        chosen: list[int] = []
        along = self._standard @ wanted
        while len(chosen) < len(along):
            more = [
                at for at in np.argsort(-np.abs(along), kind="stable").tolist() if at not in chosen
            ]
            chosen += more[:1] if len(chosen) < _MOST_PREDICTORS else more
            known = self._on(seen, chosen)
            weights = factor(known @ known.T).precision @ (known @ wanted)
            left = wanted - weights @ known
            if left @ left < _LEAST_UNEXPLAINED:
                return
            along = self._standard @ left / np.linalg.norm(left)
            if self._raises_no_vif(along, _OWN_VIF / (1 - len(along) / len(left))):
                yield dict(zip(chosen, weights.tolist(), strict=True))

    def _tilted(self, wanted: Floats, seen: Mask, weights: Weights) -> Weights | None:
        """The nearest weights that pass on ranks too.

        A few large values set a slope that overshoots all the others, which leaves them in the
        predictor's order.
        """
        left = wanted - np.array([*weights.values()]) @ self._on(seen, [*weights])
        for _ in range(_MOST_TILTS):
            along = self._standard @ left / np.linalg.norm(left)
            if not self._raises_no_vif(along, self._vif_limit):
                break
            rhos = self._ranks @ _ranks(left[None])[0]
            if np.abs([along, rhos]).max() < self._correlation_limit:
                return weights
            worst = int(np.abs(rhos).argmax())
            (column,) = self._on(seen, [worst])
            step = _TILT * np.sign(rhos[worst]) * _deviation(left) / (_deviation(column) or 1)
            weights, left = weights | {worst: weights.get(worst, 0) + step}, left - step * column
        return None

    def _on(self, seen: Mask, chosen: list[int]) -> Floats:
        """Some columns, standardised on the rows where the source is seen."""
        columns = self._standard[chosen]
        return columns if seen.all() else standardised(np.where(seen, columns, np.nan))

    def _raises_no_vif(self, along: Floats, own_limit: float) -> bool:
        """Whether a column with these correlations keeps every VIF, its own too, in bounds."""
        slopes, vifs = self._precision @ along, self._precision.diagonal()
        unexplained = 1 - along @ slopes
        if unexplained < 1 / min(own_limit, self._vif_limit):
            return False
        return bool((vifs + slopes**2 / unexplained <= self._allowed).all())

    def _join(self, residual: Residual, values: Floats) -> None:
        self._columns[residual.name], self._sources[residual.name] = values, residual.source
        standard = standardised(values[None])
        along = self._standard @ standard[0]
        slopes = np.append(self._precision @ along, -1)
        update = np.outer(slopes, slopes) / (1 - along @ slopes[:-1])
        self._precision = np.pad(self._precision, (0, 1)) + update
        self._allowed = np.append(self._allowed, self._vif_limit)
        self._standard = np.vstack([self._standard, standard])
        self._ranks = np.vstack([self._ranks, _ranks(standard)])

    def _residual(
        self, source: str, values: Floats, weights: Weights, taken: Collection[str]
    ) -> Residual:
        """The residual in the columns' own units."""
        seen, names, terms = ~np.isnan(values), list(self._columns), []
        mean, spread = float(values[seen].mean()), values[seen].std()
        for at, weight in weights.items():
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


def _deviation(values: Floats) -> float:
    return float(np.abs(values - np.median(values)).mean())
