"""Writes a table in the format that its name implies."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fitgate.files import arff, delimited, json_lines, parquet, workbook
from fitgate.files.atomic import atomic_file
from fitgate.files.locations import PathLike, locate
from fitgate.files.paths import format_of, require_writable
from fitgate.files.source import Source
from fitgate.files.spelling import Rows, Speller
from fitgate.files.streams import compressing
from fitgate_expectations.errors import FitgateError


def write_table(
    frame: pd.DataFrame,
    path: PathLike,
    *,
    source: Source | None = None,
    source_rows: ArrayLike | None = None,
) -> None:
    """Write a frame without its index. The file appears whole or not at all.

    Parameters
    ----------
    frame : DataFrame
    path : str, Path or Url
        A file, or a URL such as `s3://bucket/out.csv`. Its suffix chooses the format.
    source : Source, optional
        Where the frame came from. Cells that still equal the source's are spelled as they were
        there, and new ones in their column's style.
    source_rows : array of int, optional
        For each row, its position in `source.frame`, or -1 if it is invented. By default the
        rows are the source's, in order.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"zip": ["007"], "price": [1.5]}), f"{folder}/out.csv")
    ...     Path(folder, "out.csv").read_text()
    'zip,price\\n007,1.5\\n'
    """
    path = locate(path)
    require_writable(path, input_path=source.path if source else None)
    if not frame.shape[1]:
        raise FitgateError("The table has no columns left to write. Keep at least one.")
    rows = _positions(len(frame), source, source_rows)
    file_format = format_of(path)
    with atomic_file(path) as file, compressing(file, path.name) as stream:
        if file_format == "parquet":
            parquet.write(frame, stream, source.schema if source else None)
            return
        speller = Speller(frame, source, rows)
        if file_format == "excel":
            workbook.write(speller, stream)
        elif file_format == "jsonl":
            json_lines.write(speller, stream)
        elif file_format == "arff":
            categories = frame.select_dtypes("category").items()
            levels = {str(name): list(series.cat.categories) for name, series in categories}
            arff.write(speller, stream, levels)
        else:
            delimited.write(speller, stream, _separator(file_format, source))


def _positions(length: int, source: Source | None, given: ArrayLike | None) -> Rows:
    rows = np.arange(length) if given is None else np.asarray(given, np.int64)
    if source is not None:
        known = len(source.as_read)
        fits = rows.shape == (length,) and ((rows >= -1) & (rows < known)).all()
        if not fits or (given is None and length != known):
            raise FitgateError(
                f"The table's {length:,} rows do not match the source's {known:,}. "
                "Pass source_rows, with each row's position in the source or -1."
            )
    return rows


def _separator(file_format: str, source: Source | None) -> str:
    if file_format == "tsv":
        return "\t"
    if source and source.grid and source.grid.separator and format_of(source.path) == "csv":
        return source.grid.separator
    return ","
