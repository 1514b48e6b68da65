"""Turns values back into text: as the source spelled them, or else in their column's style."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitgate.files.arrays import from_series
from fitgate.files.source import Source
from fitgate_expectations.stats.arrays import Mask
from fitgate_expectations.table.frames import column_names
from fitgate_expectations.table.styles import Style
from fitgate_expectations.table.text import matches, without
from fitgate_expectations.threads import blocks, in_threads

Rows = NDArray[np.int64]

_BLOCK_CELLS = 1 << 20
_FEWEST_BLOCK_ROWS = 2048
_MOST_GATHERED_BYTES = 64 << 20


def is_number(values: pa.Array) -> bool:
    """Whether the values are integers, floats or decimals."""
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    return any(is_kind(values.type) for is_kind in kinds)


def is_date(values: pa.Array) -> bool:
    """Whether the values are dates or timestamps."""
    return bool(pa.types.is_timestamp(values.type) or pa.types.is_date(values.type))


def spell(values: pa.Array, style: Style) -> pa.Array:
    """Values as text in a style, with nulls for gaps. No digit is rounded away."""
    if pa.types.is_boolean(values.type):
        return pc.if_else(values, style.flags[1], style.flags[0])
    if is_number(values):
        return _spell_numbers(values, style)
    if is_date(values):
        return _spell_dates(values, style)
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        return values.cast(pa.string())
    nested = pa.types.is_nested(values.type)
    cells = [
        None if cell is None else json.dumps(cell, default=str) if nested else str(cell)
        for cell in values.to_pylist(maps_as_pydicts="lossy")
    ]
    return pa.array(cells, pa.string())


def _spell_numbers(values: pa.Array, style: Style) -> pa.Array:
    text = values.cast(pa.string())
    if pa.types.is_floating(values.type):
        text = _with_places(values, text, style.places)
    if style.decimal != ".":
        text = pc.replace_substring(text, ".", style.decimal)
    if style.prefix or style.suffix:
        text = pc.binary_join_element_wise(style.prefix, text, style.suffix, "")
    return text


def _with_places(values: pa.Array, text: pa.Array, places: int) -> pa.Array:
    """Pad with zeros, and undo the exponent that Arrow gives a whole number from 1e10 up."""
    floats = values.to_numpy(zero_copy_only=False).astype(float)
    size = np.abs(floats)
    with np.errstate(all="ignore"):
        short = (np.round(floats, max(places - 1, 0)) == floats) & (size < 10.0 ** (15 - places))
    if not places:
        short &= size >= 1e10
    if not short.any():
        return text
    distinct, codes = np.unique(floats[short], return_inverse=True)
    padded = pa.array([f"{number:.{places}f}" for number in distinct.tolist()], pa.string())
    return pc.replace_with_mask(text, pa.array(short), padded.take(codes))


def _spell_dates(values: pa.Array, style: Style) -> pa.Array:
    if pa.types.is_date(values.type) and not style.date_format:
        return values.cast(pa.string())
    encoded = values.dictionary_encode()
    moments = pd.DatetimeIndex(encoded.dictionary.to_pandas())
    if style.date_format:
        moments = moments.tz_convert("UTC") if moments.tz else moments
        text = moments.strftime(style.date_format)
    else:
        text = moments.astype(str)
    if not style.padded:
        text = text.str.replace(r"(^|[-/. ])0(\d)\b", r"\1\2", regex=True)
    return pa.array(text.tolist(), pa.string()).take(encoded.indices)


def decoded(series: pd.Series) -> pa.Array:
    """A column in one of Arrow's own types. Intervals and periods become their text."""
    values = from_series(series)
    values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    if isinstance(values.type, pa.BaseExtensionType):
        return from_series(series.astype(object).map(str, "ignore")).cast(pa.string())
    return values


def _fewest_places(text: pa.Array, style: Style) -> int:
    numbers = text.filter(matches(text, r"[^eE]*\d[^eE]*"))
    fractions = pc.extract_regex(numbers, rf"[{style.decimal}](?P<digits>\d*)")
    lengths = pc.binary_length(pc.struct_field(fractions, "digits")).fill_null(0)
    fewest = pc.min(lengths).as_py() or 0
    # A few full-precision floats share a length by chance, not by style.
    return fewest if fewest <= 6 else 1


class Cells(NamedTuple):
    """Some rows of an output column, and their text, which is empty for an unspelled gap."""

    values: pa.Array
    text: pa.Array

    def spellings(self) -> list[str | None]:
        """The text, with None for such a gap."""
        unspelled = pc.and_(self.values.is_null(), pc.equal(self.text, ""))
        return list(without(self.text, unspelled).to_pylist())


