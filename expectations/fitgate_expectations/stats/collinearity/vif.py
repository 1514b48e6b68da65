"""Variance inflation factors, from one inverse of the correlation matrix."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import orth

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.collinearity.dependence import (
    factor,
    groups_of,
    relations_despite_gaps,
    rows_to_trust,
)
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.matrices import (
    all_shared,
    among,
    cosines,
    count_shared,
    each_column,
    standardise,
    unit_diagonal,
)
from fitgate_expectations.stats.normal.em import NormalEstimate, affordable_passes, estimate_normal

# A prior that caps EM's VIFs near 1e9, so that only the rows can show a dependence to be exact.
_RIDGE_PER_ROW = 1e-9
_TOLERANCE = 1e-4
_MOST_ITERATIONS = 100
# With more columns than this and than rows, EM is dear and has no estimate to reach.
_MOST_UNDETERMINED_COLUMNS = 500


class Moments(NamedTuple):
    """What VIF needs of a table of `rows` rows.

    `correlation` is Pearson's, NaN for a column that does not vary, and singular where columns are
    exactly dependent. `shared` counts the rows that each pair shares.
    """

    correlation: Floats
    shared: Ints
    rows: int

    @property
    def has_gaps(self) -> bool:
        """Whether the correlation is an estimate, which would differ a little on fewer columns."""
        return bool((self.shared.diagonal() < self.rows).any())

    def subset(self, positions: Ints | Sequence[int]) -> "Moments":
        """The moments of some columns, in the order given."""
        at = np.asarray(positions, np.intp)
        shared = among(self.shared, at) if self.has_gaps else all_shared(self.rows, len(at))
        return Moments(among(self.correlation, at), shared, self.rows)


class Inflation(NamedTuple):
    """Each column's VIF, with what it was derived from.

    `relations` has the exact dependences that the rows bear out, as in `dependence.Factored`.
    """

    vifs: Floats
    precision: Floats
    relations: Floats

    def dependent_sets(self) -> list[Ints]:
        """The positions in each set of columns that `relations` ties together."""
        if not len(self.relations):
            return []
        involved = (self.relations != 0).astype(np.float32)
        return groups_of(involved.T @ involved > 0)


def measure_moments(values: Floats) -> Moments:
    """The moments of a column-major matrix with NaN for gaps, which is overwritten."""
    rows = len(values)
    if not standardise(values):
        return Moments(cosines(values), all_shared(*values.shape), rows)
    shared = count_shared(values.T, rows)
    highest = each_column(partial(np.fmax.reduce, initial=0), values.T, rows)
    varies = np.flatnonzero(highest)
    for position, source in enumerate(varies):
        values[:, position] = values[:, source]
    correlation = np.full(shared.shape, np.nan)
    if len(varies):
        correlation[np.ix_(varies, varies)] = _estimate(values[:, : len(varies)])
    return Moments(correlation, shared, rows)


def inflate(moments: Moments, *, trust_all: bool = False) -> Inflation:
    """The VIFs of columns that all vary.

    With as many columns as rows, some are always dependent. Their VIFs are infinite too, but
    their relations are left out, unless `trust_all`.
    """
    precision, relations = factor(moments.correlation)
    involved = relations != 0
    vifs = np.where(involved.any(axis=0), np.inf, np.maximum(precision.diagonal(), 1.0))
    rows = np.where(involved, moments.shared.diagonal(), moments.rows).min(1, initial=moments.rows)
    trusted = trust_all | (rows_to_trust(involved.sum(axis=1)) <= rows)
    return Inflation(vifs, precision, relations[trusted])


def generalised_vif(moments: Moments, inflation: Inflation, term: Ints) -> float:
    """Fox and Monette's VIF of a term that spans several columns, such as a category's levels."""
    if len(term) == 1 or np.isinf(inflation.vifs[term]).any():
        return float(inflation.vifs[term].max())
    block = np.ix_(term, term)
    own, inverse = moments.correlation[block], inflation.precision[block]
    return float(np.exp(np.linalg.slogdet(own)[1] + np.linalg.slogdet(inverse)[1]))


def _estimate(values: Floats) -> Floats:
    if not any(np.isnan(column).any() for column in values.T):
        return cosines(values)
    if values.shape[1] > max(len(values), _MOST_UNDETERMINED_COLUMNS):
        return cosines(np.nan_to_num(values, copy=False))
    return correlation_despite_gaps(
        partial(estimate_normal, values, extrapolate=False, rough=True),
        values.shape,
        partial(relations_despite_gaps, values),
    )


@serial_blas()
def correlation_despite_gaps(
    fit: Callable[..., NormalEstimate],
    shape: tuple[int, ...],
    find_relations: Callable[[Floats], Floats],
) -> Floats:
    """EM's correlation matrix, made singular along each dependence that the rows confirm.

    `fit` runs EM. `find_relations` gets its correlations, and gives weights of the same columns.
    """
    rows, width = shape
    passes = affordable_passes(width, _MOST_ITERATIONS)
    covariance = fit(
        ridge=_RIDGE_PER_ROW * rows, tolerance=_TOLERANCE, max_iterations=passes
    ).covariance
    spread = np.sqrt(covariance.diagonal())
    correlation = unit_diagonal(covariance)
    relations = find_relations(correlation) * spread
    if not len(relations):
        return correlation
    relations /= np.linalg.norm(relations, axis=1, keepdims=True)
    flat = orth(relations.T, rcond=1e-5)
    correlation -= flat @ (flat.T @ correlation)
    correlation -= (correlation @ flat) @ flat.T
    return unit_diagonal(correlation)
