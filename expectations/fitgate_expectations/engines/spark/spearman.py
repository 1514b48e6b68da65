"""Spearman's rho over every row, with each pair ranked on the rows that it shares.

Cells travel to buckets of nearby values, are ranked there, and travel back to their block of rows.
A cell's rank beside a column with gaps is its own rank less its rank among the cells that those
gaps leave out, so it returns with one such count for each of the columns that have gaps. All ranks
here are doubled, which makes those of ties whole, and centred on zero.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from fitgate_expectations.engines.spark.jobs import (
    Batches,
    Parcel,
    delivered,
    encoded_blocks,
    opened,
    sent,
    shuffled,
    total,
)
from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.engines.spark.sample import SampleProfile
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.collinearity.correlation import Correlations
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.ranks import rank

# These bound what an executor holds at once: a bucket's cells, and a bucket's or block's counts.
_BUCKET_CELLS = 1_000_000
_MOST_COUNTS = 16_000_000
_FEWEST_SAMPLED_PER_BUCKET = 10
_CELLS_PER_TASK = 8_000_000


class _Cells(NamedTuple):
    """A block's cells for one bucket, in order, with a bit for each gap in their rows."""

    block: int
    rows: Ints
    values: Floats
    gaps: Ints


class _Ranks(NamedTuple):
    """Those cells' ranks. Each gappy column takes `first` from them, and then more by `steps`."""

    column: int
    rows: Ints
    ranks: Floats
    first: Floats
    steps: Ints


