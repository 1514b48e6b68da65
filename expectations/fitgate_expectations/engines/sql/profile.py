"""Counts in the database, and reads columns only for what SQL cannot compute."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import InfiniteCells, Profile, UnreadableCells
from fitgate_expectations.engines.sql.columns import Expression, sql_column
from fitgate_expectations.engines.tallies import SPARE_VALUES, ValueCounts
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.rows.duplicates import Duplicates
from fitgate_expectations.table.cells import Level
from fitgate_expectations.table.columns import ORDERED, Column
from fitgate_expectations.table.conventions import Conventions
from fitgate_expectations.table.frames import column_names
from fitgate_expectations.table.kinds import LEAST_UNTICKED, describe
from fitgate_expectations.threads import blocks
from fitgate_expectations.wording import counted

if TYPE_CHECKING:
    from fitgate_expectations.stats.collinearity.correlation import Correlations
    from fitgate_expectations.stats.collinearity.vif import Moments

#: The most cells that are read from a database.
MAX_CELLS = 100_000_000
_BATCH_CELLS = 250_000
# Each column takes four results, and PostgreSQL allows a query 1,664.
_COLUMNS_PER_QUERY = 250
_BITS_PER_INTEGER = 30
_MOST_DESCRIBED_VALUES = 2_000


class _Gaps(NamedTuple):
    """A column's gaps: how many, how many are infinite, and the condition that finds them."""

    cell_count: int
    infinite: int
    condition: Expression


