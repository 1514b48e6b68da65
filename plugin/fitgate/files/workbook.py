"""Excel workbooks."""

import math
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import python_calamine as calamine

from fitgate.files.layout import SAMPLE_ROWS, data_rows, find_layout
from fitgate.files.options import ReadOptions
from fitgate.files.source import Grid, Notes, text_batch
from fitgate.files.spelling import Speller, is_date, is_number
from fitgate_expectations.errors import FitgateError, suggestion
from fitgate_expectations.wording import listed

_MOST_ROWS = 1_048_575
_MOST_CHARACTERS = 32_767
_MOST_DIGITS = 15
_FIRST_DATE = datetime(1900, 3, 1)  # Excel's calendar is a day out before this
_STORAGE = {str: "text", float: "number", int: "number"}


def read(path: Path, options: ReadOptions, notes: Notes) -> Grid:
    """The cells of one sheet as text."""
    with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
        load = partial(book.get_sheet_by_name, load_merged_cells=path.suffix.lower() != ".ods")
        sheet = _choose_sheet(book, options.sheet, load)
    skipped, margin = options.skip_rows or 0, sheet.start[1] if sheet.start else 0
    cells = _unmerged(sheet)[skipped:]
    rows = [[_as_text(cell) for cell in row[margin:]] for row in cells]
    lines = range(skipped + 1, skipped + SAMPLE_ROWS + 1)
    layout = find_layout(rows[:SAMPLE_ROWS], lines, options, notes)
    batch = data_rows(text_batch(rows[layout.first_row :], layout.names), layout.header, notes)
    storage = {}
    for position, name in enumerate(layout.names, margin):
        column = (row[position] for row in cells[layout.first_row :])
        kinds = {_STORAGE.get(type(cell), "other") for cell in column if cell != ""}
        if len(kinds) == 1:
            storage[name] = kinds.pop()
    batches = [batch] if batch.num_rows else []
    return Grid(layout.names, lambda: batches, unnamed=layout.unnamed, storage=storage)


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
                "Name one with --sheet."
            )
        return tables[0] if tables else load(names[0])
    if str(wanted) in names:
        return load(str(wanted))
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return load(names[int(wanted) - 1])
    raise FitgateError(f"The workbook has no sheet {wanted!r}. {suggestion(str(wanted), names)}")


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


def write(speller: Speller, path: Path) -> None:
    """Write one sheet. Text is never taken for a formula, a link or a number."""
    import xlsxwriter

    if len(speller.rows) > _MOST_ROWS:
        raise FitgateError(
            f"The table has {len(speller.rows):,} rows, and a sheet holds {_MOST_ROWS:,}. "
            "Write it as .parquet or .csv."
        )
    with (
        path.open("wb") as file,
        xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book,
    ):
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same table, the same bytes
        sheet = book.add_worksheet()
        day = book.add_format({"num_format": "yyyy-mm-dd"})
        moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

        def write_row(row: int, cells: Any) -> None:
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    _write_text(sheet, row, column, cell)
                elif isinstance(cell, datetime):
                    midnight = cell.time() == datetime.min.time()
                    sheet.write_datetime(row, column, cell, day if midnight else moment)
                elif isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif cell is not None:
                    sheet.write_number(row, column, _Exact(cell))

        write_row(0, speller.names)
        for block in speller.slices():
            columns = [_cells(speller, position, block) for position in range(len(speller.names))]
            for row, cells in enumerate(zip(*columns, strict=True), block.start + 1):
                write_row(row, cells)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _MOST_CHARACTERS:
        raise FitgateError(
            f"The cell in row {row:,} of column {column + 1} has {len(text):,} characters, and "
            f"Excel holds {_MOST_CHARACTERS:,}. Write the table as .parquet or .csv."
        )
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for markup
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)


def _cells(speller: Speller, position: int, block: slice) -> list[Any]:
    """Values where Excel can hold them exactly, and text elsewhere."""
    values, text = speller.values[position][block], speller.text(position, block).to_pylist()
    typed = is_number(values) or is_date(values) or pa.types.is_boolean(values.type)
    if not typed or speller.storage.get(speller.names[position]) == "text":
        return list(text)
    return [_held(value, cell) for value, cell in zip(values.to_pylist(), text, strict=True)]


def _held(value: Any, text: str | None) -> Any:
    if value is None:
        return int(text) if text and text.isdecimal() and len(text) < _MOST_DIGITS else text
    if isinstance(value, date):
        moment = (
            value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
        )
        exact = not moment.tzinfo and moment >= _FIRST_DATE and not moment.microsecond
        return moment if exact else text
    if isinstance(value, float):
        long_integer = abs(value) > 2**53 and text and text.lstrip("-").isdecimal()
        return value if math.isfinite(value) and not long_integer else text
    return value if len(Decimal(value).as_tuple().digits) <= _MOST_DIGITS else text
