"""A file's cells as text, and the typed table that was made from them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from fitgate.files.locations import Location
from fitgate.files.options import ReadOptions
from fitgate_expectations.table.conforming import conformed


@dataclass(frozen=True)
class Grid:
    """The cells of a file as text, with an empty string for an empty cell.

    `batches` can be called again, so that a large file's text need not stay in memory.
    """

    names: Sequence[str]
    batches: Callable[[], Iterable[pa.RecordBatch]]
    separator: str | None = None
    #: Columns without a name in the file, which are left out if they have no cells either.
    unnamed: frozenset[str] = frozenset()
    #: Columns that the format itself stores as "text", "json", "number" or "date".
    storage: Mapping[str, str] = field(default_factory=dict)
    #: For a column that is stored partly as text and partly as numbers, its text that has a point.
    text_with_points: Mapping[str, Collection[str]] = field(default_factory=dict)
    #: The levels and the date formats that the file declares.
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    date_formats: Mapping[str, str] = field(default_factory=dict)
    #: Columns that the file declares to be text, whatever their cells look like.
    text_columns: frozenset[str] = frozenset()
    #: The batches after the first, given the types of its columns of plain numbers and the words
    #: for their gaps. Such a column comes as numbers wherever all its cells are plain.
    later_batches: (
        Callable[[Mapping[str, pa.DataType], set[str]], Iterable[pa.RecordBatch]] | None
    ) = None


@dataclass(frozen=True, eq=False)
class Source:
    """A table that was read from a file.

    Attributes
    ----------
    frame : DataFrame
        The typed table, with a RangeIndex and text for column names.
    path : Path or Url
    notes : tuple of str
        What the reader decided that its user should know.
    settled : ReadOptions
        How each column was read: the options that type another file like this one.

    Examples
    --------
    >>> from pathlib import Path
    >>> from fitgate.files import read_source
    >>> _ = Path("prices.csv").write_text("price,n\\n$1.50,1\\n$2.25,2\\n")
    >>> read_source("prices.csv").notes
    ("Column 'price' was read as numbers, without its '$'.",)
    """

    frame: pd.DataFrame = field(repr=False)
    path: Location
    notes: tuple[str, ...]
    settled: ReadOptions = field(repr=False)
    grid: Grid | None = field(default=None, repr=False)
    schema: pa.Schema | None = field(default=None, repr=False)
    #: The values that the file's text stands for, whatever is later done to `frame` in place.
    as_read: pd.DataFrame = field(init=False, repr=False)

    def __post_init__(self) -> None:
        values = self.frame.copy(deep=False)
        for name, column in self.settled.columns.items():
            # An unreadable cell keeps its whole column text.
            if column.dtype and name in values and isinstance(values[name].dtype, pd.StringDtype):
                values[name] = conformed(column, values[name])
        object.__setattr__(self, "as_read", values)


class Notes(dict[str, None]):
    """Sentences for the user, each kept once however often the file is read."""

    def add(self, sentence: str) -> None:
        self[sentence] = None


def with_points(cells: Iterable[object]) -> Iterator[str]:
    """The cells that a format stores as text, and that have a point in them."""
    return (cell.strip() for cell in cells if type(cell) is str and "." in cell)


def text_batch(rows: Sequence[Sequence[str]], names: Sequence[str]) -> pa.RecordBatch:
    """Rows of equal length as a batch of text columns."""
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    return pa.record_batch([pa.array(cells, pa.string()) for cells in columns], names=list(names))
