"""Excel workbooks."""

import io
import math
import re
import traceback
import zipfile
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any
from xml.etree import ElementTree

import pyarrow as pa
import python_calamine as calamine

from fitgate.files.layout import SAMPLE_ROWS, find_layout
from fitgate.files.options import ReadOptions
from fitgate.files.rows import data_rows, text_batches
from fitgate.files.source import Grid, Notes, with_points
from fitgate.files.spelling import Cells, Speller, is_date, is_number
from fitgate_expectations.errors import FitgateError, suggestion
from fitgate_expectations.limits import MAX_WORKBOOK_BYTES
from fitgate_expectations.wording import listed, option

_MOST_ROWS = 1_048_575
_MOST_CHARACTERS = 32_767
_MOST_DIGITS = 15
_FIRST_DATE = datetime(1900, 3, 1)  # Excel's calendar is a day out before this
_STORAGE = {str: "text", float: "number", int: "number"}
#: A sheet may span this many cells however few of them are filled.
_SMALL_AREA = 2_000_000
_FILLED_CELL = re.compile(rb'[<:]c (?:[^>]* )?r="([A-Z]+)(\d+)"[^>/]*>(?!</)')


def read(path: Path, options: ReadOptions, notes: Notes) -> Grid:
    """The cells of one sheet as text."""
    with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:

        def load(name: str) -> Any:
            if path.suffix.lower() in (".xlsx", ".xlsm") and zipfile.is_zipfile(path):
                _require_compact(path, name)
            return book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")

        sheet = _choose_sheet(book, options.sheet, load)
    skipped, margin = options.skip_rows or 0, sheet.start[1] if sheet.start else 0
    cells = _unmerged(sheet)[skipped:]
    rows = [[_as_text(cell) for cell in row[margin:]] for row in cells]
    lines = range(skipped + 1, skipped + SAMPLE_ROWS + 1)
    layout = find_layout(rows[:SAMPLE_ROWS], lines, options, notes)
    body = text_batches(rows[layout.first_row :], layout.names)
    batches = list(data_rows(body, layout.header, options, notes))
    storage, points = {}, {}
    for position, name in enumerate(layout.names, margin):
        column = [row[position] for row in cells[layout.first_row :]]
        kinds = {_STORAGE.get(type(cell), "other") for cell in column if cell != ""}
        if len(kinds) == 1:
            storage[name] = kinds.pop()
        elif "number" in kinds:
            points[name] = set(with_points(column))
    return Grid(layout.names, lambda: batches, None, layout.unnamed, storage, points)


def _choose_sheet(book: Any, wanted: str | int | None, load: Callable[[str], Any]) -> Any:
    names = book.sheet_names
    if wanted is None:
        shown = [
            s.name for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible
        ]
        sheets = [sheet for sheet in map(load, shown or names) if sheet.height]
        # A cover or a sheet of remarks has one column, or one row.
        tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1] or sheets
        if len(tables) > 1:
            raise FitgateError(
                f"The workbook has tables on sheets {listed(sheet.name for sheet in tables)}. "
                f"Name one with {option('sheet')}."
            )
        return tables[0] if tables else load(names[0])
    if str(wanted) in names:
        return load(str(wanted))
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return load(names[int(wanted) - 1])
    raise FitgateError(f"The workbook has no sheet {wanted!r}. {suggestion(str(wanted), names)}")


