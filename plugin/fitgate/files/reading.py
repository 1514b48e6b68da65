"""Reads a file of any known format as a typed table."""

import lzma
import weakref
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from fitgate.core.keywords import Names, takes_options
from fitgate.files import arff, delimited, json_lines, parquet, workbook
from fitgate.files.inference import Inference
from fitgate.files.locations import Location, PathLike, Url, locate
from fitgate.files.options import ReadOptions
from fitgate.files.paths import format_of
from fitgate.files.rows import ends_in_total
from fitgate.files.source import Grid, Notes, Source
from fitgate_expectations.errors import FitgateError, suggestion
from fitgate_expectations.wording import option

_READERS = {
    "csv": delimited.read,
    "tsv": delimited.read,
    "arff": arff.read,
    "jsonl": json_lines.read,
    "excel": workbook.read,
}
_DAMAGE = (
    OSError,
    EOFError,
    CalamineError,
    lzma.LZMAError,
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
)


@takes_options
def read_table(
    path: PathLike,
    *,
    gaps: Names = (),
    decimal: str | None = None,
    date_format: str | None = None,
    kinds: Mapping[str, str] | None = None,
    text_columns: Names = (),
    sheet: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    skip_rows: int | None = None,
    keep_empty_rows: bool = False,
) -> pd.DataFrame:
    """Read a CSV, TSV, Parquet, Excel, ARFF or JSON Lines file, as the command line does.

    Parameters
    ----------
    path : str, Path or Url
        A file, a Parquet folder, or a URL such as `s3://bucket/churn.csv`. Its suffix tells its
        format.
    gaps, decimal, date_format, kinds
        How text is read, as in `fitgate.check`.
    text_columns : list of str
        Columns that stay text, whatever they look like.
    sheet : str or int, optional
        The name of a workbook's sheet, or its position counted from 1.
    header : bool, optional
        Whether the first row of the table names the columns.
    separator, encoding : str, optional
        The character between cells, or "tab"; and the text encoding, if it is not UTF-8.
    skip_rows : int, optional
        The number of lines above the table.
    keep_empty_rows : bool, default=False
        Whether a row of nothing but gaps is a row, as it is in new data.

    Returns
    -------
    DataFrame
        `fitgate.files.read_source` also gives notes on what the reader decided.

    Examples
    --------
    >>> import fitgate, pathlib
    >>> _ = pathlib.Path("shop.csv").write_text("zip;price\\n007;1,5\\n012;unknown\\n")
    >>> fitgate.read_table("shop.csv", gaps=["unknown"])
       zip  price
    0  007    1.5
    1  012    NaN
    """
    options: dict[str, Any] = {**locals(), "kinds": kinds or {}}
    del options["path"]
    return read_source(path, ReadOptions(**options)).frame


def read_source(path: PathLike, options: ReadOptions = ReadOptions()) -> Source:  # noqa: B008
    """Read a file, and keep what `write_table` needs to spell its cells as they came.

    Parameters
    ----------
    path : str, Path or Url
    options : ReadOptions, optional

    Examples
    --------
    >>> from pathlib import Path
    >>> from fitgate.files import read_source
    >>> _ = Path("ages.csv").write_text("Our customers\\n\\nid,age\\n1,31\\n2,45\\n")
    >>> read_source("ages.csv").notes
    ('Skipped 2 lines above the table.',)
    """
    place = locate(path)
    with ExitStack() as stack:
        if isinstance(place, Url):
            local = place.download(Path(stack.enter_context(TemporaryDirectory())))
        else:
            local = place
        source = _explained(local, place, options)
        if source.grid:  # which may read the copy again
            weakref.finalize(source.grid, stack.pop_all().close)
    pa.default_memory_pool().release_unused()
    notes = (*source.notes, *_unmatched_gaps(options, source.frame))
    return replace(source, path=place, notes=notes)


def _explained(path: Path, shown: Location, options: ReadOptions) -> Source:
    """The table in a local file, or the reason why there is none."""
    try:
        if not (path.is_file() or path.is_dir()):
            raise FitgateError(f"There is no file {str(shown)!r}. Check the path.")
        unnamed_parquet = path.is_dir() or (not path.suffix and parquet.is_parquet(path))
        if unnamed_parquet or format_of(path) == "parquet":
            return parquet.read(path, options)
        notes = Notes()
        return _typed(path, _READERS[format_of(path)](path, options, notes), options, notes)
    except UnicodeError:
        raise FitgateError(
            f"{path.name!r} is not {options.encoding or 'UTF-8'} text. "
            f"Name its encoding with {option('encoding')}, such as cp1252 or utf-16."
        ) from None
    except MemoryError:
        raise FitgateError(
            f"{path.name!r} does not fit in memory. Pass it as a Spark DataFrame, or a part of it."
        ) from None
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise FitgateError(
            f"Could not read {str(shown)!r}: {cause}. "
            "Check that the file is whole, and in the format that its name says."
        ) from error


def _typed(path: Path, grid: Grid, options: ReadOptions, notes: Notes) -> Source:
    about_columns = Notes()
    inference = Inference(grid, options, about_columns)
    frame = inference.frame()
    if format_of(path) not in ("arff", "jsonl") and ends_in_total(frame, about_columns):
        # Its label may have turned a column into text, so the others are typed again.
        grid = _first_rows(grid, len(frame) - 1)
        about_columns = Notes({"The last row is a total, and was left out.": None})
        inference = Inference(grid, options, about_columns)
        frame = inference.frame()
    told = (*notes, *about_columns)
    return Source(frame, path, told, inference.settled(), grid)


def _first_rows(grid: Grid, rows: int) -> Grid:
    def batches() -> Iterator[pa.RecordBatch]:
        left = rows
        for batch in grid.batches():
            if left > 0:
                yield batch[:left]
            left -= batch.num_rows

    return replace(grid, batches=batches, later_batches=None)


def _unmatched_gaps(options: ReadOptions, frame: pd.DataFrame) -> Iterator[str]:
    """New data may lack a column that a gap names, so a wrong name is no error."""
    names = list(frame.columns)
    for gap in options.gaps:
        if "=" in gap and not any(gap.startswith(f"{name}=") for name in names):
            hint = suggestion(gap.rpartition("=")[0], names)
            yield f"The gap {gap!r} names no column of this file. {hint}"
