"""Parquet, whose columns already have types."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fitgate.files.arrays import among, from_series, to_series, without
from fitgate.files.layout import distinct_names
from fitgate.files.numerals import without_gaps
from fitgate.files.options import ReadOptions
from fitgate.files.source import Notes, Source
from fitgate.files.text_column import require_short_cells
from fitgate_expectations.limits import require_size
from fitgate_expectations.table.frames import column_names


def read(path: Path, options: ReadOptions) -> Source:
    """A Parquet file, or a folder of them. A named pandas index becomes a column."""
    if path.is_dir():
        table = pq.read_table(path.absolute())
    else:
        with pq.ParquetFile(path.absolute()) as file:
            require_size(file.metadata.num_rows, len(file.schema_arrow))
            table = file.read()
    require_size(*table.shape)
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    saved_as = {column["field_name"]: column["numpy_type"] for column in described}
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    notes = Notes()
    names = distinct_names(table.column_names, notes)
    dtypes = [saved_as.get(name, "") for name in table.column_names]
    schema = table.rename_columns(names).schema
    gaps = options.gaps_by_column(names)
    remaining = dict(zip(names, table.columns, strict=True))
    del table  # each column is freed once it is converted
    columns = {
        name: _series(name, remaining.pop(name), dtype, gaps[name])
        for name, dtype in zip(names, dtypes, strict=True)
    }
    frame = pd.DataFrame(columns, copy=False)
    return Source(frame, path, tuple(notes), ReadOptions(gaps=options.gaps), schema=schema)


def _series(name: str, values: pa.ChunkedArray, saved_as: str, gaps: tuple[str, ...]) -> pd.Series:
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        values = without_gaps(values, gaps)
    elif values.type in (pa.string(), pa.large_string()):
        require_short_cells(name, values)
        values = without(values, among(values, gaps)) if gaps else values
    series = to_series(values)
    if gaps and isinstance(series.dtype, pd.CategoricalDtype):
        levels = series.cat.categories
        return series.cat.remove_categories(levels[levels.astype(str).isin(gaps)])
    nullable = saved_as.startswith(("Int", "UInt", "Float", "boolean"))
    return series.astype(saved_as) if nullable else series


def write(frame: pd.DataFrame, path: Path, schema: pa.Schema | None) -> None:
    """Write a frame, with the source's types wherever they still hold its values."""
    names = column_names(frame)
    types = dict(zip(schema.names, schema.types, strict=True)) if schema else {}
    columns = [
        _as_type(from_series(series), types.get(name))
        for name, (_, series) in zip(names, frame.items(), strict=True)
    ]
    # pandas finds its nullable dtypes again by this description.
    described = pa.Schema.from_pandas(frame.iloc[:0].set_axis(names, axis=1), preserve_index=False)
    pq.write_table(pa.table(columns, names=names, metadata=described.metadata), path)


def _as_type(values: pa.Array, wanted: pa.DataType | None) -> pa.Array:
    if wanted is not None and wanted != values.type:
        with suppress(pa.ArrowException):  # such as a mean in a column of integers
            converted = values.cast(wanted)
            if converted.cast(values.type).equals(values):
                return converted
    return values
