"""What is kept of a table so that later ones can be compared with it: counts, and no rows."""

from __future__ import annotations

from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.drift.histogram import Histogram
from fitgate_expectations.table.columns import Column, Kind

_FORMAT = 1
_STEPS = 127  # a correlation is stored in one byte


class ColumnSummary(NamedTuple):
    """How a column is read, and its counts. A category's cuts are the codes of its levels.

    `repeats` is the largest share of one value that is no cut. A change in a column that no model
    needs is never a break. With `short_tails`, no value lay far outside the cuts.
    """

    column: Column
    histogram: Histogram
    repeats: float
    needed: bool = True
    short_tails: bool = False

    def scores(self, values: Floats) -> Floats:
        """Encoded cells as normal scores, 0 for a gap. A category is its commonest level or not."""
        histogram = self.histogram
        if self.column.kind is Kind.CATEGORY:
            share, at = histogram.shares.max(), histogram.counts.argmax()
            scores = (np.arange(len(histogram.counts)) == at) - share
            scores /= np.sqrt(share * (1 - share)) or 1.0
        else:
            scores = histogram.scores()
        return np.append(scores, 0.0)[histogram.bins(values)]


class Relations(NamedTuple):
    """The correlations of some columns' scores, as the bytes of their upper triangle."""

    names: tuple[str, ...]
    packed: bytes

    @classmethod
    def of(cls, names: Sequence[str], matrix: Floats) -> Relations:
        """The relations that a correlation matrix holds."""
        upper = np.rint(matrix[np.triu_indices(len(names), 1)] * _STEPS)
        return cls(tuple(names), upper.astype(np.int8).tobytes())

    def matrix(self, names: Sequence[str]) -> Floats:
        """The correlation matrix of some of the columns."""
        upper = np.zeros((len(self.names), len(self.names)))
        upper[np.triu_indices(len(upper), 1)] = np.frombuffer(self.packed, np.int8) / _STEPS
        at = [self.names.index(name) for name in names]
        return np.asarray((upper + upper.T + np.eye(len(upper)))[np.ix_(at, at)])


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Counts of a table's columns, which hold no value or level that fewer than 5 rows share.

    Every `check` and `fix` makes one. Pass it as `against`, or as an Expectation's `reference`.

    Parameters
    ----------
    rows : int
        The table's number of rows.
    columns : mapping
        The counts of each feature, and of the target.
    others : mapping
        The role or kind of each other column: all that is kept of it.
    relations : tuple
        Rank correlations within groups of columns, from a sample of `sampled_rows` rows.
    sampled_rows : int
        That sample's size.
    target : str or None
        The target's name.
    options : mapping
        The options that a later table's target is read with too, such as `positive_above`.

    Examples
    --------
    >>> import fitgate, json, pandas as pd
    >>> summary = fitgate.check(pd.DataFrame({"age": [30, 40, 50] * 9}), track=False).summary
    >>> fitgate.Summary.from_dict(json.loads(json.dumps(summary.to_dict())))
    Summary(27 rows, 1 counted columns)
    """

    rows: int
    columns: Mapping[str, ColumnSummary]
    others: Mapping[str, str]
    relations: tuple[Relations, ...]
    sampled_rows: int
    target: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Summary({self.rows:,} rows, {len(self.columns):,} counted columns)"

    def needing(self, names: Collection[str]) -> Self:
        """The summary for a model that needs no columns but these."""
        columns = {
            name: one._replace(needed=one.needed and (name in names or name == self.target))
            for name, one in self.columns.items()
        }
        return replace(self, columns=columns)

    def narrowed(self, names: Collection[str]) -> Self:
        """The summary with nothing but the names of the columns other than these."""
        columns = {name: one for name, one in self.columns.items() if name in names}
        gone = {name: "ignored" for name in self.columns if name not in columns}
        groups = ((one, [name for name in one.names if name in columns]) for one in self.relations)
        relations = tuple(Relations.of(kept, one.matrix(kept)) for one, kept in groups if kept)
        return replace(self, columns=columns, others={**self.others, **gone}, relations=relations)

    def to_dict(self) -> dict[str, Any]:
        """The summary as JSON values."""
        return {
            "format": _FORMAT,
            **vars(self),
            "columns": [_column_state(one) for one in self.columns.values()],
            # The groups follow the order of the columns, so their sizes tell their names.
            "relations": [
                [len(one.names), b64encode(one.packed).decode()] for one in self.relations
            ],
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The summary that `to_dict` gave."""
        try:
            state = dict(stored)
            if state.pop("format") != _FORMAT:
                raise FitgateError("This summary is from a later fitgate. Upgrade fitgate.")
            columns = {one["name"]: _column_summary(one) for one in state["columns"]}
            names, relations = tuple(columns), []
            for size, packed in state["relations"]:
                relations.append(Relations(names[:size], b64decode(packed)))
                names = names[size:]
            state.update(columns=columns, relations=tuple(relations))
            return cls(**state)
        except FitgateError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise FitgateError(
                f"This is no summary of a table, or it is damaged ({type(error).__name__}: "
                f"{error}). Take it from `report.summary.to_dict()` again."
            ) from error


def _column_state(summary: ColumnSummary) -> dict[str, Any]:
    column, (cuts, counts, gaps) = summary.column, summary.histogram
    usual = Column("", Kind.EMPTY).to_state()
    state = {key: value for key, value in column.to_state().items() if value != usual.get(key)}
    state |= {"name": column.name, "kind": column.kind.value}
    if column.kind is not Kind.CATEGORY:
        state["cuts"] = [int(c) if c.is_integer() and abs(c) < 1e15 else c for c in cuts.tolist()]
    figures = {"gaps": gaps, "repeats": summary.repeats, "spare": not summary.needed}
    figures["bounded"] = int(summary.short_tails)
    counted = {"between": counts[::2], "on": counts[1::2]}
    figures |= {key: rows.tolist() for key, rows in counted.items() if rows.any()}
    return state | {key: value for key, value in figures.items() if value}


def _column_summary(stored: Mapping[str, Any]) -> ColumnSummary:
    usual = Column("", Kind.EMPTY).to_state()
    own = ("cuts", "between", "on", "gaps", "repeats", "spare", "bounded")
    column = Column.from_state(usual | {k: value for k, value in stored.items() if k not in own})
    cuts = np.array(stored.get("cuts", range(len(column.levels))), float)
    counts = np.zeros(2 * len(cuts) + 1, np.int64)
    counts[::2], counts[1::2] = stored.get("between", 0), stored.get("on", 0)
    histogram = Histogram(cuts, counts, stored.get("gaps", 0))
    flags = not stored.get("spare"), bool(stored.get("bounded"))
    return ColumnSummary(column, histogram, stored.get("repeats", 0.0), *flags)
