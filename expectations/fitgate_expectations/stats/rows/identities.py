"""Finds the sums and products that every observed row keeps, such as a total of its parts."""

from collections.abc import Iterator, Sequence
from itertools import compress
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
#: Rounding may blur a weighted sum by this share of its range, and a product by this of its size.
_CLOSE = 0.01


class Identity(NamedTuple):
    """The `columns` times their `factors` add up to `constant`. In a `product`, their logs do.

    A product's `zeros` are the columns that may be 0, which they are on both sides at once. A
    `rounded` identity holds up to the last digits of its cells.
    """

    columns: list[int]
    factors: list[float]
    constant: float
    product: bool
    zeros: Sequence[int] = ()
    rounded: bool = False


@serial_blas()
def find_identities(columns: Sequence[Floats]) -> list[Identity]:
    """Independent identities, products first. A sample proposes, and all rows confirm."""
    if not 1 < len(columns) <= MOST_COLUMNS:
        return []
    rows = np.unique(np.linspace(0, len(columns[0]) - 1, _SAMPLE_ROWS).astype(np.intp))
    sample = np.array([column[rows] for column in columns]).T
    varied = [j for j, cells in enumerate(sample.T) if _varies(cells[~np.isnan(cells)])]
    found = list(_search(columns, sample, varied, product=False))
    positive = [j for j in varied if _varies(sample[sample[:, j] > 0, j])]
    positive = [j for j in positive if not (columns[j] < 0).any()]
    products = _search(columns, sample, positive, product=True)
    return [one for one in products if all({*one.columns} != {*o.columns} for o in found)] + found


def _search(
    columns: Sequence[Floats], sample: Floats, among: list[int], *, product: bool
) -> Iterator[Identity]:
    if len(among) < 2:
        return
    cells = _logs(sample[:, among]) if product else sample[:, among]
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
        for factors in _proposed_factors(cells[:, terms][complete], product):
            used = [among[term] for term, factor in zip(terms, factors, strict=True) if factor]
            one = Identity(used, factors[factors != 0].tolist(), 0.0, product)
            if _confirmed(one, sample[:, used]) and (
                kept := _confirmed(one, np.array([columns[k] for k in used]).T)
            ):
                free[j] = False
                yield kept
                break


def _logs(cells: Floats) -> Floats:
    return np.asarray(np.log(np.where(cells > 0, cells, np.nan)))


def _proposed_factors(cells: Floats, product: bool) -> Iterator[Floats]:
    """The first column's regression on the others: in whole numbers, then in ever more digits."""
    centred = cells - cells.mean(axis=0) if len(cells) else cells
    sizes = np.abs(centred).max(axis=0, initial=0)
    if len(sizes) < 2 or not sizes.all():
        return
    scaled = centred / sizes
    slopes = np.append(1.0, -np.linalg.lstsq(scaled[:, 1:], scaled[:, 0], rcond=None)[0])
    miss = np.abs(scaled @ slopes).max()
    factors = slopes * sizes[0] / sizes
    if miss < 0.2:
        yield np.where(np.abs(slopes) > 1e-7, np.rint(factors), 0)
    if miss < _CLOSE and not product:
        for digits in [12] if miss < 1e-9 else [2, 3, 4, 12]:
            written = [float(f"{one:.{digits}g}") for one in factors]
            yield np.where(np.abs(slopes) > max(1e-7, miss), written, 0)


def _confirmed(one: Identity, cells: Floats) -> Identity | None:
    """`one` with its constant, if every complete row keeps it and enough rows show that."""
    cells, factors = cells[~np.isnan(cells).any(axis=1)], np.array(one.factors)
    if one.product:
        zeros = cells == 0
        if (zeros[:, factors > 0].any(axis=1) != zeros[:, factors < 0].any(axis=1)).any():
            return None
        cells = cells[~zeros.any(axis=1)]
        one = one._replace(zeros=list(compress(one.columns, zeros.any(axis=0))))
    if len(factors) < 2 or len(cells) < len(factors) + _SPARE_ROWS:
        return None
    terms = (np.log(cells) if one.product else cells) * factors
    totals, spread = terms.sum(axis=1), float(np.ptp(terms, axis=0).min())
    middle, largest = float(np.sort(totals)[len(totals) // 2]), float(np.abs(terms).max())
    misses = np.abs(totals - middle)
    if misses.max() > 0.1 * spread or not all(map(_varies, cells.T)):
        return None
    tolerance = min(_EXACT * spread, 1e-6 * largest)
    exact = misses <= tolerance
    if exact.all():
        return one._replace(constant=round(middle, 10 - int(np.log10(largest))))
    # Rounded cells miss by their last digit. A whole number is exact, unless among rounded shares.
    units = _last_digits(cells)
    are_shares = len(factors) > 2 and not one.product and (np.abs(factors) == 1).all()
    if not (are_shares and exact.mean() > 0.25):
        units[units == 1] = 0
    least = np.maximum(cells - units / 2, 1e-100) if one.product else 1
    slack = (units / 2 / least) @ np.abs(factors)
    if one.product and np.median(slack) > _CLOSE:
        return None
    for constant in (0.0, *(float(f"{middle:.{digits}g}") for digits in (3, 6))):
        if (np.abs(totals - constant) <= slack + tolerance).all():
            return one._replace(constant=constant, rounded=True)
    return None


def _last_digits(cells: Floats) -> Floats:
    """The unit that each column was rounded to, or 0. Some cells, such as fills, may be finer."""
    units, head = 10.0 ** -np.arange(7)[:, None], cells[:_SAMPLE_ROWS]
    finer = np.array([(np.abs(head / u - np.rint(head / u)) > 1e-5).sum(axis=0) for u in units])
    return np.asarray((units * (finer < 0.4 * np.count_nonzero(head, axis=0))).max(axis=0))


def _varies(cells: Floats) -> bool:
    """Whether several cells differ from the middle one. If not, a factor would give them away."""
    middle = np.sort(cells)[len(cells) // 2] if len(cells) else 0
    return bool(np.count_nonzero(cells != middle) >= FEWEST_SHARING_ROWS)
