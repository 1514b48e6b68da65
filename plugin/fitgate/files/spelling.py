"""Turns values back into text: as the source spelled them, or else in their column's style."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitgate.files.arrays import from_series, matches
from fitgate.files.source import Source, Style
from fitgate_expectations.table.frames import column_names
from fitgate_expectations.threads import in_threads

Rows = NDArray[np.int64]

_BLOCK_CELLS = 1 << 20
_FEWEST_BLOCK_ROWS = 2048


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
        for cell in values.to_pylist()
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


def _plain_values(series: pd.Series) -> pa.Array:
    values = from_series(series)
    return values.dictionary_decode() if pa.types.is_dictionary(values.type) else values


def _fewest_places(text: pa.Array, style: Style) -> int:
    numbers = text.filter(matches(text, r"[^eE]*\d[^eE]*"))
    fractions = pc.extract_regex(numbers, rf"[{style.decimal}](?P<digits>\d*)")
    lengths = pc.binary_length(pc.struct_field(fractions, "digits")).fill_null(0)
    fewest = pc.min(lengths).as_py() or 0
    # A few full-precision floats share a length by chance, not by style.
    return fewest if fewest <= 6 else 1


class Speller:
    """The cells of an output frame as text, a block of rows at a time.

    Of the source's text, only the cells that their column's style would spell otherwise are held.
    """

    def __init__(self, frame: pd.DataFrame, source: Source | None, rows: Rows) -> None:
        self.names = column_names(frame)
        self.values = [_plain_values(series) for _, series in frame.items()]
        self.rows = rows
        grid = source.grid if source else None
        self.storage = grid.storage if grid else {}
        self.styles = [Style()] * len(self.names)
        self._originals: dict[int, pa.Array] = {}
        self._odd: dict[int, tuple[Rows, pa.Array]] = {}
        if source and grid:
            self._learn(source, grid.batches())

    def blocks(self) -> Iterator[list[pa.Array]]:
        """Each block of rows as one array of text per column."""
        for block in self.slices():
            yield in_threads(self.text, range(len(self.names)), [block] * len(self.names))

    def slices(self) -> list[slice]:
        """The blocks of rows."""
        size = max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // len(self.names))
        return [slice(start, start + size) for start in range(0, len(self.rows), size)]

    def text(self, position: int, block: slice) -> pa.Array:
        """One column's cells, with a null for a gap that has no spelling."""
        style = self.styles[position]
        text = spell(self.values[position][block], style)
        if position not in self._odd:
            return text
        odd_rows, spellings = self._odd[position]
        rows = self.rows[block]
        slots = np.minimum(np.searchsorted(odd_rows, rows), len(odd_rows) - 1)
        restored = odd_rows[slots] == rows
        before = spell(self._originals[position].take(rows[restored]), style).fill_null("")
        same = pc.equal(before, text.filter(restored).fill_null(""))
        restored[restored] = same.to_numpy(zero_copy_only=False)
        return pc.replace_with_mask(text, pa.array(restored), spellings.take(slots[restored]))

    def _learn(self, source: Source, batches: Iterable[pa.RecordBatch]) -> None:
        known = {
            position: name for position, name in enumerate(self.names) if name in source.styles
        }
        found: dict[int, list[tuple[Rows, pa.Array]]] = {position: [] for position in known}

        def compare(position: int, text: pa.Array, start: int) -> None:
            values = self._originals[position][start : start + len(text)]
            if start == 0:
                style = source.styles[known[position]]
                places = _fewest_places(text[:1000], style) if is_number(values) else 0
                self.styles[position] = replace(style, places=places)
            differs = pc.not_equal(spell(values, self.styles[position]).fill_null(""), text)
            rows = np.flatnonzero(differs.to_numpy(zero_copy_only=False))
            if len(rows):
                found[position].append((rows + start, text.take(rows)))

        for position, name in known.items():
            self._originals[position] = _plain_values(source.as_read[name])
        start = 0
        for batch in batches:
            cells = dict(zip(batch.schema.names, batch.columns, strict=True))
            in_threads(compare, known, map(cells.get, known.values()), [start] * len(known))
            start += batch.num_rows
        for position in known:
            if parts := found.pop(position):
                rows, spellings = zip(*parts, strict=True)
                self._odd[position] = np.concatenate(rows), pa.concat_arrays(spellings)
