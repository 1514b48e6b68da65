"""What is known of how a whole table spells its values, before any one column is looked at."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from fitgate_expectations.table.columns import Column
from fitgate_expectations.table.gaps import declared_for
from fitgate_expectations.table.styles import Style


@dataclass(frozen=True)
class Conventions:
    """The reading options, and what a table or its file shows of itself."""

    gaps: tuple[str, ...] = ()
    decimal: str | None = None
    date_format: str | None = None
    #: The column whose empty cells are missing labels, and whose letter case makes no class.
    target: str | None = None
    #: How the table's file was read.
    columns: Mapping[str, Column] = field(default_factory=dict)
    #: The character between the cells of that file.
    separator: str | None = None
    #: Gives the decimal marks that the table's columns have beyond doubt.
    marks: Callable[[], Collection[str]] = frozenset

    def style(self, name: str) -> Style:
        """A column's style, as far as it is known without its cells."""
        if name in self.columns:
            return self.columns[name].style
        return Style(decimal=self.decimal or ".", gaps=declared_for(name, self.gaps))

    def covers(self, other: "Conventions") -> bool:
        """Whether these have every option that the others have."""
        marks = (
            other.decimal in (None, self.decimal),
            other.date_format in (None, self.date_format),
        )
        return all(marks) and set(other.gaps) <= set(self.gaps)

    def mark(self) -> str | None:
        """The decimal mark that was given, or else the only one that the table has."""
        if self.decimal:
            return self.decimal
        marks = self.marks()
        return next(iter(marks)) if len(marks) == 1 else None
