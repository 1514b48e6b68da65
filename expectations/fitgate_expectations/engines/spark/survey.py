"""Passes over whole columns: their gaps, and the few cells that a sample must not miss."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.engines.spark.jobs import as_pandas
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import DAY, ORDERED, Column

_TEXTS_FROM_EACH_END = 500
_MOST_EXAMPLES = 3


@dataclass(frozen=True)
class Tally:
    """How many cells of a column count as gaps, and how many are infinite or unreadable."""

    gaps: int = 0
    infinite: int = 0
    unreadable: int = 0
    examples: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: Column, series: pd.Series) -> "Tally":
        """The tally of some cells."""
        gaps = series[np.isnan(column.encode(series))]
        infinite = int(np.isinf(column.floats(gaps)).sum()) if column.kind in ORDERED else 0
        strays = series.take(column.unreadable(series))
        return cls(len(gaps), infinite, len(strays), _first_few(map(str, strays.unique())))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(
            self.gaps + other.gaps,
            self.infinite + other.infinite,
            self.unreadable + other.unreadable,
            _first_few(self.examples + other.examples),
        )


@dataclass(frozen=True)
class Survey:
    """Each column's tally and extreme cells. Surveys of blocks add up to that of their table.

    The extremes keep a rare value from being overlooked, which would make a column pass for
    constant, a flag or whole numbers: its ends and a fraction, or its first and last texts.
    """

    tallies: Sequence[Tally]
    extremes: Sequence[pa.Array] = ()

    @classmethod
    def of(cls, block: pa.Table) -> "Survey":
        """The survey of measured columns. Text cannot be tallied until its kind is known."""
        return cls([*map(_tally, block.columns)], [*map(_extremes, block.columns)])

    @classmethod
    def of_typed(cls, columns: Sequence[Column], block: pa.Table) -> "Survey":
        """The tallies of measured columns, each read as its `Column` says."""
        frame = as_pandas(block, [column.name for column in columns])
        return cls([Tally.of(column, frame[column.name]) for column in columns])

    def __add__(self, other: "Survey") -> "Survey":
        return Survey(
            [one + two for one, two in zip(self.tallies, other.tallies, strict=True)],
            [
                _extremes(pa.chunked_array(pair))
                for pair in zip(self.extremes, other.extremes, strict=True)
            ],
        )


def _first_few(cells: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(cells))[:_MOST_EXAMPLES])


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _numbers(column: pa.ChunkedArray) -> Floats:
    if not pa.types.is_temporal(column.type):
        return np.asarray(column.cast(pa.float64(), safe=False))
    return cells.seconds(as_pandas(pa.table([column], ["times"]), ["times"])["times"])


def _tally(column: pa.ChunkedArray) -> Tally:
    if _is_text(column):
        return Tally()
    values = _numbers(column)
    return Tally(int((~np.isfinite(values)).sum()), int(np.isinf(values).sum()))


def _extremes(column: pa.ChunkedArray) -> pa.Array:
    if _is_text(column):
        texts = pc.unique(column).sort()  # a null comes last
        first, rest = texts[:_TEXTS_FROM_EACH_END], texts[_TEXTS_FROM_EACH_END:]
        return pa.concat_arrays([first, rest[max(0, len(rest) - _TEXTS_FROM_EACH_END) :]])
    values = _numbers(column)
    rows = np.flatnonzero(np.isfinite(values))
    values = values[rows]
    steps = (1.0, DAY) if pa.types.is_temporal(column.type) else (1.0,)
    between_steps = (np.where(np.rint(values / s) * s == values, np.inf, values) for s in steps)
    lowest = (v.argmin() for v in (values, -values, *between_steps) if np.isfinite(v).any())
    return column.take(rows[sorted(set(lowest))]).combine_chunks()
