"""CSV and TSV. The first lines settle the layout, and Arrow parses the rest."""

import csv
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from fitgate.files.arrays import offsets_and_bytes
from fitgate.files.layout import SAMPLE_ROWS, Layout, data_rows, find_layout, is_value, usual_width
from fitgate.files.options import ReadOptions
from fitgate.files.paths import format_of, open_bytes, open_text
from fitgate.files.source import Grid, Notes
from fitgate.files.spelling import Speller
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import MAX_CELL_CHARACTERS
from fitgate_expectations.threads import in_threads
from fitgate_expectations.wording import counted

# On a tie the earlier wins: a comma in every row may be a decimal mark, and a tab is never one.
_SEPARATORS = "\t;|,"
_BLOCK_BYTES = 8 << 20
_SAMPLE_CHARACTERS = 1 << 20


def read(path: Path, options: ReadOptions, notes: Notes) -> Grid:
    """The cells of a delimited file."""
    csv.field_size_limit(max(csv.field_size_limit(), _BLOCK_BYTES))
    skipped = options.skip_rows or 0
    lines, complete = _first_lines(path, options)
    separator = options.separator or _find_separator(
        lines, "\t" if format_of(path) == "tsv" else ","
    )
    numbered = list(_numbered_rows(lines, separator, skipped))
    if not complete and len(numbered) > 2:
        numbered.pop()  # it may be cut off inside quotes
    starts = [line for line, _ in numbered]
    layout = find_layout([row for _, row in numbered], starts, options, notes)
    lines_above = [*starts, skipped + len(lines) + 1][layout.first_row] - 1
    padded_quotes = any(f'{separator} "' in line for line in lines)
    body = _Body(path, options.encoding, separator, layout, lines_above, padded_quotes, notes)
    has_rows = layout.first_row < len(starts)
    return Grid(layout.names, body.batches if has_rows else list, separator, layout.unnamed)


def _first_lines(path: Path, options: ReadOptions) -> tuple[list[str], bool]:
    lines: list[str] = []
    size = 0
    with open_text(path, options.encoding) as text:
        bounded = iter(lambda: text.readline(_BLOCK_BYTES), "")
        for line in islice(bounded, options.skip_rows or 0, None):
            if len(line) == _BLOCK_BYTES:
                raise _overlong_row()
            if line.count("\0") > len(line) // 4:  # UTF-16 passes for UTF-8 with NULs between
                raise UnicodeError
            lines.append(line.removeprefix("\ufeff") if not lines else line)
            size += len(line)
            if len(lines) >= (SAMPLE_ROWS if size > _SAMPLE_CHARACTERS else 4 * SAMPLE_ROWS):
                return lines, False
    return lines, True


def _numbered_rows(
    lines: Iterable[str], separator: str, skipped: int = 0, *, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=separator != " " and not strict, strict=strict
    )
    line = skipped + 1
    try:
        for row in reader:
            yield line, row
            line = skipped + reader.line_num + 1
    except csv.Error:
        raise FitgateError(
            f"A quote on line {line:,} is not closed where its cell ends. "
            'Close it, and write a quote inside a quoted cell as "".'
        ) from None


def _find_separator(lines: list[str], usual: str) -> str:
    def fit(separator: str) -> float:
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


def _overlong_row() -> FitgateError:
    return FitgateError(
        f"A row is longer than {_BLOCK_BYTES >> 20} MB, and the limit for a cell is "
        f"{MAX_CELL_CHARACTERS:,} characters. Shorten it, or look for a quote that is never closed."
    )


