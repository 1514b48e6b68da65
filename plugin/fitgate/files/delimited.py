"""CSV and TSV. The first lines settle the layout, and Arrow parses the rest in blocks."""

import csv
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import call
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fitgate.files.arrays import offsets_and_bytes
from fitgate.files.delimited_blocks import BlockParser
from fitgate.files.layout import SAMPLE_ROWS, Layout, find_layout, is_value, usual_width
from fitgate.files.options import ReadOptions
from fitgate.files.paths import format_of
from fitgate.files.rows import data_rows, text_batches
from fitgate.files.source import Grid, Notes
from fitgate.files.spelling import Speller
from fitgate.files.streams import open_bytes, read_lines
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import MAX_CELL_CHARACTERS, MAX_LINE_CHARACTERS
from fitgate_expectations.threads import blocks, in_threads
from fitgate_expectations.wording import counted, option

# On a tie the earlier wins: a comma in every row may be a decimal mark, and a tab is never one.
_SEPARATORS = "\t;|,"


def read(path: Path, options: ReadOptions, notes: Notes) -> Grid:
    """The cells of a delimited file."""
    skipped = options.skip_rows or 0
    lines, complete = _first_lines(path, options)
    usual = "\t" if format_of(path) == "tsv" else ","
    separator = options.separator or _find_separator(lines, usual)
    numbered = list(_numbered_rows(lines, separator, skipped))
    if not complete and len(numbered) > 2:
        numbered.pop()  # it may be cut off inside quotes
    starts = [line for line, _ in numbered]
    layout = find_layout([row for _, row in numbered], starts, options, notes)
    lines_above = [*starts, skipped + len(lines) + 1][layout.first_row] - 1
    padded_quotes = any(f'{separator} "' in line for line in lines)
    body = _Body(
        path.absolute(),
        _version(path),
        options,
        separator,
        layout,
        lines_above,
        padded_quotes,
        notes,
    )
    later = None if padded_quotes else body.later_batches
    return Grid(layout.names, body.batches, separator, layout.unnamed, later_batches=later)


def _first_lines(path: Path, options: ReadOptions) -> tuple[list[str], bool]:
    """A sample of the file, which is shorter the longer its lines are, and whether that is all."""
    lines: list[str] = []
    size = 0
    for line in islice(read_lines(path, options.encoding), options.skip_rows or 0, None):
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size += len(line)
        if len(lines) >= SAMPLE_ROWS * (1 if size > 1 << 14 else 4) or size > MAX_LINE_CHARACTERS:
            return lines, False
    return lines, True


@contextmanager
def _long_cells() -> Iterator[None]:
    """The `csv` module's limit belongs to the whole process, so it is put back."""
    before = csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        yield
    finally:
        if before != MAX_LINE_CHARACTERS:
            csv.field_size_limit(before)


def _numbered_rows(
    lines: Iterable[str], separator: str, skipped: int = 0, *, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=separator != " " and not strict, strict=strict
    )
    line = skipped + 1
    try:
        with _long_cells():
            for row in reader:
                yield line, row
                line = skipped + reader.line_num + 1
    except csv.Error:
        raise FitgateError(
            f"A quote on line {line:,} is not closed where its cell ends, or within "
            f"{MAX_CELL_CHARACTERS:,} characters. Close it, and write a quote inside a quoted "
            'cell as "".'
        ) from None


