"""Finds where a table starts among rows of text, and names its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from fitgate.files.options import ReadOptions
from fitgate.files.source import Notes
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import require_size
from fitgate_expectations.table.dates import ANY_DATE
from fitgate_expectations.table.gaps import VALUE_GAPS
from fitgate_expectations.wording import counted, listed, option

Row = Sequence[str]

#: How many rows are looked at to find the layout.
SAMPLE_ROWS = 100
_MOST_TITLE_ROWS = 20
_MOST_VOTING_COLUMNS = 200
_SETTLING_CELLS = 12
_VALUE = re.compile(
    rf"[-+\u2212($€£]*[.,]?\d[\d.,' ]*([eE][+-]?\d+)?[ %€)-]*|(?i:true|false|-?inf)|{ANY_DATE}"
)


@dataclass(frozen=True)
class Layout:
    """The position of the first row of data, and the header as written and as names."""

    first_row: int
    header: Row | None
    names: list[str]
    unnamed: frozenset[str]


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in a row. Titles and comments, of one cell, count less."""
    widths: Counter[int] = Counter()
    for row in rows:
        if any(map(str.strip, row)):
            widths[len(row)] += 1 if len(row) == 1 else 2
    return max(widths, key=widths.__getitem__, default=0)


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a flag, and so unlike a name."""
    return len(cell) < 64 and _VALUE.fullmatch(cell.strip()) is not None


def find_layout(
    rows: Sequence[Row], lines: Sequence[int], options: ReadOptions, notes: Notes
) -> Layout:
    """The layout of the first rows of a file; `lines` holds their line numbers, for messages."""
    width = usual_width(rows)
    if not width:
        raise FitgateError(
            f"The file has no rows. Check that it is the right one, and {option('skip_rows')}."
        )
    require_size(0, width)
    rows = [[cell.strip() for cell in row] for row in rows]
    first = next(position for position, row in enumerate(rows) if _filled(row))
    start = first if options.skip_rows is not None else _table_start(rows, width)
    if start > first and _names_columns(rows[start - 1], rows[start]):
        if options.header is None:
            raise _two_headers(lines[start - 1 :], list(filter(None, rows[start])))
        start -= 1
    has_header = options.header
    if has_header is None:
        has_header = _is_header(rows[start], _Body(rows[start + 1 :], width))
    if has_header is None:
        raise FitgateError(
            f"Line {lines[start]} ({listed(rows[start], 4)}) may be names or data. "
            f"Pass {option('header', True)} or {option('header', False)}."
        )
    if start > first:
        titles = [row for row in rows[:start] if _filled(row) and not row[0].startswith("#")]
        if titles and not has_header and options.header is None:
            raise FitgateError(
                f"Line {lines[first]} ({listed(rows[first], 4)}) does not fit the rows below it. "
                f"Pass {option('skip_rows')} if it is a title, or {option('separator')} if it is "
                "the header."
            )
        notes.add(f"Skipped {counted(lines[start] - 1, 'line')} above the table.")
    if not has_header:
        names = [f"column_{position + 1}" for position in range(width)]
        notes.add(f"The file has no header, so its columns are named column_1 to {names[-1]}.")
        return Layout(start, None, names, frozenset(names[-1:]))
    if options.skip_rows is None and options.header is None:
        _refuse_second_header(rows[start:], lines[start:], width)
    header = _fitted_header(rows[start:], lines[start], width)
    names = distinct_names(header, notes)
    unnamed = frozenset(name for name, cell in zip(names, header, strict=True) if not cell)
    return Layout(start + 1, header, names, unnamed)


def distinct_names(header: Row, notes: Notes) -> list[str]:
    """A name of its own for each column, chosen as pandas would."""
    taken, names = set(header), dict[str, None]()
    repeats: Counter[str] = Counter()
    for position, cell in enumerate(header):
        name = stem = cell or f"Unnamed: {position}"
        while name in names or (name != cell and name in taken):
            repeats[stem] += 1
            name = f"{stem}.{repeats[stem]}"
        if cell and name != cell:
            notes.add(f"More than one column is named {cell!r}; column {position + 1} is {name!r}.")
        names[name] = None
    return list(names)


class _Body:
    """What the rows under a possible header hold, column by column."""

    def __init__(self, rows: Sequence[Row], width: int) -> None:
        self.rows = [row[:_MOST_VOTING_COLUMNS] for row in rows if len(row) == width]
        self.cells: list[Row] = list(zip(*self.rows, strict=True))
        self.typed = list(map(_mostly_values, self.cells))

    def votes(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's cells above columns of values: those unlike the rest, and those like them."""
        names, values = [], []
        repeats = self.rows.count(row[:_MOST_VOTING_COLUMNS])  # files joined end to end
        for cell, cells, typed in zip(row, self.cells, self.typed, strict=False):
            if typed and is_value(cell):
                values.append(cell)
            elif typed and _present(cell) and cells.count(cell) < 2 + repeats:
                names.append(cell)
        return names, values

    def recurring(self, row: Row) -> list[bool]:
        """For each column of a few levels, whether the row's cell is one of them."""
        return [
            cell in cells
            for cell, cells, typed in zip(row, self.cells, self.typed, strict=False)
            if not typed and _present(cell) and (cell in cells or _has_few_levels(cells))
        ]


def _mostly_values(column: Row) -> bool:
    first = list(islice(filter(_present, column), _SETTLING_CELLS))
    cells = first if all(map(is_value, first)) else list(filter(_present, column))
    return 2 * sum(map(is_value, cells)) > len(cells)


