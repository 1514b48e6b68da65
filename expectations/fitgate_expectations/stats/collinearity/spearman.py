"""Spearman's rho with gaps: every pair is re-ranked on the rows it shares, after a single sort."""

from typing import Any

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.compute.simd import count_bits
from fitgate_expectations.stats.ranks import rank
from fitgate_expectations.threads import in_threads


def spearman_with_gaps(values: Floats, gappy: Mask, matrix: Floats) -> None:
    """Fill in `matrix` for every pair that has a `gappy` column. Overwrites `values`."""
    rows, width = values.shape
    gaps = [np.flatnonzero(np.isnan(column)).astype(np.uint32) for column in values.T]
    gap_rows, gap_starts = np.concatenate(gaps), np.cumsum([0, *map(len, gaps)])
    # A column of floats has room for two of 32-bit integers: the rows' codes and the codes' counts.
    coded = values.T.view(np.uint32).reshape(width, 2, rows)

    def encode(position: int) -> int:
        ranking = rank(values[:, position])
        ranking.write_codes(coded[position, 0])
        coded[position, 1, : len(ranking.ties)] = ranking.ties
        return len(ranking.ties)

    levels = np.array(in_threads(encode, range(width)))
    untied = levels + np.diff(gap_starts) == rows

    def correlate_row(first: int) -> None:
        tables, words = np.empty((2, rows + 1), np.int32), np.empty((2, rows // 32 + 1), np.int64)
        seconds = np.flatnonzero(~gappy | (np.arange(width) >= first))
        found = matrix[first]
        _rho_row(coded, levels, untied, gap_rows, gap_starts, first, seconds, tables, words, found)
        matrix[seconds, first] = matrix[first, seconds]

    in_threads(correlate_row, np.flatnonzero(gappy).tolist())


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
        out[second] = product / spread**0.5


@kernel()
def _counted(word: int, code: int, shared: int) -> Any:
    # The value's own bit becomes the sign, above those of the lower values.
    upto = word << (63 - (np.int64(code) & 31))
    return (2 * ((word >> 32) + count_bits(upto)) - 1 - shared) & (upto >> 63)
