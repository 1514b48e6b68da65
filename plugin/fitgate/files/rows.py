"""Gathers rows of text in batches, and tells rows of data from a sheet's decoration."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate.files.layout import Row, is_value
from fitgate.files.options import ReadOptions
from fitgate.files.source import Notes, text_batch
from fitgate_expectations.limits import MAX_CELL_CHARACTERS, require_cell_size, require_size

_BATCH_CHARACTERS = 8 << 20
_PADDING = " \t\xa0\ufeff"
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
#: A cell that is the sum of so many others is not so by chance.
_SURE_TERMS = 10


def text_batches(rows: Iterable[Row], names: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """Rows of equal length, in batches of a bounded size."""
    held: list[Row] = []
    size = 0
    for row in rows:
        held.append(row)
        size += 8 * len(row) + sum(map(len, row))
        if size > _BATCH_CHARACTERS:
            yield text_batch(held, names)
            held, size = [], 0
    if held:
        yield text_batch(held, names)


def within_limits(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The batches, until one passes a limit: the rest of the file is then never read."""
    rows = 0
    for batch in batches:
        rows += batch.num_rows
        require_size(rows, batch.num_columns)
        for position, kind in enumerate(batch.schema.types):
            if kind == pa.string():
                require_short_cells(batch.field(position).name, batch[position])
        yield batch


def require_short_cells(name: str, text: pa.Array | pa.ChunkedArray) -> None:
    """Refuse a column of text that has a cell past the limit. Bytes are quicker to count."""
    may_have = text.get_total_buffer_size() > MAX_CELL_CHARACTERS
    if may_have and (pc.max(pc.binary_length(text)).as_py() or 0) > MAX_CELL_CHARACTERS:
        require_cell_size(name, pc.max(pc.utf8_length(text)).as_py())


def data_rows(
    batches: Iterable[pa.RecordBatch], header: Row | None, options: ReadOptions, notes: Notes
) -> Iterator[pa.RecordBatch]:
    """The batches without rules, repeats of the header and, unless they are wanted, empty rows."""
    for batch in within_limits(batches):
        if batch.schema.types.count(pa.string()) < batch.num_columns:
            yield batch  # it has numbers only because `may_hold_decoration` said no
            continue
        repeats = _repeats(batch, header)
        batch = _without(batch, repeats, "Rows that repeat the header were skipped.", notes)
        empty = _empty(batch)
        if empty is not None and options.keep_empty_rows:
            empty = pc.and_(empty, pc.match_substring(batch[0], "--"))
        batch = _without(batch, empty, "Empty rows were skipped.", notes)
        if batch.num_rows:
            yield batch


def may_hold_decoration(batch: pa.RecordBatch, header: Row | None) -> bool:
    """Whether `data_rows` might leave out a row, if it saw the batch's numbers as text."""
    return _repeats(batch, header) is not None or _empty(batch) is not None


def _repeats(batch: pa.RecordBatch, header: Row | None) -> pa.Array | None:
    unlike_data = header and not all(map(is_value, filter(None, header)))
    return _rows_of(batch, header, _PADDING) if header and unlike_data else None


def _empty(batch: pa.RecordBatch) -> pa.Array | None:
    """Dashes alone are a rule under the header, or units where there are none."""
    return _rows_of(batch, [""] * batch.num_columns, _PADDING + "-")


def _rows_of(batch: pa.RecordBatch, cells: Row, padding: str) -> pa.Array | None:
    """Which rows may hold just these cells, or None once it is clear that none does."""
    if batch.num_columns == 1:  # there, an empty cell is a gap like any other
        return None
    rows = np.arange(batch.num_rows)
    for position, cell in enumerate(cells):
        column = batch[position] if len(rows) == batch.num_rows else batch[position].take(rows)
        if column.type == pa.string():
            rows = rows[np.asarray(pc.equal(pc.utf8_trim(column, padding), cell))]
        elif not is_value(cell):
            rows = rows[np.asarray(column.is_null(nan_is_null=True))]
        if not len(rows):
            return None
    return pa.array(np.isin(np.arange(batch.num_rows), rows))


def _without(batch: pa.RecordBatch, rows: pa.Array, note: str, notes: Notes) -> pa.RecordBatch:
    if rows is None or not rows.true_count:
        return batch
    notes.add(note)
    return batch.filter(pc.invert(rows))


def ends_in_total(frame: pd.DataFrame, notes: Notes) -> bool:
    """Whether the last row sums up the others, and is not that of a brand called Total."""
    if len(frame) < 3:
        return False
    labels = [name for name in frame.columns[:3] if _TOTAL.fullmatch(str(frame[name].iloc[-1]))]
    if not labels:
        return False
    numbers = frame.select_dtypes("number").astype(float)
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    terms = (above.fillna(0) != 0).sum()
    is_sum = np.isclose(above.sum(), last, rtol=1e-3)
    summed = is_sum & (last != 0) & (terms > 1)
    if not summed.any():
        return False
    others = frame.iloc[-1].drop([*labels, *numbers.columns[is_sum]])
    if others.isna().all() or (terms[summed] >= _SURE_TERMS).any():
        return True
    notes.add("The last row was kept as data, since only some of its cells are totals.")
    return False