class SqlProfile(Profile):
    """The profile of `source`, a table or a query. `connect` lends a connection."""

    def __init__(
        self,
        source: Any,
        connect: Callable[[], AbstractContextManager[sa.Connection]],
        kinds: Mapping[str, str] | None = None,
        conventions: Conventions | None = None,
    ) -> None:
        self._source = source.subquery() if isinstance(source, sa.Select) else source
        self._connect = connect
        with self._running(self.select(sa.text("*")).where(sa.false())) as result:
            names = column_names(pd.DataFrame(columns=list(result.keys())))
            dialect, described = result.dialect.name, list(result.cursor.description)
        super().__init__(names, kinds, conventions)
        # Snowflake's and Oracle's `AGE` is `age` among the keys, but must be asked for as it is.
        self.sql_columns = {
            name: sql_column(own[0], dialect, own[1], self.conventions.style(name).gaps)
            for name, own in zip(names, described, strict=True)
        }
        self._gaps: dict[str, _Gaps] = {}
        self._held = FrameProfile(pd.DataFrame())

    @cached_property
    def row_count(self) -> int:
        return int(self.fetch(self.select(sa.func.count()))[0][0])

    def columns(self, names: Sequence[str]) -> tuple[Column, ...]:
        # A lone column is most often a target, whose few values tell its kind without its rows.
        if len(names) == 1 and names[0] not in self._held.names:
            column, from_all_values = self._described(names[0])
            if from_all_values:
                return (column,)
        return self.in_memory(names).columns(names)

    def gap_counts(self, names: Sequence[str]) -> dict[str, int]:
        return {name: gaps.cell_count for name, gaps in self._gaps_of(names).items()}

    def infinite_cells(self, names: Sequence[str]) -> dict[str, InfiniteCells]:
        found = self._gaps_of(names).items()
        return {name: InfiniteCells(gaps.infinite, None) for name, gaps in found if gaps.infinite}

    def unreadable_cells(self, names: Sequence[str]) -> dict[str, UnreadableCells]:
        found = self.in_memory(names).unreadable_cells(names).items()
        return {name: one._replace(cases=one.cases.drop(columns="row")) for name, one in found}

    def gap_patterns(self, names: Sequence[str], most: int) -> list[tuple[tuple[str, ...], int]]:
        gaps = {name: found.condition for name, found in self._gaps_of(names).items()}
        groups = [names[part] for part in blocks(len(names), _BITS_PER_INTEGER)]
        packed = [_bits([gaps[name] for name in group]) for group in groups]
        patterns = []
        for *integers, rows in self.fetch(self._commonest(packed, most)):
            missing = (
                name
                for group, bits in zip(groups, integers, strict=True)
                for bit, name in enumerate(group)
                if int(bits) >> bit & 1
            )
            patterns.append((tuple(missing), int(rows)))
        return patterns

    def level_counts(self, name: str, most: int) -> dict[Level, int] | None:
        column, from_all_values = self._described(name)
        limit = _MOST_DESCRIBED_VALUES
        if not from_all_values:
            limit = max(limit, most + SPARE_VALUES)
        counts = self.value_counts(name, limit)
        return None if len(counts.rows) == limit else counts.levels(column, most)

    def duplicates(self, names: Sequence[str], target: str | None) -> Duplicates:
        return self.in_memory([*names, *filter(None, [target])]).duplicates(names, target)

    def correlations(self, names: Sequence[str], method: str) -> Correlations:
        return self.in_memory(names).correlations(names, method)

    def moments(self, names: Sequence[str]) -> Moments:
        return self.in_memory(names).moments(names)

    def in_memory(self, names: Sequence[str]) -> FrameProfile:
        """All rows of these columns, which are kept for the checks that follow."""
        wanted = set(names)
        if wanted.issubset(self._held.names):
            return self._held
        if (cell_count := self.row_count * len(wanted)) > MAX_CELLS:
            raise FitgateError(
                f"This check would read {cell_count:,} cells ({counted(len(wanted), 'column')}) "
                f"from the database, and the limit is {MAX_CELLS:,}. Name fewer `columns`, add a "
                "row condition, or check the table on Spark."
            )
        # Two queries need not return rows in one order, so columns are only ever read together.
        both = wanted.union(self._held.names)
        wanted = both if self.row_count * len(both) <= MAX_CELLS else wanted
        self._held = FrameProfile(pd.DataFrame())
        self._cache.clear()  # a check may have stored something row by row
        frame = self._read([name for name in self.names if name in wanted])
        self._held = FrameProfile(frame, self.kinds, self.conventions)
        return self._held

    def _gaps_of(self, names: Sequence[str]) -> dict[str, _Gaps]:
        new = [name for name in names if name not in self._gaps]
        for part in blocks(len(new), _COLUMNS_PER_QUERY):
            columns = (self.sql_columns[name] for name in new[part])
            conditions = [
                met
                for sql in columns
                for met in (sql.certain, sql.infinite, sql.doubtful, sql.text)
            ]
            counts = [sa.func.count(sa.case((met, sa.literal_column("1")))) for met in conditions]
            found = np.array(self.fetch(self.select(*counts))[0], int).reshape(-1, 4).tolist()
            for name, counted_cells in zip(new[part], found, strict=True):
                self._gaps[name] = self._settled(name, *counted_cells)
        return {name: self._gaps[name] for name in names}

    def _settled(self, name: str, certain: int, infinite: int, doubtful: int, text: int) -> _Gaps:
        """The certain gaps, and those of the doubtful cells that this column reads as gaps."""
        sql = self.sql_columns[name]
        if certain + doubtful >= LEAST_UNTICKED * self.row_count and self._is_tick_box(name):
            return _Gaps(0, 0, sa.false())
        may_be_unreadable = text and self._column(name).kind in ORDERED
        if not (doubtful or may_be_unreadable):
            return _Gaps(certain, infinite, sql.certain)
        column = self._column(name)
        in_doubt = sql.doubtful | sql.text if may_be_unreadable else sql.doubtful
        found, rows = self._counted(name, MAX_CELLS, in_doubt & ~sql.certain)
        gaps = np.isnan(column.encode(found))
        if column.kind in ORDERED:
            infinite += int(rows[np.isinf(column.floats(found))].sum())
        condition = sql.certain | sql.cell.in_(found[gaps].head(SPARE_VALUES).tolist())
        return _Gaps(certain + int(rows[gaps].sum()), infinite, condition)

    def _is_tick_box(self, name: str) -> bool:
        sql = self.sql_columns[name]
        others = self.select(sql.cell).where(~sql.certain, ~sql.doubtful, ~sql.ticked).limit(1)
        return not self.fetch(others) and self._column(name).tick_box

    def _column(self, name: str) -> Column:
        return self._held.column(name) if name in self._held.names else self._described(name)[0]

    def _described(self, name: str) -> tuple[Column, bool]:
        """The column as its commonest values show it, and whether those are all that it has."""

        def compute() -> tuple[Column, bool]:
            found, rows = self.value_counts(name, _MOST_DESCRIBED_VALUES)
            # More repeats than this say no more about whether the values identify rows.
            repeated = found.repeat(rows.clip(upper=2 * len(found) + 100)).reset_index(drop=True)
            is_whole = len(found) < _MOST_DESCRIBED_VALUES
            if rows.sum() < self.row_count:
                nulls = len(repeated) * (self.row_count / rows.sum() - 1) if len(found) == 1 else 1
                repeated = repeated.reindex(range(len(repeated) + max(1, round(nulls))))
            return describe(repeated, self.kinds.get(name), conventions=self.conventions), is_whole

        return self.once(("described", name), compute)

    def value_counts(self, name: str, limit: int) -> ValueCounts:
        observed = self.sql_columns[name].cell.is_not(None)
        return self.once(("counts", name, limit), lambda: self._counted(name, limit, observed))

    def _counted(self, name: str, limit: int, condition: Expression) -> ValueCounts:
        found = self.fetch(self._commonest([self.sql_columns[name].cell], limit, condition))
        values = _frame([row[:1] for row in found], [name])[name]
        return ValueCounts(values, pd.Series([row[1] for row in found], dtype=int))

    def _commonest(
        self, expressions: Sequence[Expression], limit: int, *conditions: Expression
    ) -> sa.Select[Any]:
        labelled = (expression.label(f"v{at}") for at, expression in enumerate(expressions))
        values = self.select(*labelled).where(*conditions).subquery().c
        counts = sa.select(*values, sa.func.count()).group_by(*values)
        return counts.order_by(sa.func.count().desc(), *values).limit(limit)

    def _read(self, names: Sequence[str]) -> pd.DataFrame:
        query = self.select(
            *(self.sql_columns[name].cell.label(f"v{at}") for at, name in enumerate(names))
        )
        batch_rows = max(1, _BATCH_CELLS // len(names))
        with self._running(query.execution_options(yield_per=batch_rows)) as result:
            batches = [_frame(rows, names) for rows in result.partitions()]
        return pd.concat(batches, ignore_index=True).infer_objects()

    def select(self, *expressions: Any) -> sa.Select[Any]:
        return sa.select(*expressions).select_from(self._source)

    def fetch(self, query: sa.Select[Any]) -> list[Any]:
        with self._running(query) as result:
            return list(result)

    @contextmanager
    def _running(self, query: sa.Select[Any]) -> Iterator[sa.CursorResult[Any]]:
        try:
            with self._connect() as connection, connection.execute(query) as result:
                yield result
        except sa.exc.DBAPIError as error:
            # SQLAlchemy's own message quotes the statement and its parameters.
            cause = str(error.orig).strip().partition("\n")[0]
            raise FitgateError(
                f"The database refused a query: {cause}. Check the asset and its row condition."
            ) from None


def _bits(conditions: Sequence[Expression]) -> Expression:
    """An integer with a bit set for each condition that holds."""
    zero: Expression = sa.literal_column("0", sa.Integer)
    terms = (
        sa.case((met, sa.literal_column(str(1 << bit), sa.Integer)), else_=zero)
        for bit, met in enumerate(conditions)
    )
    return sum(terms, zero)


def _frame(rows: Sequence[Any], names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame.from_records(list(map(tuple, rows)), columns=names, coerce_float=True)
