"""SQL expressions for one column's cells and gaps."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from fitgate_expectations.table.gaps import BLANKS, VALUE_GAPS, as_numbers
from fitgate_expectations.table.styles import TICKS

Expression = sa.ColumnElement[Any]

_WHITESPACE = " \t\n\v\f\r\xa0"
# PostgreSQL's type codes: real, double and numeric; then boolean, the integers, dates and times.
_FLOATS = {700, 701, 1700}
_PLAIN = {16, 20, 21, 23, 1082, 1114, 1184, 1186}
_INFINITE = tuple(sign + word for word in ("inf", "infinity") for sign in ("", "+", "-"))
# Oracle refuses text without a length, and SQL Server would cut it at 30 characters.
_TEXT = sa.String().with_variant(sa.String(4000), "oracle", "mssql")


class SqlColumn(NamedTuple):
    """What to select for a column, and conditions on its cells.

    A `certain` cell is a gap whatever the column holds, and some of those are `infinite`. A
    `doubtful` one is a gap in some columns, and a `ticked` one may stand in a tick box. One that
    is known to be `text` may be unreadable.
    """

    cell: Expression
    certain: Expression
    doubtful: Expression
    infinite: Expression
    ticked: Expression
    text: Expression


def sql_column(name: str, dialect: str, type_code: object, gaps: Sequence[str] = ()) -> SqlColumn:
    """The expressions for a column, given its name and type code as the driver has them."""
    cell: Expression = sa.column(sa.quoted_name(name, quote=True))
    trimmed: Expression = sa.func.trim(sa.cast(cell, _TEXT))
    if dialect == "postgresql":
        trimmed = sa.func.btrim(sa.cast(cell, sa.Text), _constant(_WHITESPACE))
    elif dialect == "sqlite":
        trimmed = sa.func.trim(cell, _constant(_WHITESPACE))
    word = sa.func.lower(trimmed)
    blank = trimmed.is_(None) | _among(trimmed, BLANKS)  # to Oracle, empty text is null
    doubtful = _among(word, (*VALUE_GAPS[len(BLANKS) :], *_INFINITE))
    ticked = _among(word, ("1.0", *(tick for tick in TICKS if tick.isascii())))
    column = SqlColumn(cell, blank, doubtful, sa.false(), ticked, sa.false())
    if dialect == "postgresql":
        column = _postgresql(column, type_code)
    elif dialect == "sqlite":
        column = _sqlite(column)
    if gaps:
        spellings = [*gaps, *(form for n in as_numbers(gaps) for form in (str(n), f"{n:.15g}"))]
        column = column._replace(doubtful=column.doubtful | trimmed.in_(spellings))
    return column


def _postgresql(column: SqlColumn, type_code: object) -> SqlColumn:
    cell = column.cell
    if type_code in _PLAIN:
        return column._replace(certain=cell.is_(None), doubtful=sa.false())
    if type_code in _FLOATS:
        number = sa.cast(cell, sa.Double)
        infinite = _among(number, ["Infinity", "-Infinity"])
        gap = cell.is_(None) | _among(number, ["NaN"]) | infinite
        return column._replace(certain=gap, doubtful=sa.false(), infinite=infinite)
    # JSON, for one, cannot be grouped as it is.
    return column._replace(cell=sa.cast(cell, sa.Text), text=cell.is_not(None))


def _sqlite(column: SqlColumn) -> SqlColumn:
    """Here a cell has its own type, whatever the column declares, and NaN is stored as null."""
    cell = column.cell
    is_text = sa.func.typeof(cell) == _constant("text")
    infinite = ~is_text & cell.in_([sa.literal_column("9e999"), sa.literal_column("-9e999")])
    certain = cell.is_(None) | (is_text & column.certain) | infinite
    doubtful = is_text & column.doubtful
    return column._replace(certain=certain, doubtful=doubtful, infinite=infinite, text=is_text)


def _among(cell: Expression, words: Iterable[str]) -> Expression:
    # Some databases take a backslash for an escape, so such a word is left to the driver.
    return cell.in_([word if "\\" in word else _constant(word) for word in words])


def _constant(word: str) -> Expression:
    """One of our own words. As bound parameters, a wide table's would be too many."""
    return sa.literal_column(f"'{word}'")
