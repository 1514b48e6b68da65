"""Finds a few columns that compute the target exactly.

`columns` has a row for each column, with NaN for a gap. Each search gives positions in it, or none.
"""

import numpy as np
from scipy.special import expit

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.target.features import standardised

_MOST_TERMS, _MOST_CUT_TERMS, _MOST_VALUES = 12, 3, 32
_FEWEST_ROWS, _FEWEST_IN_CLASS = 30, 50
# Exact allows for rounding, as a share of the target's spread, and for a few mistyped rows.
_TOLERANCE, _LEAST_EXACT = 0.015, 0.95
_PAIRS = 2000
_NONE = np.empty(0, np.intp)


def sum_terms(columns: Floats, target: Floats) -> Ints:
    """The columns of a weighted sum that equals the target."""
    if np.count_nonzero(~np.isnan(target)) < _FEWEST_ROWS:
        return _NONE
    low, high = np.nanquantile(target, [0.02, 0.98], method="nearest")
    usual = (target >= low) & (target <= high)
    terms = _needed(columns[:, usual], target[usual], _MOST_TERMS)
    complete = ~np.isnan(columns[terms]).any(axis=0) & ~np.isnan(target)
    columns, target, fitted = columns[terms][:, complete], target[complete], usual[complete]
    # A target that is mostly one value is mostly computed by a constant.
    offsets = np.abs(target - np.median(target)) if len(target) else target
    if not len(terms) or np.count_nonzero(offsets) < _FEWEST_ROWS + 2 * len(terms):
        return _NONE
    design = np.vstack([standardised(columns), np.ones(len(target))]).T
    for _ in range(3):
        errors = np.abs(target - design @ np.linalg.lstsq(design[fitted], target[fitted])[0])
        fitted = errors <= np.quantile(errors, 0.9)
    tolerance = _TOLERANCE * np.median(offsets[offsets > 0])
    if (target == np.rint(target)).all():
        tolerance = np.clip(0.55, tolerance, 4 * tolerance)
    exact = errors <= tolerance
    if min(exact.mean(), exact[offsets > 0].mean()) < _LEAST_EXACT:
        return _NONE
    return terms[_needed(columns[:, exact], target[exact], _MOST_TERMS)]


def product_terms(columns: Floats, target: Floats) -> Ints:
    """The columns of a product or a ratio that equals the target."""
    return sum_terms(_log_size(columns), _log_size(target))


def cut_terms(columns: Floats, target: Floats) -> Ints:
    """The columns of a weighted sum whose sign gives a target of two values, in every row."""
    above = target > target.min()
    terms = _needed(columns, above * 1.0, _MOST_CUT_TERMS)
    complete = ~np.isnan(columns[terms]).any(axis=0)
    columns, above = columns[terms][:, complete], above[complete]
    if not len(terms) or np.bincount(above, minlength=2).min() < _FEWEST_IN_CLASS:
        return _NONE
    if not _is_cut(columns, above):
        return _NONE
    kept = np.arange(len(terms))
    for term in range(len(terms)):
        if len(kept) > 1 and _is_cut(columns[kept[kept != term]], above):
            kept = kept[kept != term]
    return terms[kept]


def lookup_terms(columns: Floats, target: Floats) -> Ints:
    """Two columns of few values, each pair of which has one target, or one that does so alone."""
    # Rows with different targets never agree on both columns, which one product tests for all.
    first, second = np.random.default_rng(0).integers(len(target), size=(2, 8 * _PAIRS))
    differ = np.flatnonzero(target[first] != target[second])[:_PAIRS]
    agree = (columns[:, first[differ]] == columns[:, second[differ]]).astype(np.float32)
    for pair in np.argwhere(np.triu(agree @ agree.T == 0))[: 2 * _MOST_VALUES]:
        terms = np.unique(pair)
        complete = ~np.isnan(columns[terms]).any(axis=0)
        if _is_lookup(columns[terms][:, complete], target[complete]):
            alone = [t for t in terms if _is_lookup(columns[[t]][:, complete], target[complete])]
            return np.array(alone[:1] or terms)
    return _NONE


def _needed(columns: Floats, target: Floats, most: int) -> Ints:
    """Backward elimination: a difference of two like columns shows in neither of them alone."""
    scaled = standardised(np.vstack([columns, target]))
    products = scaled @ scaled.T
    inverse = np.linalg.inv(products[:-1, :-1] + 1e-9 * np.eye(len(columns)))
    weights, kept = inverse @ products[-1, :-1], np.ones(len(columns), bool)
    unexplained = max(1 - float(weights @ products[-1, :-1]), 0.0)
    for count in range(len(columns), 0, -1):
        losses = np.where(kept, weights**2 / np.maximum(np.diag(inverse), 1e-300), np.inf)
        at = losses.argmin()
        if count <= most and losses[at] > max(15 * unexplained / len(target), 1e-6):
            break
        unexplained += losses[at]
        kept[at], along = False, inverse[at] / inverse[at, at]
        weights = weights - weights[at] * along
        inverse = inverse - np.outer(inverse[at], along)
    return np.flatnonzero(kept)


def _is_cut(columns: Floats, above: Mask) -> bool:
    """Whether logistic regression parts the classes, and they touch.

    Two species can be parted too, but with room between them, and a computed class leaves none.
    """
    design = np.vstack([standardised(columns) * len(above) ** 0.5, np.ones(len(above))])
    weights = np.zeros(len(design))
    for step in range(25):
        chances = expit(scores := weights @ design)
        if step == 4 and np.mean((scores > 0) != above) > 0.05:
            return False
        curvature = (design * chances * (1 - chances)) @ design.T + 1e-9 * np.eye(len(design))
        weights += np.linalg.solve(curvature, design @ (above - chances))
    room = scores[above].min() - scores[~above].max()
    is_whole = (columns == np.rint(columns)).all()
    return bool(room > 0 and (is_whole or room < 20 * scores.std() / len(above)))


def _is_lookup(columns: Floats, target: Floats) -> bool:
    values, codes = zip(*(np.unique(one, return_inverse=True) for one in columns), strict=True)
    if not len(target) or max(map(len, values)) > _MOST_VALUES:
        return False
    pairs = np.ravel_multi_index(codes, [len(one) for one in values])
    _, first, cells = np.unique(pairs, return_index=True, return_inverse=True)
    # Enough rows outside the commonest target must repeat a cell, or nothing was put to the test.
    tested = len(target) - len(first) - np.unique(target, return_counts=True)[1].max()
    return bool(tested >= _FEWEST_IN_CLASS and (target == target[first][cells]).all())


def _log_size(values: Floats) -> Floats:
    return np.asarray(np.log(np.where(values == 0, np.nan, np.abs(values))))
