"""What a user should know of how a column was read. No sentence quotes a rare cell."""

from collections.abc import Iterator
from unicodedata import normalize

import numpy as np

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.table.kinds import name_words
from fitgate_expectations.wording import listed, option

_MOST_LEVELS = 1000
_DATE_WORDS = {
    *("date", "day", "dob", "born", "birthday", "time", "timestamp", "at", "on", "since"),
    *("created", "updated", "joined", "signup", "opened", "closed", "start", "end", "due"),
}
#: A spreadsheet's serials from 1927 to 2064.
_SERIALS = (10_000, 60_000)


def unit_remarks(column: Column) -> Iterator[str]:
    """A sentence if numbers lost a sign or a unit."""
    if column.kind is Kind.NUMBER and column.style.unit:
        yield f"Column {column.name!r} was read as numbers, without its {column.style.unit!r}."


def level_remarks(column: Column) -> Iterator[str]:
    """A sentence if `NA` is a level, and one if two levels differ only as typing does."""
    name = column.name
    if column.kind is not Kind.CATEGORY:
        return
    if "NA" in column.levels:
        yield (
            f"In column {name!r}, 'NA' is a level, as it stands among codes like it. If it is a "
            f"gap, pass {option('gaps', f'{name}=NA')}."
        )
    spellings: dict[str, str] = {}
    for word in map(str, column.levels[:_MOST_LEVELS]):
        first = spellings.setdefault(normalize("NFKC", word).casefold().rstrip("."), word)
        if first != word:
            pair = (first, word)
            shown = (
                f"both {listed(pair)}" if column.rare.isdisjoint(pair) else "two spellings alike"
            )
            yield (
                f"Column {name!r} has {shown}, which count as two levels. If they are one, spell "
                "them the same."
            )
            return


def is_named_like_a_date(column: Column) -> bool:
    """Whether a column of numbers has a name such as `order_date`."""
    return column.kind is Kind.NUMBER and not _DATE_WORDS.isdisjoint(name_words(column.name))


def serial_remarks(column: Column, values: Floats) -> Iterator[str]:
    """A sentence if numbers that are named like a date lie where a spreadsheet's dates do."""
    if _SERIALS[0] <= np.nanmin(values) and np.nanmax(values) <= _SERIALS[1]:
        yield (
            f"Column {column.name!r} was read as numbers, but may hold a spreadsheet's date "
            "serials. If so, format its cells as dates and save it again."
        )
