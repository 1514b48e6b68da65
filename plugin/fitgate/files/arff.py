"""Weka's ARFF. SciPy's reader lacks strings and sparse rows, and liac-arff lacks dates."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate.files.layout import distinct_names
from fitgate.files.options import ReadOptions
from fitgate.files.rows import text_batches, within_limits
from fitgate.files.source import Grid, Notes
from fitgate.files.spelling import Cells, Speller, decoded, is_date, is_number, spell
from fitgate.files.streams import read_lines
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import MAX_COLUMNS, require_size
from fitgate_expectations.table.styles import Style
from fitgate_expectations.wording import counted

_MOST_NOMINAL_LEVELS = 100
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_CELL = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)\s*")
# An escaped quote is passed over, or each would start a search to the end of the line.
_COMMENT = re.compile(rf"({_QUOTED}|\\.)|\s%.*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE = {
    "y": "%Y", "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "MM": "%m",
    "d": "%d", "dd": "%d", "D": "%j", "DDD": "%j", "E": "%a", "EEE": "%a", "EEEE": "%A",
    "H": "%H", "HH": "%H", "h": "%I", "hh": "%I", "a": "%p", "m": "%M", "mm": "%M",
    "s": "%S", "ss": "%S", "S": "%f", "SSS": "%f", "X": "%z", "XXX": "%z", "Z": "%z", "z": "%Z",
}  # fmt: skip

Lines = Iterator[tuple[int, str]]


@dataclass
class _Attribute:
    name: str
    kind: str
    levels: list[str] = field(default_factory=list)
    date_format: str | None = None


def read(path: Path, options: ReadOptions, notes: Notes) -> Grid:
    """The cells of an ARFF file, and what its header declares."""
    lines = _content(read_lines(path, options.encoding))
    attributes = list(islice(_attributes(lines), MAX_COLUMNS + 1))
    require_size(0, len(attributes))
    names = distinct_names([attribute.name for attribute in attributes], notes)
    rows = (_row(number, line, attributes) for number, line in lines)
    batches = list(within_limits(text_batches(rows, names)))
    named = list(zip(names, attributes, strict=True))
    return Grid(
        names,
        lambda: batches,
        storage={name: a.kind for name, a in named if a.kind != "nominal"},
        levels={name: a.levels for name, a in named if a.kind == "nominal"},
        date_formats={name: a.date_format for name, a in named if a.date_format},
        text_columns=frozenset(name for name, a in named if a.kind == "text"),
    )


def _content(text: Iterable[str]) -> Lines:
    for number, line in enumerate(text, 1):
        line = (_COMMENT.sub(r"\1", " " + line) if "%" in line else line).strip()
        if line:
            yield number, line


def _attributes(lines: Lines) -> Iterator[_Attribute]:
    declared = False
    for number, line in lines:
        if line.lower().startswith("@relation"):
            continue
        if line.lower() == "@data" and declared:
            return
        found = _ATTRIBUTE.fullmatch(line)
        attribute = found and _attribute(_unquoted(found[1]), found[2])
        if not attribute:
            raise FitgateError(
                f"Line {number:,} ({line[:40]!r}) is not a numeric, nominal, string or date "
                "@attribute. Mend or delete it."
            )
        declared = True
        yield attribute
    raise FitgateError("The file has no @data line. Check that it is a whole ARFF file.")


def _attribute(name: str, declared: str) -> _Attribute | None:
    if declared.startswith("{") and declared.endswith("}"):
        levels = [_unquoted(cell).strip() for cell in _CELL.findall(declared[1:-1])]
        return _Attribute(name, "nominal", [level for level in levels if level])
    word, *rest = declared.split(maxsplit=1)
    if word.lower() == "date":
        date_format = re.sub(
            r"'([^']*)'|([a-zA-Z])\2*",
            lambda part: _JAVA_DATE.get(part[0], part[0]) if part[2] else part[1] or "'",
            _unquoted(rest[0]) if rest else "",
        )
        return _Attribute(name, "date", date_format=date_format)
    kinds = {"numeric": "number", "real": "number", "integer": "number", "string": "text"}
    return _Attribute(name, kinds[word.lower()]) if word.lower() in kinds else None


def _unquoted(cell: str) -> str:
    cell = cell.strip()
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])


def _row(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    if line.startswith("{") and line.endswith(("}", "},")):
        return _sparse_row(number, line.rstrip(","), attributes)
    quoted = "'" in line or '"' in line
    cells = _CELL.findall(line) if quoted else line.split("," if "," in line else None)
    while len(cells) > len(attributes) and not cells[-1].strip():  # Weka allows a last comma
        cells.pop()
    if len(cells) != len(attributes):
        raise FitgateError(
            f"Line {number:,} has {counted(len(cells), 'cell')}, but the header declares "
            f"{len(attributes)}. Mend or delete it."
        )
    return ["" if cell == "?" else cell for cell in map(_unquoted if quoted else str.strip, cells)]


def _sparse_row(number: int, line: str, attributes: list[_Attribute]) -> list[str]:
    row = [attribute.levels[0] if attribute.levels else "0" for attribute in attributes]
    for entry in filter(None, _CELL.findall(line[1:-1])):
        found = re.fullmatch(r"(\d+)\s+(.+)", entry.strip())
        if not found or int(found[1]) >= len(row):
            raise FitgateError(
                f"On line {number:,}, {entry!r} is not a position and a value. Mend or delete it."
            )
        row[int(found[1])] = "" if found[2] == "?" else _unquoted(found[2])
    return row


def write(speller: Speller, stream: Any, levels: dict[str, list[Any]]) -> None:
    """Write a dense ARFF file. Categories, flags and text of a few levels are nominal."""
    lines = ["@relation table", ""]
    for position, name in enumerate(speller.names):
        lines.append(
            f"@attribute {_quoted(name)} {_declaration(speller, position, levels.get(name))}"
        )
    stream.write("\n".join([*lines, "", "@data", ""]).encode())
    for block in speller.blocks():
        columns = [
            map(_quoted, _cells(speller, *column).to_pylist()) for column in enumerate(block)
        ]
        stream.write("".join(",".join(row) + "\n" for row in zip(*columns, strict=True)).encode())


def _declaration(speller: Speller, position: int, levels: list[Any] | None) -> str:
    values, style = speller.values[position], speller.styles[position]
    if levels is None and is_number(values):
        return "numeric"
    if levels is None and is_date(values):
        java = {directive: letters for letters, directive in _JAVA_DATE.items()}
        pattern = re.sub(
            "%.|[a-zA-Z]+",
            lambda part: java.get(part[0], f"'{part[0]}'"),
            _date_format(speller, position),
        )
        return f'date "{pattern}"'
    distinct = pc.unique(values).drop_null() if not pa.types.is_nested(values.type) else values
    if levels is None and (
        speller.storage.get(speller.names[position]) == "text"
        or not 0 < len(distinct) <= _MOST_NOMINAL_LEVELS
    ):
        return "string"
    spelled = spell(distinct if levels is None else decoded(pd.Series(levels)), style).to_pylist()
    return "{" + ",".join(map(_quoted, sorted(spelled) if levels is None else spelled)) + "}"


def _date_format(speller: Speller, position: int) -> str:
    declared = speller.storage.get(speller.names[position]) == "date"
    if declared and (own := speller.styles[position].date_format):
        return own
    values = speller.values[position]
    fractions = pa.types.is_timestamp(values.type) and pc.max(pc.subsecond(values)).as_py()
    return "%Y-%m-%dT%H:%M:%S" + ".%f" * bool(fractions)


def _cells(speller: Speller, position: int, cells: Cells) -> pa.Array:
    """Another format's gaps, dates and decimal commas are not valid here."""
    values, style = cells.values, speller.styles[position]
    if speller.storage.get(speller.names[position]) in ("number", "date"):
        return cells.text
    if is_date(values):
        return spell(values, Style(date_format=_date_format(speller, position)))
    return spell(values, Style(places=style.places, flags=style.flags))


def _quoted(cell: str | None) -> str:
    if not cell:
        return "?"
    if re.fullmatch(r"[^\s,'\"%{}?\\]+", cell):
        return cell
    letters = {character: letter for letter, character in _ESCAPES.items()}
    escaped = re.sub(r"[\\'\n\r\t]", lambda found: "\\" + letters.get(found[0], found[0]), cell)
    return f"'{escaped}'"