def _has_few_levels(column: Row) -> bool:
    cells = list(filter(_present, column))
    return 4 * len(set(cells)) < len(cells)


def _present(cell: str) -> bool:
    return cell.lower().strip("-") not in VALUE_GAPS


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _is_header(row: Row, body: _Body) -> bool | None:
    names, values = body.votes(row)
    recurring = body.recurring(row)
    if not values:
        return bool(names) or not recurring or 2 * sum(recurring) <= len(recurring)
    if any(recurring):
        return None if names else False
    if names:
        return True if len(names) >= len(values) or row[0] in names else None
    if _counts_up(values):
        return True if len(values) > 2 or values[0] != "0" else None
    if _is_a_scale(values) and not _is_a_scale(body.votes(body.rows[0])[1]):
        return None
    return None if recurring else False


def _counts_up(cells: Row) -> bool:
    """Whether cells are the 0, 1, 2 that pandas names columns with, or a run of years."""
    if len(cells) < 2 or not all(cell.isdecimal() for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    by_one = all(after == before + 1 for before, after in pairwise(numbers))
    return by_one and (numbers[0] == 0 or 1900 <= numbers[0] <= 2100)


def _is_a_scale(cells: Row) -> bool:
    """Whether cells rise or fall as the names of a spectrum's columns do, and data seldom does."""
    numbers = pd.to_numeric(list(cells), errors="coerce").astype(float)
    steps = np.diff(np.where(np.isfinite(numbers), numbers, np.nan))
    even = len(steps) > 1 and np.allclose(steps, steps[0])
    return bool((even or len(steps) > 6) and ((steps > 0).all() or (steps < 0).all()))


def _table_start(rows: Sequence[Row], width: int) -> int:
    most = max(_filled(row) for row in rows if len(row) == width)
    full = [
        position
        for position, row in enumerate(rows)
        if 2 * _filled(row) > most and not (row[0].startswith("#") and len(row) != width)
    ]
    if not full:
        return next(position for position, row in enumerate(rows) if _filled(row))
    start = full[0]
    # Notes such as `Exported,2024-01-31` are as wide as a narrow table; an empty row ends them.
    for position in full[1:]:
        row = rows[position]
        set_apart = not _filled(rows[position - 1]) or len(rows[position - 1]) != width == len(row)
        if position <= _MOST_TITLE_ROWS and set_apart and row != rows[start]:
            body = _Body(rows[position + 1 :], width)
            above = [body.votes(row) for row in rows[start:position] if len(row) == width]
            # Under names and values, this is a row with a typing error.
            started = len(above) > 1 and not above[0][1] and any(v and not n for n, v in above)
            names, values = body.votes(row)
            if names and not (values or started or any(body.recurring(row))):
                return position
    # A row with many gaps, or a header with many blanks, still belongs to the table.
    while start and len(rows[start - 1]) == width and _filled(rows[start - 1]):
        if (
            _is_header(rows[start], _Body(rows[start + 1 :], width))
            and 2 * _filled(rows[start]) > most
        ):
            break
        start -= 1
    return start


def _refuse_second_header(rows: Sequence[Row], lines: Sequence[int], width: int) -> None:
    if len(rows) < 4 or rows[1] == rows[0]:
        return
    body = _Body(rows[2:], width)
    names, values = body.votes(rows[1])
    only_names = len(names) == sum(map(_present, rows[1])) and width > 2
    if names and (len(names) > 1 or only_names) and not values and not any(body.recurring(rows[1])):
        raise _two_headers(lines, names)


def _names_columns(above: Row, header: Row) -> bool:
    """Whether a sparse row right above a header holds names too. A title starts at the margin."""
    filled = [position for position, cell in enumerate(above) if cell]
    if len(above) != len(header) or len(filled) < 2 or above[0].startswith("#"):
        return False
    if any(is_value(above[position]) for position in filled):  # Sales report,,,2024-01-31
        return False
    return filled[-1] >= len(filled) or not all(header[position] for position in filled)


def _two_headers(lines: Sequence[int], names: Row) -> FitgateError:
    return FitgateError(
        f"Lines {lines[0]} and {lines[1]} ({listed(names, 3)}) both look like a header. "
        f"Make one row of them, or pass {option('skip_rows', lines[1] - 1)} if the second holds "
        f"the names, or {option('header', True)} if it is data."
    )


def _fitted_header(rows: Sequence[Row], line: int, width: int) -> Row:
    header, body = rows[0], [row for row in rows[1:] if len(row) == width]
    if len(header) >= width and not any(header[width:]):
        return header[:width]
    if len(header) < width and not any(any(row[len(header) :]) for row in body):
        return [*header, *[""] * (width - len(header))]
    if len(header) == width - 1 and _has_row_names(body):
        return ["", *header]
    raise FitgateError(
        f"The header on line {line} has {counted(len(header), 'cell')}, but the rows below have "
        f"{width}. Mend it, or pass {option('separator')} or {option('skip_rows')}."
    )


def _has_row_names(body: Sequence[Row]) -> bool:
    """Whether rows start as R's write.table starts them, under a header that is one short."""
    labels = [row[0] for row in body]
    numbered = labels == [str(number + 1) for number in range(len(body))]
    return numbered or (len(set(labels)) == len(labels) and not any(map(is_value, labels)))
