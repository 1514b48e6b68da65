"""Parses delimited text in blocks with Arrow, straight to numbers where that loses nothing."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from io import BufferedIOBase
from itertools import chain, compress, count, repeat
from threading import Lock

import numpy as np
import pyarrow as pa
from pyarrow import csv

from fitgate.files.arrays import Letters, offsets_and_bytes
from fitgate.files.layout import Layout
from fitgate.files.rows import may_hold_decoration
from fitgate_expectations.threads import in_threads

_BLOCK_BYTES = 4 << 20
# Arrow is quickest on parts that stay in the processor's cache.
_CACHED_BYTES = 1 << 20
# Numbers are all kept anyway, whereas text is let go block by block.
_BLOCKS_AT_ONCE, _TEXT_BLOCKS_AT_ONCE = 64, 16

#: The rows of a block, or None unless each of its lines is plainly a row.
Parsed = Sequence[pa.RecordBatch] | None


@dataclass(frozen=True)
class BlockParser:
    """`numbers` gives the types of some columns, among whose cells `gap_words` are gaps."""

    layout: Layout
    separator: str
    is_filler: Callable[[str], bool]
    numbers: Mapping[str, pa.DataType] = field(default_factory=dict)
    gap_words: Collection[str] = ()

    def parse_all(self, stream: BufferedIOBase) -> Iterator[tuple[int, Parsed]]:
        """The size and the rows of each block. The first is short, and is parsed alone."""
        turns, reading, scale = count(), Lock(), self._scale

        def parse_next(size: int) -> tuple[int, int, Parsed]:
            # Arrow's pool reuses its pages. Fresh ones for each block cost a third of the time.
            room = memoryview(pa.allocate_buffer(size + _BLOCK_BYTES)).cast("B")
            with reading:
                turn, filled = next(turns), stream.readinto(room[:size])
                end = stream.readline(_BLOCK_BYTES)
            room[filled : filled + len(end)] = end
            block = np.frombuffer(room, np.uint8, filled + len(end))
            is_whole = len(block) and len(end) < _BLOCK_BYTES
            return turn, len(block), self._parse(block) if is_whole else None

        at_once = _BLOCKS_AT_ONCE if self.numbers else _TEXT_BLOCKS_AT_ONCE
        full = [_BLOCK_BYTES * scale] * (at_once // scale)
        for sizes in chain([[full[0] // 4]], repeat(full)):
            for _, size, batches in sorted(in_threads(parse_next, sizes)):
                if not size:
                    return
                yield size, batches

    @property
    def _scale(self) -> int:
        """Each column of each block costs a few calls, so wide tables get larger blocks."""
        return min(8, 1 + len(self.layout.names) // 125)

    def _parse(self, block: Letters) -> Parsed:
        """The rows, as text if any number is in doubt."""
        table = self._table(block, self.numbers) if self.numbers else None
        if table is None or self._hides_text(block, table):
            table = self._table(block, {})
        if table is None:
            return None
        # Arrow lets a stray quote swallow the rows after it, and the block may end inside a cell.
        text = (chunk for c in table.columns if c.type == pa.string() for chunk in c.chunks)
        return None if any(map(_has_line_break, text)) else table.to_batches()

    def _table(self, block: Letters, numbers: Mapping[str, pa.DataType]) -> pa.Table | None:
        names = self.layout.names
        try:
            return csv.read_csv(
                pa.py_buffer(block),
                csv.ReadOptions(
                    use_threads=False, block_size=_CACHED_BYTES * self._scale, column_names=names
                ),
                csv.ParseOptions(
                    delimiter=self.separator,
                    ignore_empty_lines=len(names) > 1,
                    invalid_row_handler=lambda row: "skip" if self.is_filler(row.text) else "error",
                ),
                csv.ConvertOptions(
                    check_utf8=bool(block.max() > 127),
                    column_types={**dict.fromkeys(names, pa.string()), **numbers},
                    null_values=["", *self.gap_words],
                ),
            ).combine_chunks()
        except pa.ArrowInvalid:
            return None

    def _hides_text(self, block: Letters, table: pa.Table) -> bool:
        """Whether a number may have been a code, or a row of numbers no row of data."""
        from fitgate.files.codes import columns_with_codes  # numba is slow to import

        if any(may_hold_decoration(batch, self.layout.header) for batch in table.to_batches()):
            return True
        cells, coded = columns_with_codes(block, self.separator, table.num_columns)
        if coded.any() and cells != table.num_rows * table.num_columns:
            return True  # such as with a separator in quotes, so the columns cannot be counted
        return any(name in self.numbers for name in compress(table.column_names, coded))


def _has_line_break(text: pa.Array) -> bool:
    cells = offsets_and_bytes(text)[1]
    return bool(cells.min(initial=255) <= ord("\r") and ((cells == 10) | (cells == 13)).any())
