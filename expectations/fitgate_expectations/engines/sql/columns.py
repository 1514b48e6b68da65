"""SQL expressions for one column's cells and gaps."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import sqlalchemy as sa

from fitgate_expectations.engines.tallies import DOUBTFUL_WORDS, INFINITE_WORDS
from fitgate_expectations.table.cells import BLANKS

Expression = sa.ColumnElement[Any]

_WHITESPACE = " \t\n\v\f\r\xa0"
# PostgreSQL's type codes: real, double and numeric; then boolean, the integers, dates and times.
_FLOATS = {700, 701, 1700}
_PLAIN = {16, 20, 21, 23, 1082, 1114, 1184, 1186}


class SqlColumn(NamedTuple):
    """What to select for a column, and the conditions that `GapTally` counts."""

    cell: Expression
    certain: Expression
    doubtful: Expression
    infinite: Expression


def sql_column(name: str, dialect: str, type_code: object) -> SqlColumn:
    """The expressions for a column, given the driver's code for its type."""
    cell: Expression = sa.column(sa.quoted_name(name, quote=True))
    if dialect == "postgresql":
        return _postgresql(cell, type_code)
    if dialect == "sqlite":
        return _sqlite(cell)
    return _text(cell, sa.func.trim(sa.cast(cell, sa.String)))


def _postgresql(cell: Expression, type_code: object) -> SqlColumn:
    if type_code in _PLAIN:
        return SqlColumn(cell, cell.is_(None), sa.false(), sa.false())
    if type_code in _FLOATS:
        number = sa.cast(cell, sa.Double)
        infinite = _among(number, ["Infinity", "-Infinity"])
        gap = cell.is_(None) | _among(number, ["NaN"]) | infinite
        return SqlColumn(cell, gap, sa.false(), infinite)
    text = sa.cast(cell, sa.Text)  # JSON, for one, cannot be grouped as it is
    return _text(text, sa.func.btrim(text, _constant(_WHITESPACE)))


def _sqlite(cell: Expression) -> SqlColumn:
    """Here a cell has its own type, whatever the column declares, and NaN is stored as null."""
    is_text = sa.func.typeof(cell) == _constant("text")
    text = _text(cell, sa.case((is_text, sa.func.trim(cell, _constant(_WHITESPACE)))))
    infinite = ~is_text & cell.in_([sa.literal_column("9e999"), sa.literal_column("-9e999")])
    return text._replace(certain=text.certain | infinite, infinite=text.infinite | infinite)


def _text(cell: Expression, trimmed: Expression) -> SqlColumn:
    word = sa.func.lower(trimmed)
    blank = cell.is_(None) | _among(trimmed, BLANKS)
    return SqlColumn(cell, blank, _among(word, DOUBTFUL_WORDS), _among(word, INFINITE_WORDS))


def _among(cell: Expression, words: Iterable[str]) -> Expression:
    return cell.in_([_constant(word) for word in words])


def _constant(word: str) -> Expression:
    """One of our own words. As bound parameters, a wide table's would be too many."""
    return sa.literal_column(f"'{word}'")
