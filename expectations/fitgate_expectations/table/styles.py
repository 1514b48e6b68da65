"""How a column spells its values."""

from dataclasses import dataclass

#: Pairs of words that spell a flag, false first.
FLAG_WORDS = (("false", "true"), ("no", "yes"), ("n", "y"), ("f", "t"))
NO_WORDS, YES_WORDS = zip(*FLAG_WORDS, strict=True)
CHECK_MARKS = ("x", "✓", "✔")
#: What ticks a box that is otherwise left empty.
TICKS = ("1", *CHECK_MARKS, *YES_WORDS)


@dataclass(frozen=True)
class Style:
    """All that it takes to read a column's text as values, and to spell new values like it."""

    decimal: str = "."
    #: The fewest digits after the decimal mark.
    places: int = 1
    prefix: str = ""
    suffix: str = ""
    #: Whether K, M and B after a number multiply it.
    scaled: bool = False
    #: Whether `007` is the number 7.
    leading_zeros: bool = True
    date_format: str | None = None
    #: Whether days and months below 10 have a leading zero.
    padded: bool = True
    #: The first of the hundred years that a year of two digits may stand for.
    first_year: int = 1950
    #: Whether `x` or a check mark means yes.
    check_marks: bool = False
    flags: tuple[str, str] = ("False", "True")
    #: The spellings of a gap that the user declared.
    gaps: tuple[str, ...] = ()
    #: Whether `NA` is one of the column's codes.
    na_is_level: bool = False
    #: Whether levels that differ only in letter case are one.
    any_case: bool = False

    @property
    def unit(self) -> str:
        """The sign or unit that its numbers are written with."""
        return (self.prefix + self.suffix).strip()

    @property
    def is_clock(self) -> bool:
        """Whether its dates are times of day."""
        return (self.date_format or "").startswith(("%H:%M", "%I:%M"))


def spelled_like(word: str) -> tuple[str, ...]:
    """The pair of flag words that has this one, in its letter case; empty if none has."""
    case = str.upper if word.isupper() else str.lower if word.islower() else str.title
    return next((tuple(map(case, pair)) for pair in FLAG_WORDS if word.lower() in pair), ())
