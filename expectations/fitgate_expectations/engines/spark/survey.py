"""One pass over every column: its gaps, and the few cells that a sample must not miss."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.engines.spark.jobs import as_pandas
from fitgate_expectations.engines.tallies import DOUBTFUL_WORDS, INFINITE_WORDS, GapTally
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import DAY

_TEXTS_FROM_EACH_END = 500


@dataclass(frozen=True)
class Survey:
    """Each column's gaps and witnesses. Surveys of blocks add up to that of their table.

    Witnesses keep a rare value from being overlooked, which would make a column pass for constant,
    a flag or whole numbers. They are its extremes and a fraction, or its first and last texts.
    """

    tallies: Sequence[GapTally]
    witnesses: Sequence[pa.Array]

    @classmethod
    def of(cls, block: pa.Table) -> "Survey":
        """The survey of measured columns."""
        return cls([*map(_tally, block.columns)], [*map(_witnesses, block.columns)])

    def __add__(self, other: "Survey") -> "Survey":
        tallies = zip(self.tallies, other.tallies, strict=True)
        witnesses = zip(self.witnesses, other.witnesses, strict=True)
        return Survey(
            [GapTally(*map(add, *pair)) for pair in tallies],
            [_witnesses(pa.chunked_array(pair)) for pair in witnesses],
        )


def _is_text(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def _numbers(column: pa.ChunkedArray) -> Floats:
    if not pa.types.is_temporal(column.type):
        return np.asarray(column.cast(pa.float64(), safe=False))
    return cells.seconds(as_pandas(pa.table([column], ["times"]), ["times"])["times"])


def _tally(column: pa.ChunkedArray) -> GapTally:
    if not _is_text(column):
        values = _numbers(column)
        return GapTally(int((~np.isfinite(values)).sum()), 0, int(np.isinf(values).sum()))
    words = cells.folded(pd.Series(column.drop_null(), dtype="str"))
    blank, doubtful, infinite = (
        int(words.isin(among).sum()) for among in (cells.BLANKS, DOUBTFUL_WORDS, INFINITE_WORDS)
    )
    return GapTally(column.null_count + blank, doubtful, infinite)


def _witnesses(column: pa.ChunkedArray) -> pa.Array:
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
