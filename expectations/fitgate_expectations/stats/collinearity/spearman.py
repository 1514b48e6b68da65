"""Spearman's rho. With gaps, every pair is re-ranked on the rows it shares, after a single sort."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.compute.simd import count_bits
from fitgate_expectations.stats.matrices import cosines, each_column
from fitgate_expectations.stats.ranks import Ranking
from fitgate_expectations.threads import in_threads


def spearman(ranking_of: Callable[[int], Ranking], rows: int, gappy: Mask) -> Floats:
    """The matrix of rho, given each column's ranking by its position, and which have gaps."""
    width, has_gaps = len(gappy), gappy.any()
    complete, slots = np.empty((rows, width - gappy.sum()), order="F"), np.cumsum(~gappy) - 1
    # For each column, its rows' codes and the codes' counts.
    coded = np.empty((width if has_gaps else 0, 2, rows), np.uint32)

    def encode(position: int) -> tuple[int, Ints] | None:
        ranking = ranking_of(position)
        if not gappy[position]:
            ranking.write_centred(complete[:, slots[position]])
        if not has_gaps:
            return None
        levels, (codes, counts) = len(ranking.ties), coded[position]
        ranking.write_codes(codes)
        if levels < len(ranking.order):
            counts[:levels] = ranking.ties
        return levels, np.flatnonzero(codes == levels).astype(np.uint32)

    encoded = each_column(encode, range(width), rows)
    if not has_gaps:
        return cosines(complete)
    matrix = np.empty((width, width))
    matrix[np.ix_(~gappy, ~gappy)] = cosines(complete)
    counted, gaps = zip(*filter(None, encoded), strict=True)
    levels = np.array(counted)
    gap_rows, gap_starts = np.concatenate(gaps), np.cumsum([0, *map(len, gaps)])
    untied = levels + np.diff(gap_starts) == rows

    def correlate_row(first: int) -> None:
        tables, words = np.empty((2, rows + 1), np.int32), np.empty((2, rows // 32 + 1), np.int64)
        seconds = np.flatnonzero(~gappy | (np.arange(width) >= first))
        found = matrix[first]
        _rho_row(coded, levels, untied, gap_rows, gap_starts, first, seconds, tables, words, found)
        matrix[seconds, first] = matrix[first, seconds]

    in_threads(correlate_row, np.flatnonzero(gappy).tolist())
    return matrix


@kernel(fastmath={"reassoc"})
def _rho_row(
    coded: Ints,
    levels: Ints,
    untied: Mask,
    gap_rows: Ints,
    gap_starts: Ints,
    first: int,
    seconds: Ints,
    tables: Ints,
    words: Ints,
    out: Floats,
) -> None:
    """Ranks here are doubled and centred. A gap's is 0, and so adds nothing.

    A column with ties looks them up in a table of its values. One without has a bit for each value
    that is shared, and counts the bits below: that is 16 times smaller, and stays in the cache.
    """
    rows = coded.shape[2]
    for second in seconds:
        spread, shared = 1.0, 0
        for side in range(2):
            own = second if side else first
            other = first + second - own
            count, codes = levels[own], coded[own, 0]
            lost = gap_rows[gap_starts[other] : gap_starts[other + 1]]
            shared, cubes = 0, 0.0
            if untied[own]:
                # A word has 32 values' bits, and above them the number of bits in earlier words.
                bits = words[side]
                for word in range(count >> 5):
                    bits[word] = 0xFFFFFFFF
                bits[count >> 5] = (1 << (count & 31)) - 1
                for row in lost:
                    bits[np.uint64(codes[row] >> 5)] &= ~(1 << (np.int64(codes[row]) & 31))
                for word in range((count >> 5) + 1):
                    held = count_bits(bits[word])
                    bits[word] |= shared << 32
                    shared += held
                cubes = np.float64(shared)
            else:
                table = tables[side]
                for level in range(count):
                    table[level] = coded[own, 1, level]
                table[count] = 0
                for row in lost:
                    table[codes[row]] -= 1
                table[count] = 0
                for level in range(count):
                    tied = np.float64(table[level])
                    shared += table[level]
                    cubes += tied * tied * tied
                below = -shared
                for level in range(count):
                    size = table[level]
                    table[level] = below + size
                    below += 2 * size
            total = np.float64(shared)
            spread *= (total * total * total - cubes) / 3
        product, by_bits = 0.0, (untied[first], untied[second])
        for row in range(rows):
            a, b = coded[first, 0, row], coded[second, 0, row]
            left = _counted(words[0, np.uint64(a >> 5)], a, shared) if by_bits[0] else tables[0, a]
            right = _counted(words[1, np.uint64(b >> 5)], b, shared) if by_bits[1] else tables[1, b]
            product += np.float64(left * right)
        out[second] = product / math.sqrt(spread)


@kernel()
def _counted(word: int, code: int, shared: int) -> Any:
    # The value's own bit becomes the sign, above those of the lower values.
    upto = word << (63 - (np.int64(code) & 31))
    return (2 * ((word >> 32) + count_bits(upto)) - 1 - shared) & (upto >> 63)