@dataclass(frozen=True)
class _Buckets:
    """How each column is cut. Odd buckets hold one cut's value, and even ones what lies between.

    A value that fills `shares` cuts is spread over as many addresses: its cells all tie, so they
    need not meet. The `gappy` columns come first.
    """

    cuts: Sequence[Floats]
    shares: Sequence[Ints]
    gappy: int

    @classmethod
    def of(cls, drawn: Floats, count: int, gappy: int) -> "_Buckets":
        between = np.arange(1, count) / count
        observed = (column[~np.isnan(column)] for column in drawn.T)
        found = [np.quantile(v, between, method="lower") if len(v) else v for v in observed]
        cuts, shares = zip(*(np.unique(cut, return_counts=True) for cut in found), strict=True)
        return cls(cuts, shares, gappy)

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of columns, of buckets, and of addresses for one bucket."""
        most_shares = max(int(shares.max(initial=1)) for shares in self.shares)
        return len(self.cuts), 2 * max(map(len, self.cuts)) + 1, most_shares

    def count(self, block: Floats) -> Ints:
        """For each column and bucket: its cells, then those beside a gap in each gappy column."""
        width, buckets, _ = self.shape
        counts = np.zeros((width, buckets, 1 + self.gappy), np.int64)
        rows, partners = np.nonzero(np.isnan(block[:, : self.gappy]))
        for cuts, values, out in zip(self.cuts, block.T, counts, strict=True):
            found = cuts.searchsorted(values) + cuts.searchsorted(values, "right")
            found[np.isnan(values)] = buckets
            out[:, 0] = np.bincount(found, minlength=buckets)[:buckets]
            size = buckets * self.gappy
            beside = np.bincount(found[rows] * self.gappy + partners, minlength=size)
            out[:, 1:] = beside[:size].reshape(buckets, self.gappy)
        return counts

    def scatter(self, batches: Batches) -> Iterator[Parcel]:
        """Address each block's cells to their buckets."""
        shape = self.shape
        for number, block in opened(batches):
            gaps = np.packbits(np.isnan(block[:, : self.gappy]), axis=1)
            for column, cuts in enumerate(self.cuts):
                rows = rank(block[:, column]).order.astype(np.min_scalar_type(len(block)))
                values = block[rows, column]
                ends = np.ravel(
                    [values.searchsorted(cuts), values.searchsorted(cuts, "right")], "F"
                )
                edges = np.array([0, *ends, len(values)])
                for bucket in np.flatnonzero(np.diff(edges)):
                    part = slice(edges[bucket], edges[bucket + 1])
                    shares = self.shares[column][bucket // 2] if bucket % 2 else 1
                    share = hash((number, column)) % shares
                    address = int(np.ravel_multi_index((column, bucket, share), shape))
                    yield address, _Cells(number, rows[part], values[part], gaps[rows[part]])

    def rank(self, batches: Batches, middles: Floats) -> Iterator[Parcel]:
        """Rank each bucket's cells about its entry in `middles`, and send them back."""
        for address, parts in delivered(batches):
            column, bucket, _ = np.unravel_index(address, self.shape)
            values = np.concatenate([part.values for part in parts])
            gaps = np.unpackbits(np.concatenate([part.gaps for part in parts]), 1, self.gappy)
            own, lost = np.empty(len(values)), np.empty(gaps.shape, np.int32)
            gap_counts = np.zeros((2, self.gappy), np.int32)
            _rank_cells(values, rank(values).order, gaps, gap_counts, own, lost)
            own += middles[column, bucket, 0] - len(values)
            offsets = middles[column, bucket, 1:] - gap_counts[0]
            end = 0
            for part in parts:
                start, end = end, end + len(part.rows)
                # Neighbours' counts differ little, so their steps mostly fit in a byte.
                steps = np.diff(lost[start:end], axis=0)
                steps = steps.astype(np.min_scalar_type(steps.max(initial=0)))
                first = offsets + lost[start]
                yield part.block, _Ranks(int(column), part.rows, own[start:end], first, steps)

    def multiply(self, batches: Batches) -> Iterator[Floats]:
        """For each block, the sums of products and of squares of each pair's ranks."""
        width, gappy = len(self.cuts), self.gappy
        for _, parts in delivered(batches):
            rows = 1 + max(int(part.rows.max()) for part in parts)
            own, beside = np.zeros((width, rows)), np.zeros((rows, width, gappy))
            observed = np.zeros((rows, width), np.uint8)
            for part in parts:
                at = part.rows.astype(np.intp)
                own[part.column, at], observed[at, part.column] = part.ranks, 1
                steps = part.steps.astype(np.int32)
                _place(part.column, at, part.ranks.copy(), part.first.copy(), steps, beside)
            products, squares = sums = np.empty((2, width, width))
            products[:] = own @ own.T
            squares[:] = products.diagonal()[:, None]
            with_gaps = np.zeros((2, width, gappy))
            _multiply_beside_gaps(np.ascontiguousarray(own[:gappy].T), beside, observed, with_gaps)
            sums[:, :, :gappy] = with_gaps
            products[:gappy] = with_gaps[0].T
            yield sums


def spearman(
    rows: Rows, sample: SampleProfile, gap_counts: dict[str, int], row_count: int
) -> Correlations:
    """The correlations of the columns in `gap_counts`. The sample only places the cuts."""
    names = sorted(gap_counts, key=lambda name: not gap_counts[name])
    width, gappy = len(names), sum(map(bool, gap_counts.values()))
    bucket_cells = min(_BUCKET_CELLS, _MOST_COUNTS // max(1, gappy))
    count = min(ceil(row_count / bucket_cells), sample.row_count // _FEWEST_SAMPLED_PER_BUCKET)
    buckets = _Buckets.of(sample.matrix(names), count, gappy)
    session = rows.frame.sparkSession
    tasks = ceil(row_count * width * (1 + gappy / 16) / _CELLS_PER_TASK)
    most = str(session.conf.get("spark.sql.shuffle.partitions"))  # "auto" on Databricks
    tasks = min(tasks + 1, int(most)) if most.isdecimal() else tasks + 1
    block_rows = ceil(_MOST_COUNTS / (width * max(1, gappy)))
    with encoded_blocks(rows, sample.columns(names), block_rows) as blocks:
        counts = total(blocks, lambda batches: (buckets.count(b) for _, b in opened(batches)))
        totals = counts.sum(axis=1)
        middles = 2.0 * counts.cumsum(axis=1) - counts - totals[:, None]
        cells = shuffled(sent(blocks, buckets.scatter), tasks)
        ranks = shuffled(sent(cells, lambda batches: buckets.rank(batches, middles)), tasks)
        products, squares = total(ranks, buckets.multiply)
    shared = np.repeat(totals[:, :1], width, axis=1)
    shared[:, :gappy] -= totals[:, 1:]
    with np.errstate(invalid="ignore"):
        matrix = products / np.sqrt(squares * squares.T)
    position = {name: at for at, name in enumerate(names)}
    return Correlations.tidied(matrix, shared).subset([position[name] for name in gap_counts])


@kernel()
def _rank_cells(
    values: Floats, order: Ints, gaps: Ints, gap_counts: Ints, own: Floats, lost: Ints
) -> None:
    """Twice the cells below each cell, plus its ties: among all, and among those beside gaps."""
    reached, below = gap_counts[0], gap_counts[1]
    start = 0
    while start < len(order):
        end = start
        while end < len(order) and values[order[end]] == values[order[start]]:
            for partner in range(len(reached)):
                reached[partner] += gaps[order[end], partner]
            end += 1
        for position in range(start, end):
            cell = order[position]
            own[cell] = start + end
            for partner in range(len(reached)):
                lost[cell, partner] = below[partner] + reached[partner]
        for partner in range(len(reached)):
            below[partner] = reached[partner]
        start = end


@kernel()
def _place(column: int, rows: Ints, ranks: Floats, lost: Floats, steps: Ints, out: Floats) -> None:
    """Write each cell's rank beside each gappy column. `lost` runs on from its first value."""
    for cell in range(len(rows)):
        for partner in range(len(lost)):
            if cell:
                lost[partner] += steps[cell - 1, partner]
            out[rows[cell], column, partner] = ranks[cell] - lost[partner]


@kernel()
def _multiply_beside_gaps(own: Floats, beside: Floats, observed: Ints, sums: Floats) -> None:
    """Add up each column's products and squares with each gappy one. A gap's ranks are all 0."""
    rows, width, gappy = beside.shape
    for row in range(rows):
        for column in range(width):
            for partner in range(gappy):
                left = beside[row, column, partner] * observed[row, partner]
                right = beside[row, partner, column] if column < gappy else own[row, partner]
                sums[0, column, partner] += left * right
                sums[1, column, partner] += left * left
