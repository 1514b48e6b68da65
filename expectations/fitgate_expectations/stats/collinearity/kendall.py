"""Kendall's tau-b of every pair of columns, on the rows that the pair shares."""

import math
from collections.abc import Callable

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.matrices import each_column
from fitgate_expectations.stats.ranks import Ranking
from fitgate_expectations.threads import in_threads

# Counts are kept in a tree with 16 branches a node, so that adding to a node is one vector step.
_BITS = 4
_BRANCHES = 1 << _BITS


def kendall(ranking_of: Callable[[int], Ranking], rows: int, width: int) -> Floats:
    """The upper triangle of the matrix of tau-b, given each column's ranking by its position."""
    # For each column, its rows' codes and their order.
    coded = np.empty((width, 2, rows), np.uint32)

    def encode(position: int) -> Ints:
        ranking = ranking_of(position)
        ranking.write_codes(coded[position, 0])
        coded[position, 1, : len(ranking.order)] = ranking.order
        return ranking.ties

    ties = each_column(encode, range(width), rows)
    levels = np.array([len(sizes) for sizes in ties])
    depths = np.array([-(-len(sizes).bit_length() // _BITS) for sizes in ties])
    matrix = np.zeros((width, width))
    signs = np.sign(np.arange(_BRANCHES) - np.arange(_BRANCHES)[:, None]).astype(np.int32)

    def correlate_row(first: int) -> None:
        tree = np.empty((depths.max() + 1, levels.max() + _BRANCHES), np.int32)
        _tau_row(coded, levels, depths, first, ties[first], signs, tree, matrix[first])

    in_threads(correlate_row, range(width), rows=rows * (width - 1))
    return matrix


@kernel()
def _tau_row(
    coded: Ints,
    levels: Ints,
    depths: Ints,
    first: int,
    ties: Ints,
    signs: Ints,
    tree: Ints,
    out: Floats,
) -> None:
    """Walk up the first column. A code's path in `tree` sums to the rows below less those above."""
    out[first] = 1.0 if len(ties) > 1 else np.nan
    for second in range(first + 1, len(levels)):
        count, depth = levels[second], depths[second]
        for tier in range(depth):
            for slot in range((count >> (_BITS * tier)) + _BRANCHES):
                tree[tier, slot] = 0
        for slot in range(count):
            tree[depth, slot] = 0
        start = seen = surplus = untied_first = untied_second = 0
        for size in ties:
            before = seen
            for position in range(start, start + size):
                code = np.int64(coded[second, 0, coded[first, 1, position]])
                if code < count:
                    untied_first += before
                    untied_second += seen - tree[depth, code]
                    tree[depth, code] += 1
                    seen += 1
                    for tier in range(depth):
                        surplus += tree[tier, code >> (_BITS * tier)]
            for position in range(start, start + size):
                code = np.int64(coded[second, 0, coded[first, 1, position]])
                if code < count:
                    for tier in range(depth):
                        branch = np.uint64(code & (_BRANCHES - 1))
                        node = np.uint64(code) - branch
                        for offset in range(_BRANCHES):
                            tree[tier, node + np.uint64(offset)] += signs[branch, offset]
                        code >>= _BITS
            start += size
        out[second] = surplus / math.sqrt(np.float64(untied_first) * untied_second)
