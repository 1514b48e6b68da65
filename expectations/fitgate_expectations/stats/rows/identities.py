"""Finds the sums and products that every observed row keeps, such as a total of its parts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.matrices import standardise, unit_diagonal
from fitgate_expectations.stats.normal.conditional import precision_of
from fitgate_expectations.stats.normal.em import estimate_normal
from fitgate_expectations.stats.stepwise import forward_selection

#: Among more columns than this, none is looked for.
MOST_COLUMNS = 300
_SAMPLE_ROWS = 1_000
_EM_PASSES = 12
_MOST_UNEXPLAINED = 0.03
_SPARE_ROWS = 10
#: An exact identity may miss by this share of its smallest term's spread, as 32-bit floats do.
_EXACT = 1e-4


class Identity(NamedTuple):
    """The `columns` times their `factors` add up to `constant`. In a `product`, their logs do."""

    columns: list[int]
    factors: list[float]
    constant: float
    product: bool


@serial_blas()
def find_identities(columns: Sequence[Floats]) -> list[Identity]:
    """Independent identities among columns with gaps. A sample proposes, and all rows confirm."""
    if not 1 < len(columns) <= MOST_COLUMNS:
        return []
    rows = np.unique(np.linspace(0, len(columns[0]) - 1, _SAMPLE_ROWS).astype(np.intp))
    sample = np.array([column[rows] for column in columns]).T
    varied = [j for j, cells in enumerate(sample.T) if _varies(cells[~np.isnan(cells)])]
    found = list(_search(columns, sample, varied, product=False))
    positive = [j for j in varied if not (columns[j] <= 0).any()]
    products = _search(columns, sample, positive, product=True)
    return found + [one for one in products if all({*one.columns} != {*o.columns} for o in found)]


def _search(
    columns: Sequence[Floats], sample: Floats, among: list[int], *, product: bool
) -> Iterator[Identity]:
    if len(among) < 2:
        return
    cells = np.log(sample[:, among]) if product else sample[:, among]
    standardise(scaled := cells.copy(order="F"))
    estimate = estimate_normal(scaled, ridge=1e-6, tolerance=0.01, max_iterations=_EM_PASSES)
    correlations = np.nan_to_num(unit_diagonal(estimate.covariance))
    explained = precision_of(correlations).diagonal() > 1 / _MOST_UNEXPLAINED
    observed, free = ~np.isnan(cells), np.ones(len(among), bool)
    for j in np.flatnonzero(explained).tolist():
        terms, complete = [j], observed[:, j]
        for other, gain in forward_selection(correlations, slice(j, j + 1), free, 1e-9):
            left = complete & observed[:, other]
            if gain * len(cells) < 4 or left.sum() < len(terms) + _SPARE_ROWS:
                break
            terms, complete = [*terms, other], left
        for factors in _proposed_factors(cells[np.ix_(complete, terms)], product):
            used = [among[term] for term, factor in zip(terms, factors, strict=True) if factor]
            factors = factors[factors != 0]
            if _constant(sample[:, used], factors, product) is None:
                continue
            constant = _constant(np.array([columns[k] for k in used]).T, factors, product)
            if constant is not None:
                free[j] = False
                yield Identity(used, factors.tolist(), constant, product)
                break


def _proposed_factors(cells: Floats, product: bool) -> Iterator[Floats]:
    """The first column's regression on the others: in whole numbers, and then as it is."""
    centred = cells - cells.mean(axis=0) if len(cells) else cells
    sizes = np.abs(centred).max(axis=0, initial=0)
    if len(sizes) < 2 or not sizes.all():
        return
    scaled = centred / sizes
    slopes = np.append(1.0, -np.linalg.lstsq(scaled[:, 1:], scaled[:, 0], rcond=None)[0])
    factors = slopes * sizes[0] / sizes
    if np.abs(scaled @ slopes).max() < 0.2:
        yield np.where(np.abs(slopes) > 1e-7, np.rint(factors), 0)
    if np.abs(scaled @ slopes).max() < _EXACT and not product:
        yield np.where(np.abs(slopes) > 1e-7, [float(f"{one:.12g}") for one in factors], 0)


def _constant(cells: Floats, factors: Floats, product: bool) -> float | None:
    """What the terms add up to in every complete row, if they do and if enough rows show it."""
    cells = cells[~np.isnan(cells).any(axis=1)]
    if len(factors) < 2 or len(cells) < len(factors) + _SPARE_ROWS:
        return None
    terms = (np.log(cells) if product else cells) * factors
    totals = terms.sum(axis=1)
    constant = float(np.sort(totals)[len(totals) // 2])
    misses, spread = np.abs(totals - constant), float(np.ptp(terms, axis=0).min())
    if misses.max() > 0.1 * spread or not all(map(_varies, cells.T)):
        return None
    exact = misses <= min(_EXACT * spread, 1e-6 * np.abs(terms).max())
    if not exact.all():  # rounded shares miss their total by a digit, in some rows
        rounded = len(factors) > 2 and not product and (np.abs(factors) == 1).all()
        if not (rounded and exact.mean() > 0.25 and misses.max() <= _rounding(cells)):
            return None
    return round(constant, 10 - int(np.log10(np.abs(terms).max())))


def _rounding(cells: Floats) -> float:
    """By how much rounding each column to its last decimal can move their sum."""
    units = 10.0 ** -np.arange(7)[:, None]
    fits = np.array([np.abs(cells / u - np.rint(cells / u)).max(axis=0) < 1e-6 for u in units])
    return float((units * fits).max(axis=0).sum() / 2 * (1 + 1e-6))


def _varies(cells: Floats) -> bool:
    """Whether several cells differ from the middle one. If not, a factor would give them away."""
    middle = np.sort(cells)[len(cells) // 2] if len(cells) else 0
    return bool(np.count_nonzero(cells != middle) >= FEWEST_SHARING_ROWS)
