"""Parquet, whose columns already have types: a file, or a folder of them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fitgate.files.arrays import from_series
from fitgate.files.layout import distinct_names
from fitgate.files.options import ReadOptions
from fitgate.files.rows import require_short_cells
from fitgate.files.source import Notes, Source
from fitgate.files.spelling import decoded
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import require_size
from fitgate_expectations.table.frames import column_names
from fitgate_expectations.table.gaps import declared_for, without_numbers
from fitgate_expectations.table.numerals import EXACT_INTEGER
from fitgate_expectations.table.text import among, to_series, without
from fitgate_expectations.threads import in_threads

# Only their logs know which of the files in such a table still count.
_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_PARTITION_TYPES = {
    EXACT_INTEGER: pa.int64(),
    r"-?(0|[1-9]\d{0,14})(\.\d+([eE][+-]?\d+)?)?": pa.float64(),
    r"(?i)true|false": pa.bool_(),
    r"\d{4}-\d\d-\d\d": pa.date32(),
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?": pa.timestamp("us"),
}


def is_parquet(file: Path) -> bool:
    """Whether a file starts as Parquet does, whatever its name."""
    with file.open("rb") as opened:
        return opened.read(4) == b"PAR1"


def read(path: Path, options: ReadOptions) -> Source:
    """A Parquet file, or a folder of them. A named pandas index becomes a column."""
    files = _files_in(path) if path.is_dir() else [path]
    rows, fields = 0, set[str]()
    for file in files:
        with pq.ParquetFile(file.absolute()) as opened:
            rows += opened.metadata.num_rows
            fields.update(opened.schema_arrow.names)
            described = (opened.schema_arrow.pandas_metadata or {}).get("columns", [])
    require_size(rows, len(fields))
    saved_as = {column["field_name"]: column for column in described}
    notes = Notes()
    tables = in_threads(_table, files, [notes] * len(files))
    keys = _partition_columns([file.relative_to(path) for file in files], tables, saved_as)
    table = pa.concat_tables(tables, promote_options="permissive")
    remaining = keys | dict(zip(table.column_names, table.columns, strict=True))
    names = list(dict.fromkeys([*table.column_names, *keys]))
    if keys and set(names) <= saved_as.keys():  # pandas remembers where the keys stood
        names = [name for name in saved_as if name in remaining]
    schema = pa.schema([(name, remaining[name].type) for name in names])
    gaps = {name: declared_for(name, options.gaps) for name in names}
    del table, tables, keys  # each column is freed once it is converted
    columns = {
        name: _series(name, remaining.pop(name), saved_as.get(name, {}), gaps[name])
        for name in names
    }
    if len(files) > 1 and path.suffix.lower() not in (".parquet", ".pq"):
        notes.add(f"The folder's {len(files):,} Parquet files were read as one table.")
    frame = pd.DataFrame(columns, copy=False)
    return Source(frame, path, tuple(notes), ReadOptions(gaps=options.gaps), schema=schema)


def _files_in(folder: Path) -> list[Path]:
    """The files of data, with part-2 before part-10."""
    top = folder.resolve()
    while "=" in top.name:
        top = top.parent
    for log, product in _LOGS.items():
        if (top / log).exists():
            raise FitgateError(
                f"{folder.name!r} is a {product} table, whose files still hold removed rows. "
                "Pass it as a Spark or pandas DataFrame, or export it to Parquet."
            )
    files = []
    for file in folder.rglob("*"):
        parts = file.relative_to(folder).parts
        if file.is_file() and not any(part[0] in "._" and "=" not in part for part in parts):
            if not is_parquet(file):
                raise FitgateError(
                    f"{folder.name!r} is a folder, and {'/'.join(parts)!r} in it is not Parquet. "
                    "Name one file, or a folder that holds only Parquet files."
                )
            files.append(file)
    if not files:
        raise FitgateError(f"{folder.name!r} is a folder without files of data. Check the path.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.as_posix()))


def _table(file: Path, notes: Notes) -> pa.Table:
    # In nanoseconds, Spark's and Hive's dates past 2262 would wrap around.
    with pq.ParquetFile(file.absolute(), coerce_int96_timestamp_unit="us") as opened:
        table = opened.read()
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, dict) and index.get("name") is not None:  # a range is not stored
            labels = range(index["start"], index["stop"], index["step"])
            if len(labels) == len(table):
                values = np.arange(labels.start, labels.stop, labels.step)
                table = table.append_column(str(index["name"]), [values])
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    return table.rename_columns(distinct_names(table.column_names, notes))


def _partition_columns(
    files: list[Path], tables: list[pa.Table], saved_as: dict[str, Any]
) -> dict[str, pa.Array]:
    """The columns that folders such as `year=2024` stand for. Arrow would read 007 as 7."""
    keys = [
        {unquote(k): unquote(v) for k, v in re.findall("([^/=]+)=([^/]*)/", file.as_posix())}
        for file in files
    ]
    file_of_row = np.repeat(np.arange(len(files)), list(map(len, tables))) if any(keys) else None
    columns = {}
    for name in dict.fromkeys(name for found in keys for name in found):
        cells = [found.get(name, _NULL_PARTITION) for found in keys]
        values = pa.array([None if c == _NULL_PARTITION else c for c in cells], pa.string())
        is_text = saved_as.get(name, {}).get("pandas_type") in ("unicode", "object")
        for pattern, kind in () if is_text else _PARTITION_TYPES.items():
            if all(re.fullmatch(pattern, cell) for cell in set(cells) - {_NULL_PARTITION}):
                with suppress(pa.ArrowInvalid):
                    values = values.cast(kind)
                break
        columns[name] = values.take(file_of_row)
    return columns


def _series(
    name: str, values: pa.ChunkedArray, saved_as: dict[str, Any], gaps: tuple[str, ...]
) -> pd.Series:
    if pa.types.is_nested(values.type):  # as objects, integers beside a gap would become floats
        return pd.Series(pd.arrays.ArrowExtensionArray(values))
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        values = without_numbers(values, gaps)
    elif values.type in (pa.string(), pa.large_string()):
        require_short_cells(name, values)
        values = without(values, among(values, gaps)) if gaps else values
    series = to_series(values)
    if gaps and isinstance(series.dtype, pd.CategoricalDtype):
        levels = series.cat.categories
        return series.cat.remove_categories(levels[levels.astype(str).isin(gaps)])
    dtype = saved_as.get("numpy_type", "")
    if dtype.startswith(("Int", "UInt", "Float", "boolean")):
        with suppress(TypeError, ValueError):  # another file of the folder has a wider type
            nullable = series.astype(dtype)
            series = nullable if pa.array(nullable[:0]).type == values.type else series
    return series


def write(frame: pd.DataFrame, file: IO[bytes], schema: pa.Schema | None) -> None:
    """Write a frame, with the source's types wherever they still hold its values."""
    names = column_names(frame)
    types = dict(zip(schema.names, schema.types, strict=True)) if schema else {}
    table = pa.table(
        [
            _as_type(_storable(series), types.get(name))
            for name, (_, series) in zip(names, frame.items(), strict=True)
        ],
        names=names,
    )
    # pandas finds its nullable dtypes again by this description, and fails on some other dtypes.
    empty = frame.iloc[:0].set_axis(names, axis=1)
    for field, dtype in zip(table.schema, frame.dtypes, strict=True):
        became_text = dtype.name == "category" and not pa.types.is_dictionary(field.type)
        if pa.types.is_nested(field.type) or isinstance(dtype, pd.SparseDtype) or became_text:
            empty[field.name] = np.empty(0, object)
    described = pa.Schema.from_pandas(empty, preserve_index=False)
    pq.write_table(table.replace_schema_metadata(described.metadata), file)


def _storable(series: pd.Series) -> pa.Array:
    """Parquet has no categories of intervals, so those are written as text."""
    values = from_series(series)
    levels = getattr(values.type, "value_type", None)
    is_binned = pa.types.is_dictionary(values.type) and isinstance(levels, pa.BaseExtensionType)
    return decoded(series) if is_binned else values


def _as_type(values: pa.Array, wanted: pa.DataType | None) -> pa.Array:
    if wanted is not None and wanted != values.type:
        with suppress(pa.ArrowException):  # such as a mean in a column of integers
            converted = values.cast(wanted)
            if converted.cast(values.type).equals(values):
                return converted
    return values