def _find_separator(lines: list[str], usual: str) -> str:
    def fit(separator: str) -> float:
        if not any(separator in line for line in lines):
            return 0
        rows = [row for _, row in islice(_numbered_rows(lines, separator), SAMPLE_ROWS)]
        rows = [row for row in rows if "".join(row).strip() and not row[0].startswith("#")]
        width = usual_width(rows)
        fitting = [row for row in rows if len(row) == width]
        if width < 2:
            return 0
        if separator == " ":  # words have spaces too, so it takes numbers in every row
            return len(fitting) == len(rows) > 1 and all(
                sum(map(is_value, row)) > 1 for row in rows[1:]
            )
        one_off = sum(abs(len(row) - width) == 1 and len(row) > 1 for row in rows)
        return (len(fitting) + one_off / 2) / len(rows)

    fits = {separator: fit(separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best] else " " if fit(" ") else usual


def _version(path: Path) -> tuple[int, int] | None:
    status = path.stat() if path.exists() else None
    return (status.st_size, status.st_mtime_ns) if status else None


@dataclass(frozen=True)
class _Body:
    """The rows under the header, which are read again whenever their text is needed."""

    path: Path
    version: tuple[int, int] | None
    options: ReadOptions
    separator: str
    layout: Layout
    lines_above: int
    padded_quotes: bool
    notes: Notes

    def batches(self) -> Iterator[pa.RecordBatch]:
        return self._read(BlockParser(self.layout, self.separator, self._is_filler))

    def later_batches(
        self, numbers: Mapping[str, pa.DataType], gap_words: Collection[str]
    ) -> Iterator[pa.RecordBatch]:
        parser = BlockParser(self.layout, self.separator, self._is_filler, numbers, gap_words)
        return islice(self._read(parser), 1, None)

    def _read(self, parser: BlockParser) -> Iterator[pa.RecordBatch]:
        if _version(self.path) != self.version:
            raise FitgateError(f"{self.path.name!r} has changed since it was read. Run again.")
        batches = map(self._unquoted, self._parsed(parser))
        return data_rows(batches, self.layout.header, self.options, self.notes)

    def _parsed(self, parser: BlockParser) -> Iterator[pa.RecordBatch]:
        """Blocks go to Arrow, until one is not plainly a row to each line."""
        lines, done = read_lines(self.path, self.options.encoding or "utf-8"), 0
        with open_bytes(self.path, self.options.encoding) as stream:
            for line in islice(lines, self.lines_above):
                stream.read(len(line.encode()))
            for size, batches in parser.parse_all(stream):
                if batches is None:
                    yield from text_batches(self._rows_after(done, lines), self.layout.names)
                    return
                done += size
                yield from batches

    def _rows_after(self, size: int, lines: Iterator[str]) -> Iterator[list[str]]:
        """The rows past the body's first bytes. Python is slower, but can name a broken line."""
        above, width = self.lines_above, len(self.layout.names)
        while size > 0:
            above, size = above + 1, size - len(next(lines).encode())
        for line, row in _numbered_rows(lines, self.separator, above, strict=True):
            if len(row) == width or (width, row) == (1, []):
                yield row or [""]
            elif not self._is_filler(joined := self.separator.join(row)):
                raise FitgateError(
                    f"Line {line:,} has {counted(len(row), 'cell')}, but the table has {width}. "
                    f"It starts {joined[:40]!r}. Mend or delete it, or pass {option('separator')} "
                    f"or {option('skip_rows')}."
                )

    def _is_filler(self, line: str) -> bool:
        """Whether a line of the wrong width is blank or a comment."""
        if line.startswith("#") and self.separator not in line:
            self.notes.add("Comment lines, which start with '#', were skipped.")
            return True
        return not line.replace(self.separator, "").strip(" \t\xa0\x1a")

    def _unquoted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """A cell that starts with a space has kept its quotes."""
        if not self.padded_quotes:
            return batch
        columns = [pc.replace_substring_regex(c, r'^ +"([^"]*)" *$', r"\1") for c in batch.columns]
        return pa.record_batch(columns, schema=batch.schema)


def write(speller: Speller, stream: Any, separator: str) -> None:
    """Write a header and rows, with quotes only where they are needed."""
    lines = [_joined([pa.array([name], pa.string()) for name in speller.names], separator)]
    for block in speller.blocks():
        rows = len(block[0].text)
        parts = [[cells.text[part] for cells in block] for part in blocks(rows, rows // 4 + 1024)]
        joining = [partial(_joined, part, separator) for part in parts]
        # The last block's lines go out while this one's are joined.
        _, *lines = in_threads(call, [partial(stream.writelines, lines), *joining])
    stream.writelines(lines)


def _joined(columns: list[pa.Array], separator: str) -> memoryview:
    alone = len(columns) == 1  # its empty cell would be an empty line
    special = '"\r\n' + separator + ",;|\t " * alone
    pattern = "[" + "".join(rf"\x{ord(letter):02x}" for letter in special) + "]" + "|^$" * alone

    def quoted(text: pa.Array) -> pa.Array:
        cells = offsets_and_bytes(text)[1].tobytes()
        if not alone and not any(letter in cells for letter in special.encode()):
            return text
        wrapped = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(text, pattern), wrapped, text)

    *others, last = map(quoted, columns)
    last = pc.binary_join_element_wise(last, "\n", "")
    return offsets_and_bytes(pc.binary_join_element_wise(*others, last, separator))[1].data
