"""Types the columns of a file's text, by the grammar that also reads a frame's."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate.files.numerals import plain_numbers
from fitgate.files.options import ReadOptions
from fitgate.files.source import Grid, Notes
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.table import dates, gaps
from fitgate_expectations.table.columns import ORDERED, Column, Kind
from fitgate_expectations.table.conventions import Conventions
from fitgate_expectations.table.guessing import AmbiguousError, evident_marks, guess
from fitgate_expectations.table.numerals import EXACT_INTEGER
from fitgate_expectations.table.remarks import unit_remarks
from fitgate_expectations.table.styles import Style, spelled_like
from fitgate_expectations.table.text import all_match, among, present, to_series, without
from fitgate_expectations.threads import in_threads
from fitgate_expectations.wording import counted


class _Text:
    """A column as its distinct trimmed `words`, so that each is judged once, and rows' `codes`."""

    def __init__(self, chunks: list[pa.Array]) -> None:
        # 32-bit offsets end at 2 GB of text.
        text = pa.chunked_array(chunks, pa.string()).cast(pa.large_string())
        encoded = text.dictionary_encode().combine_chunks()
        self.words, self.codes = pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices
        self.rows = np.bincount(self.codes, minlength=len(self.words))


class Inference:
    """Types the columns of one grid. One that has an unreadable cell stays text, and loses none."""

    def __init__(self, grid: Grid, options: ReadOptions, notes: Notes) -> None:
        self.grid, self.options, self.notes = grid, options, notes
        self.kept_as_text = {*options.text_columns, *grid.text_columns, *grid.levels}
        self.series: dict[str, pd.Series] = {}
        self.columns: dict[str, Column] = {}
        self.conventions = Conventions(
            options.gaps, options.decimal, options.date_format, separator=grid.separator
        )

    def frame(self) -> pd.DataFrame:
        """Read the grid, and type every column."""
        numbers, chunks = self._plain_numbers_and_text()
        text = {name: _Text(chunks.pop(name)) for name in list(chunks)}
        points = (
            {"."} if any(c.type == pa.float64() for n in numbers.values() for c in n) else set()
        )
        typed = [column.words for name, column in text.items() if not self._stays_text(name)]
        marks = cache(lambda: points | evident_marks(typed))
        self.conventions = replace(self.conventions, marks=marks)

        def series(name: str) -> tuple[pd.Series, bool]:
            parts = numbers.pop(name)
            if len({part.type for part in parts}) > 1:
                parts = [part.cast(pa.float64(), safe=False) for part in parts]
            values = gaps.without_numbers(pa.chunked_array(parts), self._gaps(name))
            return _as_series(values), values.null_count == len(values)

        plain = list(numbers)
        for name, (cells, is_empty) in zip(plain, in_threads(series, plain), strict=True):
            if name in self.grid.unnamed and is_empty and self._has_no_cells(name):
                self.notes.add("A column with neither a name nor cells was left out.")
            else:
                self._keep_plain(name, cells, has_point=cells.dtype.kind == "f" and not is_empty)
        for name, column in text.items():
            self._take(name, column)
        kept = {name: self.series[name] for name in self.grid.names if name in self.series}
        return pd.DataFrame(kept, copy=False)

    def settled(self) -> ReadOptions:
        """The options that type another file like this one."""
        text = tuple(name for name in self.series if name in self.kept_as_text)
        given = self.options
        return ReadOptions(given.gaps, text_columns=text, kinds=given.kinds, columns=self.columns)

    def _gaps(self, name: str) -> tuple[str, ...]:
        known = self.options.columns.get(name)
        return (*gaps.declared_for(name, self.options.gaps), *(known.style.gaps if known else ()))

    def _stays_text(self, name: str) -> bool:
        return name in self.kept_as_text or self._kind(name) not in (None, *ORDERED)

    def _kind(self, name: str) -> Kind | None:
        """The kind that the user or the file declares."""
        if name in self.options.kinds:
            return Kind(self.options.kinds[name])
        return Kind.DATE if self.grid.date_formats.get(name) else None

    def _may_be_plain(self, name: str) -> bool:
        if self._stays_text(name) or self._kind(name) is Kind.DATE:
            return False
        if (known := self._known(name)) is None:
            return self.options.decimal != "," or self.grid.storage.get(name) == "number"
        is_digits = known.kind is Kind.FLAG and known.dtype[:4] not in ("", "bool")
        return (is_digits or known.kind is Kind.NUMBER) and known.style.decimal == "."

    def _plain_numbers_and_text(self) -> tuple[dict[str, list[pa.Array]], ...]:
        """Convert plain numbers batch by batch, and gather the text of the other columns."""
        names = self.grid.names
        numbers: dict[str, list[pa.Array]] = {n: [] for n in names if self._may_be_plain(n)}
        text: dict[str, list[pa.Array]] = {name: [] for name in names if name not in numbers}
        declared = {name: self._gaps(name) for name in numbers}
        rows, late = 0, []
        for batch in self._batches(numbers):
            cells = dict(zip(names, batch.columns, strict=True))
            tried = [name for name in numbers if cells[name].type == pa.string()]
            for name in numbers.keys() - tried:
                numbers[name].append(cells[name])
            found = in_threads(plain_numbers, map(cells.get, tried), map(declared.get, tried))
            for name, values in zip(tried, found, strict=True):
                if values is not None and (rows or not self._in_given_format(name, cells[name])):
                    numbers[name].append(values)
                    continue
                del numbers[name]
                if rows:
                    late.append(name)
                else:
                    text[name] = []
            for name, chunks in text.items():
                chunks.append(cells[name])
            rows += batch.num_rows
        if not rows:
            raise FitgateError("The file has no rows of data. Check that it is the right one.")
        for batch in self.grid.batches() if late else ():
            for name in late:
                text.setdefault(name, []).append(batch[name])
        return numbers, text

    def _batches(self, numbers: dict[str, list[pa.Array]]) -> Iterator[pa.RecordBatch]:
        """The batches. Once the first has filled `numbers`, the reader may parse those itself."""
        for batch in self.grid.batches():
            yield batch
            if self.grid.later_batches:
                found = {name: a for name, (a,) in numbers.items() if a.null_count < len(a)}
                empty = (batch[n].filter(a.is_null()) for n, a in found.items() if a.null_count)
                words = {word for cells in empty for word in pc.unique(cells).to_pylist()}
                yield from self.grid.later_batches(
                    {name: values.type for name, values in found.items()},
                    {word for word in words if word.strip().lower() in gaps.VALUE_GAPS},
                )
                return

    def _in_given_format(self, name: str, text: pa.Array) -> bool:
        """Whether digits such as 20240131 are dates, which only `date_format` can say."""
        given = self.options.date_format
        if not dates.is_digits(given) or name in self.options.columns or self._kind(name):
            return False
        return dates.fits(without(text, gaps.among_values(text)), str(given))

    def _has_no_cells(self, name: str) -> bool:
        first = next(iter(self.grid.batches()))
        return not pc.max(pc.binary_length(pc.utf8_trim_whitespace(first[name]))).as_py()

    def _keep_plain(self, name: str, series: pd.Series, *, has_point: bool) -> None:
        # Whole numbers show no decimal mark, but those of a later file may.
        mark = "." if has_point else self.conventions.mark() or "."
        style = Style(decimal=mark, gaps=self._gaps(name))
        column = self._known(name) or Column(name, Kind.NUMBER, style=style)
        self.series[name], self.columns[name] = series, replace(column, dtype=str(series.dtype))

    def _known(self, name: str) -> Column | None:
        """The column as an earlier table had it, unless this file is said to spell it otherwise."""
        if (column := self.options.columns.get(name)) is None:
            return None
        style = column.style
        date_format = self.grid.date_formats.get(name) or self.options.date_format
        if date_format and not style.is_clock:
            style = replace(style, date_format=date_format)
        is_stored = self.grid.storage.get(name) == "number"
        decimal = "." if is_stored else self.options.decimal or style.decimal
        return replace(column, style=replace(style, decimal=decimal, gaps=self._gaps(name)))

    def _take(self, name: str, text: _Text) -> None:
        column = self._known(name) or (None if self._stays_text(name) else self._guess(name, text))
        if column is None:
            self._take_as_written(name, text)
            return
        is_mixed = column.kind is Kind.NUMBER and name in self.grid.text_with_points
        if is_mixed and column.style.decimal == ",":  # a stored 1.234 is not 1234
            are_text = among(text.words, self.grid.text_with_points[name])
            text.words = pc.if_else(
                are_text, text.words, pc.replace_substring(text.words, ".", ",")
            )
        typed = self._values(column, text.words)
        if typed is None:
            self._take_words(name, without(text.words, among(text.words, column.gap_words)), text)
            self.columns[name] = replace(column, dtype="")
            return
        values, style = typed
        series = to_series(values.take(text.codes))
        undeclared = replace(column, style=replace(style, gaps=())).read(text.words)
        unread = ~present(undeclared) & ~column.are_gaps(text.words)
        self.series[name] = series
        self.columns[name] = replace(column, style=style, dtype=str(series.dtype))
        if unread.any():
            self._take_words(name, without(text.words, ~present(values) & ~unread), text)
            rows = np.flatnonzero(unread[text.codes])
            self.notes.add(
                f"Column {name!r} holds {column.kind}s, but not in {counted(len(rows), 'row')}, "
                f"the first being row {rows[0] + 1:,}."
            )
        if name not in self.options.columns:
            self.notes.update(dict.fromkeys(unit_remarks(column)))

    def _guess(self, name: str, text: _Text) -> Column | None:
        known, kind = self.conventions, self._kind(name)
        if self.grid.storage.get(name) == "number":
            known, kind = replace(known, decimal="."), kind or Kind.NUMBER
            if not all_match(text.words, r".{0,18}|.*[^-\d].*"):  # past 64 bits, digits are a code
                kind = self._kind(name)
        if date_format := self.grid.date_formats.get(name):
            known = replace(known, date_format=date_format)
        try:
            return guess(name, text.words, text.rows, known, kind)
        except AmbiguousError:
            if self.options.columns:  # nothing that was learned depends on this column
                return None
            raise

    def _values(self, column: Column, words: pa.Array) -> tuple[pa.Array, Style] | None:
        """The words as values, unless they are levels, times of day, or flags such as `yes`."""
        if column.kind in (Kind.NUMBER, Kind.DATE):
            return None if column.style.is_clock else (column.read(words), column.style)
        as_before = column.name not in self.options.columns or column.dtype[:4] == "bool"
        if column.kind is not Kind.FLAG or not as_before:
            return None
        spelled = without(words, column.are_gaps(words))
        if not all_match(spelled, "(?i:true|false)"):
            return None
        false, true = spelled_like(next(iter(spelled.drop_null().to_pylist()), "True"))
        return column.read(words).cast(pa.bool_()), replace(column.style, flags=(false, true))

    def _take_as_written(self, name: str, text: _Text) -> None:
        """An id or a code is text, unless integers would keep every one of its characters."""
        words = without(text.words, among(text.words, (*gaps.BLANKS, *self._gaps(name))))
        if name not in self.kept_as_text and all_match(words, EXACT_INTEGER):
            self.series[name] = _as_series(words.cast(pa.int64()).take(text.codes))
        else:
            self._take_words(name, words, text)

    def _take_words(self, name: str, words: pa.Array, text: _Text) -> None:
        series = words.take(text.codes).to_pandas().astype("str")
        if name in self.grid.levels:
            declared = [level for level in self.grid.levels[name] if level not in self._gaps(name)]
            levels = dict.fromkeys([*declared, *words.drop_null().to_pylist()])
            series = series.astype(pd.CategoricalDtype(pd.Index(list(levels), dtype="str")))
        self.series[name] = series


def _as_series(values: pa.Array | pa.ChunkedArray) -> pd.Series:
    is_empty = values.null_count == len(values)
    return to_series(pa.nulls(len(values), pa.float64()) if is_empty else values)