def _require_compact(path: Path, sheet: str) -> None:
    """Refuse a far, stray cell before calamine sets memory aside for every cell up to it."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise FitgateError(
                f"The workbook unpacks to more than the limit of {MAX_WORKBOOK_BYTES >> 30} GB. "
                "Save the table as .csv or .parquet."
            )
        filled, bottom, right, rest = 0, 1, b"A", b""
        with archive.open(_member_of(archive, sheet)) as xml:
            while block := xml.read(1 << 22):
                if cells := _FILLED_CELL.findall(rest + block):
                    letters, rows = map(set, zip(*cells, strict=True))
                    filled, bottom = filled + len(cells), max(bottom, *map(int, rows))
                    right = max(right, *letters, key=lambda column: (len(column), column))
                rest = block[-100:]
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(right)))
    if bottom * width > max(_SMALL_AREA, 100 * filled):
        raise FitgateError(
            f"Sheet {sheet!r} reaches row {bottom:,} and column {right.decode()}, but is over 99% "
            "empty. Delete the stray cells that lie outside the table."
        )


def _member_of(archive: zipfile.ZipFile, sheet: str) -> str:
    """The file in which a workbook keeps a sheet."""
    members = {PurePosixPath(name).name.lower(): name for name in archive.namelist()}
    book, links = (
        ElementTree.fromstring(archive.read(members[name]))
        for name in ("workbook.xml", "workbook.xml.rels")
    )
    entry = next(found for found in book.iterfind(".//{*}sheet") if found.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(found.attrib["Target"] for found in links if found.get("Id") == link).lower()
    return next(name for name in archive.namelist() if name.lower().endswith(target.lstrip("/")))


def _unmerged(sheet: Any) -> list[list[Any]]:
    """The rows, in which a cell merged down a column gives its value to each."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


def _as_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:
        return str(int(cell))
    return str(cell)


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and some floats need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


def write(speller: Speller, file: IO[bytes]) -> None:
    """Write one sheet. Text is never taken for a formula, a link or a number."""
    import xlsxwriter

    if len(speller.rows) > _MOST_ROWS:
        raise FitgateError(
            f"The table has {len(speller.rows):,} rows, and a sheet holds {_MOST_ROWS:,}. "
            "Write it as .parquet or .csv."
        )
    packed = io.BytesIO()
    with TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(
            packed, {"constant_memory": True, "use_zip64": True, "tmpdir": folder}
        )
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same table, the same bytes
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        sheet.add_write_handler(
            datetime,
            lambda _, row, column, when, __: sheet.write_datetime(
                row, column, when, day if when.time() == time.min else moment
            ),
        )
        storage = [speller.storage.get(name) for name in speller.names]
        rows = (row for b in speller.blocks() for row in zip(*map(_cells, b, storage), strict=True))
        for number, row in enumerate(chain([speller.names], rows)):
            sheet.write_row(number, 0, row)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            # Frees the half-made zip file now, or it would complain when it is collected.
            traceback.clear_frames(error.args[0].__traceback__)
            raise error.args[0] from None
    file.write(packed.getbuffer())


def _write_text(sheet: Any, row: int, column: int, text: str, _: None) -> Any:
    if len(text) > _MOST_CHARACTERS:
        raise FitgateError(
            f"The cell in row {row:,} of column {column + 1} has {len(text):,} characters, and "
            f"Excel holds {_MOST_CHARACTERS:,}. Write the table as .parquet or .csv."
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        return sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    return sheet.write_string(row, column, text)


def _cells(cells: Cells, storage: str | None) -> list[Any]:
    """Values where Excel can hold them exactly, and text elsewhere."""
    values, text = cells.values, cells.spellings()
    typed = is_number(values) or is_date(values) or pa.types.is_boolean(values.type)
    if not typed or storage == "text":
        return list(text)
    return [_held(value, cell) for value, cell in zip(values.to_pylist(), text, strict=True)]


def _held(value: Any, text: str | None) -> Any:
    if value is None:
        return int(text) if text and text.isdecimal() and len(text) < _MOST_DIGITS else text
    if isinstance(value, date):
        moment = datetime.combine(
            value, value.timetz() if isinstance(value, datetime) else time.min
        )
        exact = not moment.tzinfo and moment >= _FIRST_DATE and not moment.microsecond
        return moment if exact else text
    if isinstance(value, float):
        long_integer = abs(value) > 2**53 and text and text.lstrip("-").isdecimal()
        return _Exact(value) if math.isfinite(value) and not long_integer else text
    if isinstance(value, bool):
        return value
    return _Exact(value) if len(Decimal(value).as_tuple().digits) <= _MOST_DIGITS else text
