"""Exact nearest rows, in bounded memory, with or without gaps.

The distance between two rows is their mean squared difference over the columns that both have.
Scale the columns first. Of two equally near rows, the earlier one wins.

A single-precision matrix product, with its rounding error allowed for, rules out most pairs. The
rest are measured in double precision, so that product never decides an answer. Long, narrow tables
without gaps go through a k-d tree first.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.compute.simd import GROUP, LANES, lowest_bit, nonpositive_products
from fitgate_expectations.threads import blocks, in_threads, thread_count

Singles = NDArray[np.float32]

#: What two different levels add: the mean squared difference of two standardised numbers.
MISMATCH = 2.0

_QUERIES_PER_BLOCK = 80 * GROUP
_REFERENCES_PER_BLOCK = 128 * LANES
_FEWEST_SCREENED_QUERIES = 16
_MOST_TREE_COLUMNS, _FEWEST_TREE_ROWS = 5, 2000
# Folding levels together and clipping values only shrink a distance, so the screen stays safe.
_LEVEL_BUCKETS = 8
_LARGEST_VALUE = 1e6
# A reach must neither overflow nor vanish in single precision.
_WIDEST_REACH, _NARROWEST_REACH = 1e30, 1e-30
_PRECISION = float(np.finfo(np.float32).eps)


class Neighbors(NamedTuple):
    """Reference rows and their distances, nearest first; -1 and infinity where they run out."""

    rows: Ints
    distances: Floats


def nearest_rows(
    queries: Floats,
    reference: Floats,
    k: int,
    *,
    categorical: Mask | None = None,
    exclude: Ints | None = None,
) -> Neighbors:
    """The `k` rows of `reference` nearest to each query.

    `categorical` marks columns of codes, which match or do not. `exclude` gives each query one
    reference row to pass over (-1 for none), such as the query itself.
    """
    exclude = np.full(len(queries), -1) if exclude is None else exclude
    if (categorical is not None and categorical.any()) or not _suits_tree(queries, reference, k):
        return _search(queries, reference, k, categorical, exclude)
    found, tied = _search_tree(queries, reference, k, exclude)
    found.rows[tied], found.distances[tied] = _search(
        queries[tied], reference, k, None, exclude[tied]
    )
    return found


def nearest_donors(
    queries: Floats, reference: Floats, k: int, cells: Mask, *, categorical: Mask | None = None
) -> Neighbors:
    """For each marked cell of `queries`, the `k` nearest reference rows that have its column.

    The result has a row for each cell, in the order of `np.nonzero(cells)`.
    """
    return _search(queries, reference, k, categorical, np.full(len(queries), -1), cells)


def _suits_tree(queries: Floats, reference: Floats, k: int) -> bool:
    narrow = 0 < reference.shape[1] <= _MOST_TREE_COLUMNS
    long = min(len(queries), len(reference)) >= max(_FEWEST_TREE_ROWS, k + 2)
    return narrow and long and bool(np.isfinite(queries).all() and np.isfinite(reference).all())


def _search_tree(
    queries: Floats, reference: Floats, k: int, exclude: Ints
) -> tuple[Neighbors, Mask]:
    """Neighbours from a k-d tree, and the queries with a tie, which a tree breaks its own way."""
    lengths, rows = KDTree(reference).query(queries, k + 2, workers=thread_count())
    distances = np.square(lengths) / reference.shape[1]
    order = np.argsort(rows == exclude[:, None], axis=1, kind="stable")[:, :-1]
    rows, distances = (np.take_along_axis(found, order, axis=1) for found in (rows, distances))
    tied = np.isclose(distances[:, :-1], distances[:, 1:], rtol=1e-9, atol=0).any(axis=1)
    return Neighbors(rows[:, :k], distances[:, :k]), tied


def _search(
    queries: Floats,
    reference: Floats,
    k: int,
    categorical: Mask | None,
    exclude: Ints,
    cells: Mask | None = None,
) -> Neighbors:
    """Query `i` fills the lists `starts[i]:starts[i + 1]`; each needs one column, or none (-1)."""
    starts, needs = np.arange(len(queries) + 1), np.full(len(queries), -1)
    if cells is not None:
        starts[1:], needs = np.cumsum(cells.sum(axis=1)), np.nonzero(cells)[1]
    reference, needs = _packed(reference, float), _packed(needs, np.intp)
    coded = _packed(np.zeros(reference.shape[1]) if categorical is None else categorical, bool)
    skipped = _packed(exclude, np.intp)
    found = Neighbors(np.full((len(needs), k), -1, np.intp), np.full((len(needs), k), np.inf))
    screen = _Screen(queries, reference, coded)

    def search_block(block: slice) -> None:
        asked, lists = _packed(queries[block], float), starts[block.start : block.stop + 1]
        reach = np.where(np.diff(lists) > 0, np.inf, 0.0)
        terms = screen.query_terms(asked)
        _scan(
            *terms,
            screen.panels,
            asked,
            reference,
            coded,
            skipped[block],
            lists,
            needs,
            reach,
            *found,
        )

    in_threads(search_block, blocks(len(queries), _QUERIES_PER_BLOCK))
    return found


def _packed(array: NDArray[Any], dtype: Any) -> NDArray[Any]:
    """The one array type that the kernel is compiled for."""
    return np.require(array, dtype, ["C", "W"])


class _Screen:
    """Scores pairs so that a positive score proves a pair to be beyond the query's reach.

    Over shared columns, sum(q² - reach + r² - 2qr) is a product of query terms and reference terms.
    Columns without any gap are shared by every pair, so they need only one term between them.
    A few queries do not repay the preparation: they get no terms, and every score is 0.
    """

    def __init__(self, queries: Floats, reference: Floats, coded: Mask) -> None:
        self._coded, self._depth = coded, 0
        if len(queries) >= _FEWEST_SCREENED_QUERIES:
            self._gappy = np.isnan(queries).any(axis=0) | np.isnan(reference).any(axis=0)
            coordinates = np.where(coded, _LEVEL_BUCKETS, 1).sum()
            self._depth = int(2 * (1 + self._gappy.sum()) + coordinates)
        # Above the relative error of a single-precision sum of so many products.
        self._slack = 2 * (self._depth + 4) * _PRECISION
        self.panels = _aligned((-(-len(reference) // LANES), self._depth, LANES))
        for block in blocks(len(reference) if self._depth else 0, _REFERENCES_PER_BLOCK):
            terms = _padded(self._terms(reference[block]), LANES).reshape(-1, LANES, self._depth)
            self.panels[block.start // LANES :][: len(terms)] = terms.transpose(0, 2, 1)

    def query_terms(self, queries: Floats) -> tuple[Singles, Floats, Floats]:
        """The terms, whose first few are to be `squares - shared * reach`, and those two."""
        if not self._depth:
            nothing = np.empty((len(queries), 0))
            return _padded([nothing], GROUP), nothing, nothing
        present, squares, points = self._terms(queries)
        shared = present * (1 + self._slack)
        shared[:, 0] *= np.count_nonzero(~self._gappy)
        terms = _padded([squares - shared * _WIDEST_REACH, present, -2 * points], GROUP)
        return terms, _packed(squares, float), _packed(shared, float)

    def _terms(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """Presence and squares (the gapless columns first, as one), and the rows as points."""
        present = ~np.isnan(rows)
        points = np.where(present, rows, 0).clip(-_LARGEST_VALUE, _LARGEST_VALUE)
        squares = np.square(points)
        if self._coded.any():
            known = present[:, self._coded]
            one_hot = points[:, self._coded, None] % _LEVEL_BUCKETS == np.arange(_LEVEL_BUCKETS)
            levels = (one_hot & known[:, :, None]).reshape(len(rows), -1)
            points = np.hstack([points[:, ~self._coded], levels * np.sqrt(MISMATCH / 2)])
            squares[:, self._coded] = known * (MISMATCH / 2)
        squares *= 1 - self._slack
        return (
            np.column_stack([np.ones(len(rows)), present[:, self._gappy]]),
            np.column_stack([squares.sum(axis=1, where=~self._gappy), squares[:, self._gappy]]),
            points,
        )


def _padded(parts: Sequence[Floats], multiple: int) -> Singles:
    """The parts side by side, with rows of zeros added to reach a multiple of rows."""
    rows = len(parts[0])
    padded = np.zeros((rows + -rows % multiple, sum(part.shape[1] for part in parts)), np.float32)
    np.concatenate(parts, axis=1, out=padded[:rows])
    return padded


def _aligned(shape: tuple[int, ...]) -> Singles:
    """An empty array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    space = np.empty(size + 16, np.float32)
    return space[-space.ctypes.data % 64 // 4 :][:size].reshape(shape)


@kernel(fastmath={"reassoc"})
def _scan(
    terms: Singles,
    squares: Floats,
    shared: Floats,
    panels: Singles,
    queries: Floats,
    reference: Floats,
    coded: Mask,
    skipped: Ints,
    starts: Ints,
    needs: Ints,
    reach: Floats,
    rows: Ints,
    distances: Floats,
) -> None:
    """Measure the pairs that the screen lets through, and insert them in the sorted lists.

    A query's `reach` is the distance that a row must beat to enter any of its lists.
    """
    last = rows.shape[1] - 1
    for panel in range(len(panels)):
        for first in range(0, len(queries), GROUP):
            open_pairs = nonpositive_products(terms, first, panels, panel)
            any_open = 0
            for bits in open_pairs:
                any_open |= bits
            if not any_open:
                continue
            for query in range(first, min(first + GROUP, len(queries))):
                lanes, before = np.int64(open_pairs[query - first]), reach[query]
                while lanes and reach[query] > 0:
                    row = panel * LANES + lowest_bit(lanes)
                    lanes &= lanes - 1
                    if row >= len(reference) or row == skipped[query]:
                        continue
                    total, columns = 0.0, 0.0
                    for j in range(len(coded)):
                        gap = queries[query, j] - reference[row, j]
                        square = MISMATCH if coded[j] & (gap != 0) else gap * gap
                        total += square if gap == gap else 0.0
                        columns += 1.0 if gap == gap else 0.0
                    distance = total / columns
                    if not distance < reach[query]:
                        continue
                    farthest = 0.0
                    for slot in range(starts[query], starts[query + 1]):
                        usable = needs[slot] < 0 or not np.isnan(reference[row, needs[slot]])
                        if usable and distance < distances[slot, last]:
                            place = last
                            while place > 0 and distances[slot, place - 1] > distance:
                                distances[slot, place] = distances[slot, place - 1]
                                rows[slot, place] = rows[slot, place - 1]
                                place -= 1
                            distances[slot, place] = distance
                            rows[slot, place] = row
                        farthest = max(farthest, distances[slot, last])
                    reach[query] = farthest
                if reach[query] < before:
                    bound = min(reach[query], _WIDEST_REACH) + _NARROWEST_REACH
                    for j in range(squares.shape[1]):
                        terms[query, j] = squares[query, j] - shared[query, j] * bound