class _Body:
    """The rows under the header, which are read again whenever their text is needed."""

    def __init__(
        self,
        path: Path,
        encoding: str | None,
        separator: str,
        layout: Layout,
        lines_above: int,
        padded_quotes: bool,
        notes: Notes,
    ) -> None:
        self.path, self.encoding, self.separator = path.absolute(), encoding, separator
        self.layout, self.lines_above, self.notes = layout, lines_above, notes
        self.padded_quotes = padded_quotes
        self.version = self._version()
        self.rows_checked = False

    def batches(self) -> Iterator[pa.RecordBatch]:
        if self._version() != self.version:
            raise FitgateError(f"{self.path.name!r} has changed since it was read. Run again.")
        try:
            with open_bytes(self.path) as stream:
                for batch in self._open(stream):
                    # Arrow lets a stray quote swallow the rows after it.
                    if not self.rows_checked and any(map(_has_line_break, batch.columns)):
                        self._require_whole_rows()
                    batch = data_rows(self._unquoted(batch), self.layout.header, self.notes)
                    if batch.num_rows:
                        yield batch
        except pa.ArrowInvalid as error:
            self._require_whole_rows()
            if "straddl" in str(error):
                raise _overlong_row() from None
            raise

    def _version(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return (status.st_size, status.st_mtime_ns) if status else None

    def _open(self, stream: Any) -> Any:
        names = self.layout.names
        return arrow_csv.open_csv(
            stream,
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows=self.lines_above,
                # Each column of each block costs a few calls, so wide tables get larger blocks.
                block_size=_BLOCK_BYTES * min(8, 1 + len(names) // 250),
                encoding=self.encoding or "utf8",
            ),
            arrow_csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "skip" if self._is_filler(row.text) else "error",
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )

    def _is_filler(self, line: str) -> bool:
        """Whether a line of the wrong width is blank or a comment."""
        if line.startswith("#") and self.separator not in line:
            self.notes.add("Comment lines, which start with '#', were skipped.")
            return True
        return not line.replace(self.separator, "").strip(" \t\xa0\x1a")

    def _unquoted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Arrow keeps the quotes of a cell that starts with a space."""
        if not self.padded_quotes:
            return batch
        columns = [pc.replace_substring_regex(c, r'^ +"([^"]*)" *$', r"\1") for c in batch.columns]
        return pa.record_batch(columns, schema=batch.schema)

    def _require_whole_rows(self) -> None:
        """Name the first line that breaks the table, which Arrow cannot do."""
        width = len(self.layout.names)
        with open_text(self.path, self.encoding) as text:
            lines = islice(text, self.lines_above, None)
            for line, row in _numbered_rows(lines, self.separator, self.lines_above, strict=True):
                if len(row) != width and not self._is_filler(joined := self.separator.join(row)):
                    raise FitgateError(
                        f"Line {line:,} ({joined[:40]!r}) has {counted(len(row), 'cell')}, but the "
                        f"table has {width}. Mend or delete it, or pass --separator or --skip-rows."
                    )
        self.rows_checked = True


def _has_line_break(text: pa.Array) -> bool:
    cells = offsets_and_bytes(text)[1]
    return bool(cells.min(initial=255) <= ord("\r") and ((cells == 10) | (cells == 13)).any())


def write(speller: Speller, stream: Any, separator: str) -> None:
    """Write a header and rows, with quotes only where they are needed."""
    header = [pa.array([name], pa.string()) for name in speller.names]
    stream.write(_lines(header, separator))
    for columns in speller.blocks():
        stream.write(_lines(columns, separator))


def _lines(columns: list[pa.Array], separator: str) -> memoryview:
    def quoted(text: pa.Array) -> pa.Array:
        text = text.fill_null("")
        alone = len(columns) == 1  # its empty cell would be an empty line
        special = ['"', "\r", "\n", separator, *(",;|\t " if alone else "")]
        cells = offsets_and_bytes(text)[1].tobytes()
        if not alone and not any(letter.encode() in cells for letter in special):
            return text
        pattern = "[" + "".join(rf"\x{ord(letter):02x}" for letter in special) + "]" + "|^$" * alone
        wrapped = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
        return pc.if_else(pc.match_substring_regex(text, pattern), wrapped, text)

    *others, last = in_threads(quoted, columns)
    rows = pc.binary_join_element_wise(
        *others, pc.binary_join_element_wise(last, "\n", ""), separator
    )
    return offsets_and_bytes(rows)[1].data
