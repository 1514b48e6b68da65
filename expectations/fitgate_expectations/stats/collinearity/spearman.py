"""Spearman's rho with gaps: every pair is re-ranked on the rows it shares, after a single sort."""

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.kernels import kernel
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

    def correlate_row(first: int) -> None:
        ranks = np.empty((2, rows + 1), np.int32)
        seconds = np.flatnonzero(~gappy | (np.arange(width) >= first))
        _rho_row(coded, levels, gap_rows, gap_starts, first, seconds, ranks, matrix[first])
        matrix[seconds, first] = matrix[first, seconds]

    in_threads(correlate_row, np.flatnonzero(gappy).tolist())


@kernel(fastmath={"reassoc"})
def _rho_row(
    coded: Ints,
    levels: Ints,
    gap_rows: Ints,
    gap_starts: Ints,
    first: int,
    seconds: Ints,
    ranks: Ints,
    out: Floats,
) -> None:
    rows = coded.shape[2]
    for second in seconds:
        spread = 1.0
        for side in range(2):
            own = second if side else first
            other = first + second - own
            table, count = ranks[side], levels[own]
            # Count each value among the shared rows; the slot after the last is for gaps.
            for level in range(count):
                table[level] = coded[own, 1, level]
            table[count] = 0
            for gap in range(gap_starts[other], gap_starts[other + 1]):
                table[coded[own, 0, gap_rows[gap]]] -= 1
            table[count] = 0
            shared, cubes = 0, 0.0
            for level in range(count):
                tied = np.float64(table[level])
                shared += table[level]
                cubes += tied * tied * tied
            total = np.float64(shared)
            spread *= (total * total * total - cubes) / 3
            # Counts become twice the centred ranks. A gap's rank stays 0, and so adds nothing.
            below = -shared
            for level in range(count):
                size = table[level]
                table[level] = below + size
                below += 2 * size
        product = 0.0
        for row in range(rows):
            left = np.float64(ranks[0, coded[first, 0, row]])
            product += left * ranks[1, coded[second, 0, row]]
        out[second] = product / spread**0.5