class Speller:
    """The cells of an output frame as text, a block of rows at a time.

    The source's text is copied as it is read again, and only changed cells are spelled anew.
    """

    def __init__(self, frame: pd.DataFrame, source: Source | None, rows: Rows) -> None:
        self.names = column_names(frame)
        self.values = in_threads(decoded, [series for _, series in frame.items()])
        self.rows = rows
        self.styles = [Style()] * len(self.names)
        self._grid = source.grid if source else None
        self.storage = self._grid.storage if self._grid else {}
        #: For each column that the source has, the rows whose text cannot be copied from there.
        self._changed: dict[str, Mask] = {}
        if source and self._grid:
            first = next(iter(self._grid.batches()))[:1000]
            known = [at for at, name in enumerate(self.names) if name in source.as_read]
            changed = in_threads(partial(self._compare, source, first), known, rows=len(rows))
            self._changed = dict(zip((self.names[at] for at in known), changed, strict=True))

    def _compare(self, source: Source, first: pa.RecordBatch, position: int) -> Mask:
        """Take on a column's style from the source, and tell which of its cells differ there."""
        name = self.names[position]
        column, before = source.settled.columns.get(name), decoded(source.as_read[name])
        style = column.style if column else Style()
        places = _fewest_places(first[name], style) if is_number(before) else 0
        self.styles[position] = style = replace(style, places=places)
        if not np.array_equal(self.rows, np.arange(len(before))):
            before = before.take(np.maximum(self.rows, 0))
        return (self.rows < 0) | _differ(self.values[position], before, style)

    def blocks(self) -> Iterator[list[Cells]]:
        """Each block of rows, column by column."""
        size, count = max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // len(self.names)), len(self.names)
        for stretch, text, slots in self._stretches():
            for part in blocks(stretch.stop - stretch.start, size):
                block = slice(stretch.start + part.start, stretch.start + part.stop)
                shared = ([block] * count, map(text.get, self.names), [slots[part]] * count)
                yield in_threads(self._cells, range(count), *shared)

    def _stretches(self) -> Iterator[tuple[slice, dict[str, pa.ChunkedArray], Rows]]:
        """Stretches of output rows, some of the source's text, and each row's place in that.

        Text is held back only for the rows that come after the output leaves the source's order.
        """
        if not (self._grid and self._changed):
            yield slice(0, len(self.rows)), {}, self.rows
            return
        names, reached = list(self._changed), np.maximum.accumulate(self.rows)
        turns = np.flatnonzero((self.rows >= 0) & (self.rows < reached))
        in_order = int(turns[0]) if len(turns) else len(self.rows)
        late = np.unique(self.rows[in_order:][self.rows[in_order:] >= 0])
        held, start, done = [], 0, 0
        for batch in _gathered(batch.select(names) for batch in self._grid.batches()):
            end = start + batch.num_rows
            stop = int(np.searchsorted(reached[:in_order], end))
            text = dict(zip(names, batch.columns, strict=True))
            yield slice(done, stop), text, self.rows[done:stop] - start
            if len(late):
                held.append(batch.take(late[slice(*np.searchsorted(late, [start, end]))] - start))
            start, done = end, stop
        if held:
            text = dict(zip(names, pa.concat_tables(held).columns, strict=True))
            yield slice(done, len(self.rows)), text, np.searchsorted(late, self.rows[done:])

    def _cells(
        self, position: int, block: slice, source: pa.ChunkedArray | None, slots: Rows
    ) -> Cells:
        values, style = self.values[position][block], self.styles[position]
        if source is None:
            return Cells(values, spell(values, style).fill_null(""))
        new, slots = np.flatnonzero(self._changed[self.names[position]][block]), slots.copy()
        slots[new] = len(source) + np.arange(len(new))
        spelled = [spell(values.take(new), style).fill_null("")] if len(new) else []
        return Cells(values, pa.concat_arrays([*source.chunks, *spelled]).take(slots))


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Batches in groups of nearly a block, since each column of each group costs a few calls."""
    group: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        rows, size = rows + batch.num_rows, size + batch.get_total_buffer_size()
        if group and (rows * batch.num_columns > _BLOCK_CELLS or size > _MOST_GATHERED_BYTES):
            yield pa.Table.from_batches(group)
            group, rows, size = [], batch.num_rows, batch.get_total_buffer_size()
        group.append(batch)
    if group:
        yield pa.Table.from_batches(group)


def _differ(now: pa.Array, before: pa.Array, style: Style) -> Mask:
    if now.type != before.type:
        now, before = spell(now, style), spell(before, style)
    either = pc.or_(now.is_valid(), before.is_valid())
    return np.asarray(pc.and_(pc.not_equal(now, before).fill_null(True), either))
