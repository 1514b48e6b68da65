"""Decides whether each column of text holds numbers, flags, dates or words."""

import re
from dataclasses import replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate.files import dates, numerals
from fitgate.files.arrays import among, matches, to_series, without
from fitgate.files.options import ReadOptions
from fitgate.files.source import Grid, Notes, Style
from fitgate.files.text_column import TextColumn
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import require_size
from fitgate_expectations.threads import in_threads
from fitgate_expectations.wording import listed

# Even where numbers use these for a gap, among words they are too often a real level.
_LIKELY_LEVELS = ("none", "-", ".")


class Inference:
    """Types the columns of one grid, letting each learn from the gaps and marks of the others."""

    def __init__(self, grid: Grid, options: ReadOptions, notes: Notes) -> None:
        self.grid, self.options, self.notes = grid, options, notes
        self.gaps = options.gaps_by_column(grid.names)
        self.kept_as_text = {*options.text_columns, *grid.text_columns, *grid.levels}
        self.columns: dict[str, pd.Series] = {}
        self.styles: dict[str, Style] = {}
        self.gap_words: set[str] = set()
        self.marks: set[str] = set()
        self.inferred_gaps: list[str] = []

    def frame(self) -> pd.DataFrame:
        """Read the grid, and type every column."""
        text = self._take_plain_numbers()
        for name in self.grid.unnamed & self.columns.keys():
            if not self.columns[name].count() and self._has_no_cells(name):
                del self.columns[name]
                self.notes.add("A column with neither a name nor cells was left out.")
        undecided = [TextColumn(name, text.pop(name), self.gaps[name]) for name in list(text)]
        open_to_typing = [column for column in undecided if column.name not in self.kept_as_text]
        for column in open_to_typing:
            column.find_numbers(declared=self.grid.storage.get(column.name) == "number")
            if len(column.marks) == 1 and numerals.first_marked(column.digits):
                self.marks.update(column.marks)
        for column in open_to_typing:
            self._take_typed(column)
        for column in undecided:
            if column.name not in self.columns:
                self._take_words(column)
        kept = {name: self.columns[name] for name in self.grid.names if name in self.columns}
        return pd.DataFrame(kept, copy=False)

    def settled(self) -> ReadOptions:
        """The options that type another file like this one."""
        formats = [style.date_format or "" for style in self.styles.values()]
        day_or_month_first = (known for known in formats if known[:2] in ("%d", "%m", "%y"))
        only_mark = next(iter(self.marks)) if len(self.marks) == 1 else None
        words = [name for name, column in self.columns.items() if column.dtype.kind == "O"]
        return ReadOptions(
            gaps=(*self.options.gaps, *self.inferred_gaps),
            decimal=self.options.decimal or only_mark,
            date_format=self.options.date_format or next(day_or_month_first, None),
            text_columns=tuple(words),
        )

    def _take_plain_numbers(self) -> dict[str, list[pa.Array]]:
        """Convert plain numbers batch by batch, and return the text of the other columns."""
        names = self.grid.names
        special = self.kept_as_text | set(self.grid.date_formats)
        text: dict[str, list[pa.Array]] = {name: [] for name in names if name in special}
        numbers: dict[str, list[pa.Array]] = {name: [] for name in names if name not in special}
        words: dict[str, set[str]] = {name: set() for name in numbers}
        rows, late = 0, []
        for batch in self.grid.batches():
            require_size(rows + batch.num_rows, len(names))
            cells = dict(zip(names, batch.columns, strict=True))
            tried = list(numbers)
            found = in_threads(
                numerals.plain_numbers, map(cells.get, tried), map(self.gaps.get, tried)
            )
            for name, result in zip(tried, found, strict=True):
                if result and not (rows == 0 and self._in_given_format(name, cells[name])):
                    numbers[name].append(result[0])
                    words[name] |= result[1]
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
        for name in list(numbers):
            self.gap_words |= words[name] - set(self.gaps[name])
            self._keep_plain(name, numbers.pop(name))
        return text | self._text_of(late)

    def _in_given_format(self, name: str, text: pa.Array) -> bool:
        """Whether digits such as 20240131 are dates, which only --date-format can say."""
        given = self.options.date_format
        if not given or not re.fullmatch("(%.)+", given):
            return False
        digits = text[:64].filter(matches(text[:64], r"\d{6,}"))
        return len(digits) > 0 and dates.parse(name, digits, given) is not None

    def _keep_plain(self, name: str, chunks: list[pa.Array]) -> None:
        if any(chunk.type == pa.float64() for chunk in chunks):
            self.marks.add(".")
            chunks = [chunk.cast(pa.float64(), safe=False) for chunk in chunks]
        self._keep(name, pa.chunked_array(chunks), Style())

    def _text_of(self, names: list[str]) -> dict[str, list[pa.Array]]:
        text: dict[str, list[pa.Array]] = {name: [] for name in names}
        for batch in self.grid.batches() if names else ():
            for name in names:
                text[name].append(batch[name])
        return text

    def _has_no_cells(self, name: str) -> bool:
        first = next(iter(self.grid.batches()))
        return not pc.max(pc.binary_length(pc.utf8_trim_whitespace(first[name]))).as_py()

    def _keep(self, name: str, values: pa.Array, style: Style) -> None:
        if values.null_count == len(values):
            values = pa.nulls(len(values), pa.float64())
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            values = numerals.without_gaps(values, self.gaps[name])
        self.columns[name], self.styles[name] = to_series(values), style

    def _take_typed(self, column: TextColumn) -> None:
        name, cells = column.name, column.typed_cells
        if cells.null_count == len(cells):
            return
        date_format = self.grid.date_formats.get(name, self.options.date_format)
        found = column.flags() or dates.parse(name, cells, date_format) or self._numbers(column)
        if found:
            values, style = found
            self.gap_words.update(column.words.filter(cells.is_null()).drop_null().to_pylist())
            self._keep(name, values.take(column.codes), style)
        elif doubt := column.doubt() or column.lookalikes():
            self.notes.add(doubt)

    def _numbers(self, column: TextColumn) -> tuple[pa.Array, Style] | None:
        mark = self._decimal_mark(column)
        values = numerals.parse(column.digits, mark) if mark else None
        if mark is None or values is None:
            return None
        if affix := (column.style.prefix + column.style.suffix).strip():
            self.notes.add(f"Column {column.name!r} was read as numbers, without its {affix!r}.")
        return values, replace(column.style, decimal=mark)

    def _decimal_mark(self, column: TextColumn) -> str | None:
        given, separator = self.options.decimal, self.grid.separator
        if column.marks == [","] and (
            given == "." or (not given and separator == "," and "." in self.marks)
        ):
            return None  # 1,2 beside real decimals is a list
        if len(column.marks) < 2:
            return column.marks[0] if column.marks else None
        example = numerals.first_marked(column.digits)
        if self.grid.storage.get(column.name) == "number":
            return "."
        if given or len(self.marks) == 1:
            return given or next(iter(self.marks))
        if example is None or ("." in example and separator != ";" and not self.marks):
            return "."
        raise FitgateError(
            f"In column {column.name!r}, {example!r} may have a decimal mark or a thousands "
            "separator. Pass --decimal . or --decimal , to say which is the decimal mark."
        )

    def _take_words(self, column: TextColumn) -> None:
        name, words = column.name, column.words
        if name not in self.kept_as_text and not column.has_blanks:
            markers = [word for word in self.gap_words if word.lower() not in _LIKELY_LEVELS]
            if used := sorted(set(words.filter(among(words, markers)).to_pylist())):
                words = without(words, among(words, used))
                self.inferred_gaps += [f"{name}={word}" for word in used]
                self.notes.add(
                    f"In text, {listed(used)} was read as a gap, as it is among numbers."
                )
        series = words.take(column.codes).to_pandas().astype("str")
        if name in self.grid.levels:
            declared = [level for level in self.grid.levels[name] if level not in self.gaps[name]]
            levels = dict.fromkeys([*declared, *words.drop_null().to_pylist()])
            series = series.astype(pd.CategoricalDtype(pd.Index(list(levels), dtype="str")))
        self.columns[name], self.styles[name] = series, Style()
