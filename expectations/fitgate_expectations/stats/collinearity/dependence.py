"""Finds sets of columns in which one is an exact weighted sum of the others."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack, solve_triangular

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.collinearity.correlation import FEWEST_SHARED_ROWS
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.matrices import among, cosines, mirrored

#: Leaving no more than this share of a column's variance unexplained is exact, but for rounding.
EXACT = 1e-11
_SPARE_ROWS = 10
# With gaps EM only nears dependence, so any column with a VIF from here up is put to the test.
_SUSPECT_VIF = 10.0
_MOST_SEARCHED_ROWS = 50_000


class Factored(NamedTuple):
    """A correlation matrix, taken apart.

    `precision` inverts a largest independent set of columns, and is 0 for the others. Each of
    those others has a row in `relations`: the weights of a sum of columns that is constant.
    """

    precision: Floats
    relations: Floats


@serial_blas()
def factor(correlation: Floats) -> Factored:
    """Invert a correlation matrix that may be singular."""
    width = len(correlation)
    if not width:
        return Factored(correlation, correlation)
    lower, failed = lapack.dpotrf(correlation.T, lower=True, clean=False)
    if not failed:
        inverse = lapack.dpotri(lower, lower=True, overwrite_c=True)[0].T
        if inverse.diagonal().max() < 1 / EXACT:
            return Factored(mirrored(inverse), np.empty((0, width)))
    upper, pivots, rank, _ = lapack.dpstrf(correlation.T, tol=EXACT)
    if not rank:  # every column is constant, and LAPACK prints an error for an empty matrix
        return Factored(np.zeros((width, width)), -np.eye(width))
    basis, rest = np.split(pivots - 1, [rank])
    inverse = np.zeros((width, width))
    inverse[:rank, :rank] = mirrored(lapack.dpotri(upper[:rank, :rank])[0])
    weights = solve_triangular(upper[:rank, :rank], upper[:rank, rank:]).T
    relations = np.zeros((len(rest), width))
    relations[:, basis] = np.where(weights**2 > EXACT * inverse.diagonal()[:rank], weights, 0.0)
    relations[np.arange(len(rest)), rest] = -1.0
    return Factored(among(inverse, pivots.argsort()), relations)


def rows_to_trust(size: int | Ints) -> Ints:
    """On how many rows a relation must hold: `size` columns always have one on `size` rows."""
    return np.asarray(size + np.minimum(size, _SPARE_ROWS))


def groups_of(linked: Mask) -> list[Ints]:
    """The positions in each connected group of a symmetric table of links, loners left out."""
    # SciPy's `connected_components` takes longer to import than a small table takes to check.
    groups, left = [], np.array(linked.any(axis=0))
    while left.any():
        found = [np.array([left.argmax()])]
        while len(found[-1]):
            left[found[-1]] = False
            found.append(np.flatnonzero(linked[found[-1]].any(axis=0) & left))
        groups.append(np.sort(np.concatenate(found)))
    return groups


def relations_despite_gaps(values: Floats, estimate: Floats) -> Floats:
    """Weights of the sums that are constant on every row where their columns are all observed.

    `estimate` is a correlation matrix. It only suggests where to look: among each inflated
    column's closest partners, as many as still leave enough complete rows.
    """
    precision = factor(estimate + 100 * EXACT * np.eye(len(estimate))).precision
    inflation = precision.diagonal()
    searched = values[:: -(-len(values) // _MOST_SEARCHED_ROWS)]
    observed = ~np.isnan(searched)
    found: dict[bytes, Floats | None] = {}
    settled: dict[int, list[set[int]]] = {}
    for suspect in np.flatnonzero(inflation >= _SUSPECT_VIF):
        partners = np.argsort(-(precision[suspect] ** 2) / inflation, kind="stable")
        complete = np.logical_and.accumulate(observed[:, partners], axis=1).sum(axis=0)
        size = np.count_nonzero(complete >= _rows_needed(np.arange(1, len(partners) + 1)))
        blocks = settled.setdefault(int(partners[0]), [])
        while size > 1 and not any(block.issuperset(partners[:size]) for block in blocks):
            relations, all_vary = _relations_among(searched, np.sort(partners[:size]))
            supports = [np.flatnonzero(weights) for weights in relations]
            for support in supports:
                if support.tobytes() not in found:
                    found[support.tobytes()] = _confirmed(values, support)
            # A chance relation on these few rows may hide a real one, which fewer columns show.
            if all_vary and all(found[support.tobytes()] is not None for support in supports):
                block = set(partners[:size].tolist())
                for member in block:
                    settled.setdefault(member, []).append(block)
            size = size * 2 // 3
    confirmed = [weights for weights in found.values() if weights is not None]
    return np.array(confirmed).reshape(-1, len(estimate))


def _rows_needed(size: int | Ints) -> Ints:
    return np.maximum(rows_to_trust(size), FEWEST_SHARED_ROWS)


def _relations_among(values: Floats, columns: Ints) -> tuple[Floats, bool]:
    """The relations on the rows where `columns` are complete, and whether all vary there."""
    complete = np.ones(len(values), bool)
    for column in columns:
        complete &= ~np.isnan(values[:, column])
    block = np.empty((np.count_nonzero(complete), len(columns)), order="F")
    for position, column in enumerate(columns):
        block[:, position] = values[complete, column]
    block -= block.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", block, block))
    varies = spread**2 > EXACT * len(block) * EXACT
    weights = factor(cosines(block)[np.ix_(varies, varies)]).relations
    relations = np.zeros((len(weights), values.shape[1]))
    relations[:, columns[varies]] = weights / spread[varies]
    return relations, bool(varies.all())


def _confirmed(values: Floats, support: Ints) -> Floats | None:
    relations, _ = _relations_among(values, support)
    return relations[0] if len(relations) else None
