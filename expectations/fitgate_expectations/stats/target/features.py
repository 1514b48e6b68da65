"""Columns and a target as the quick models read them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.observed import Spread

Bins = NDArray[np.uint8]

# A bin fits in a byte, and bin 0 holds the gaps.
_MOST_BINS = 255
_FEWEST_INDICATED_ROWS = 3


class Feature:
    """One encoded column, cut into bins by the rows that a model is fitted on.

    Parameters
    ----------
    values : ndarray
        Every row's value, or its level's code, with NaN for a gap.
    rows : ndarray
        The positions of the rows to fit on.
    is_category : bool
        Whether the values are codes without an order.
    """

    def __init__(self, values: Floats, rows: Ints, *, is_category: bool = False) -> None:
        self.values, self.is_category = values, is_category
        #: The values of the fitted rows.
        self.sample = np.asarray(values[rows], np.float64)
        seen = np.sort(self.sample[~np.isnan(self.sample)])
        self._edges = _commonest_levels(seen) if is_category else _upper_edges(seen)
        #: The bins of the fitted rows, and the number of those in each bin.
        self.bins = self.binned(self.sample)
        self.sizes = np.bincount(self.bins, minlength=len(self._edges) + 2)

    def binned(self, values: Floats) -> Bins:
        """Each value's bin. Rare and unseen levels share the last one."""
        edges, bins = np.full(_MOST_BINS, np.inf), np.empty(len(values), np.uint8)
        edges[: len(self._edges)] = self._edges
        _find_bins(values, edges, len(self._edges) if self.is_category else -1, bins)
        return bins

    def linear_terms(self, rows: Ints | None, *, raw: bool, most_levels: int) -> list[Floats]:
        """Indicators for levels and gaps, and a number's normal score or, if `raw`, its value.

        Without `rows`, these are of the fitted rows.
        """
        values = self.sample if rows is None else self.values[rows]
        bins = self.bins if rows is None else self.binned(values)
        sizes = self.sizes if self.is_category else self.sizes[:1]
        commonest = np.argsort(-sizes, kind="stable")[:most_levels]
        terms = [(bins == at) * 1.0 for at in commonest if sizes[at] >= _FEWEST_INDICATED_ROWS]
        if self.is_category or not len(self._edges):
            return terms
        if raw:
            mean, deviation, _ = Spread.of(self.sample)
            return [*terms, np.where(np.isnan(values), 0.0, (values - mean) / deviation)]
        observed = self.sizes[1:]
        scores = ndtri((np.cumsum(observed) - observed / 2) / observed.sum())
        return [*terms, np.append(0.0, scores)[bins]]


@dataclass(frozen=True)
class Outcome:
    """The target of the fitted rows: numbers, or else classes counted from 0."""

    values: Floats
    class_count: int = 0

    @classmethod
    def of_classes(cls, classes: Ints, class_count: int) -> Self:
        """An outcome with classes."""
        return cls(classes.astype(np.float64), class_count)

    @property
    def matrix(self) -> Floats:
        """What a perfect model would predict: a column for each class, or one for a number."""
        if not self.class_count:
            return self.values[:, None]
        return np.eye(self.class_count)[self.values.astype(np.intp)]


def standardised(columns: Floats) -> Floats:
    """Each row of `columns` about its mean and of length 1, with 0 for a gap or a constant."""
    seen = ~np.isnan(columns)
    centred = np.where(seen, columns, 0.0)
    centred -= centred.sum(axis=1, keepdims=True) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    centred *= seen
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    return np.asarray(centred / np.where(lengths > 0, lengths, 1)[:, None])


@kernel()
def _find_bins(values: Floats, edges: Floats, other_level: int, bins: Bins) -> None:
    """A binary search without branches, which is several times faster than `searchsorted`."""
    for row in range(len(values)):
        value, at = values[row], 0
        for step in (128, 64, 32, 16, 8, 4, 2, 1):
            at += step * (edges[np.uint8(at + step - 1)] < value)
        if other_level >= 0 and edges[at] != value:
            at = other_level
        bins[row] = 0 if np.isnan(value) else at + 1


def _upper_edges(ascending: Floats) -> Floats:
    """The highest value of every bin but the last."""
    edges: Floats = ascending[:-1][ascending[1:] != ascending[:-1]]
    if len(edges) < _MOST_BINS:
        return edges
    edges = np.unique(ascending[np.arange(1, _MOST_BINS) * len(ascending) // _MOST_BINS])
    return np.asarray(edges[edges < ascending[-1]])


def _commonest_levels(codes: Floats) -> Floats:
    levels, sizes = np.unique(codes, return_counts=True)
    return np.sort(levels[np.argsort(-sizes, kind="stable")[: _MOST_BINS - 1]])
