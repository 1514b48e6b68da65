"""JSON Lines. Arrow and pandas would respell 1.50, round 20 digits, or refuse mixed types."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from fitgate.files.layout import distinct_names
from fitgate.files.options import ReadOptions
from fitgate.files.source import Grid, Notes, with_points
from fitgate.files.spelling import Cells, Speller, is_number, spell
from fitgate.files.streams import read_lines
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import (
    MAX_CELL_CHARACTERS,
    MAX_JSON_DEPTH,
    require_cell_size,
    require_size,
)
from fitgate_expectations.table.styles import Style

_BATCH_ROWS = 20_000
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")


class _Numeral(str):
    """A JSON number as it was written, so that 1.50 and 20 digits survive."""


_STORAGE = {str: "text", _Numeral: "number", dict: "json", list: "json", bool: "flag"}


def read(path: Path, options: ReadOptions, notes: Notes) -> Grid:
    """The values of every key as text. Lists and objects stay JSON."""
    held: defaultdict[str, set[type]] = defaultdict(set)
    pointed: defaultdict[str, set[str]] = defaultdict(set)
    parts: list[tuple[int, dict[str, pa.Array]]] = []
    records = _records(read_lines(path, options.encoding), options.skip_rows or 0)
    while batch := list(islice(records, _BATCH_ROWS)):
        keys = dict.fromkeys(key for record in batch for key in record)
        require_size(len(parts) * _BATCH_ROWS + len(batch), len(held.keys() | keys.keys()))
        columns = {}
        for key in keys:
            cells = [record.get(key) for record in batch]
            held[key].update(map(type, cells))
            pointed[key].update(with_points(cells) if str in held[key] else ())
            columns[key] = pa.array(map(_as_text, cells), pa.string())
        parts.append((len(batch), columns))
    names = distinct_names([key.strip() for key in held], notes)
    batches = [
        pa.record_batch([columns.get(key, pa.repeat("", rows)) for key in held], names=names)
        for rows, columns in parts
    ]
    storage, points = {}, {}
    for name, (key, types) in zip(names, held.items(), strict=True):
        kinds = {_STORAGE[kind] for kind in types if kind in _STORAGE}
        if len(kinds) == 1:
            storage[name] = kinds.pop()
        elif "number" in kinds:
            points[name] = pointed[key]
    return Grid(names, lambda: batches, storage=storage, text_with_points=points)


def _records(lines: Iterable[str], skipped: int) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(
        parse_float=_Numeral, parse_int=_Numeral, parse_constant=_Numeral, object_pairs_hook=_object
    )
    for number, line in islice(enumerate(lines, 1), skipped, None):
        if not (line := line.strip().removeprefix("\ufeff")):
            continue
        try:
            record = decoder.decode(line)
            if not isinstance(record, dict):
                raise ValueError("it has no keys")
            # Half of a surrogate pair is no text, and only many brackets can be nested deep.
            if "\\ud" in line.lower() or line.count("[") + line.count("{") > MAX_JSON_DEPTH:
                _as_json(record).encode()
        except RecursionError:
            raise FitgateError(
                f"Line {number:,} is nested more than {MAX_JSON_DEPTH} deep. Flatten or delete it."
            ) from None
        except ValueError as error:
            raise FitgateError(
                f"Line {number:,} ({line[:40]!r}) is not one JSON object: "
                f"{getattr(error, 'msg', error)}. Mend or delete it."
            ) from None
        for key in record if len(line) > MAX_CELL_CHARACTERS else ():
            require_cell_size(key, len(_as_text(record[key])))
        yield record


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("a key appears twice")
    return record


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else _as_json(value)


def _as_json(value: Any, depth: int = 0) -> str:
    if depth > MAX_JSON_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        pairs = (f"{_as_json(key)}: {_as_json(item, depth + 1)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(_as_json(item, depth + 1) for item in value) + "]"
    return value if isinstance(value, _Numeral) else json.dumps(value, ensure_ascii=False)


def write(speller: Speller, stream: Any) -> None:
    """Write one object a row. JSON has no infinity, so that is written as text."""
    keys = [_as_json(name) + ": " for name in speller.names]
    for block in speller.blocks():
        columns = map(_tokens, block, map(speller.storage.get, speller.names))
        rows = (", ".join(map(str.__add__, keys, row)) for row in zip(*columns, strict=True))
        stream.write("".join(f"{{{row}}}\n" for row in rows).encode())


def _tokens(column: Cells, storage: str | None) -> list[str]:
    values, cells = column.values, column.spellings()
    if storage != "text" and (is_number(values) or pa.types.is_boolean(values.type)):
        plain = spell(values, Style(places=0, flags=("false", "true"))).to_pylist()
        return [_value_token(cell, value) for cell, value in zip(cells, plain, strict=True)]
    if storage != "text":
        cells = [
            cell if ok else None
            for cell, ok in zip(cells, values.is_valid().to_pylist(), strict=True)
        ]
    if storage in ("json", "number") or pa.types.is_nested(values.type):
        return [cell if cell and _is_json(cell) else _as_json(cell) for cell in cells]
    return list(map(_as_json, cells))


def _value_token(cell: str | None, plain: str | None) -> str:
    if cell and _NUMBER.fullmatch(cell) and (plain is None or float(cell) == float(plain)):
        return cell
    return "null" if plain is None else _as_json(plain) if "inf" in plain else plain


def _is_json(cell: str) -> bool:
    return cell[0] in "[{" or _NUMBER.fullmatch(cell) is not None
