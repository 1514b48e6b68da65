"""One column of text, as its distinct cells, so that each is judged once."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import pyarrow as pa
import pyarrow.compute as pc

from fitgate.files import dates, numerals
from fitgate.files.arrays import among, matches, without
from fitgate.files.source import Style
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import MAX_CELL_CHARACTERS
from fitgate_expectations.table.cells import BLANKS, FLAG_WORDS

_NEARLY_ALL = 0.8
_MOST_LEVELS = 1000


def require_short_cells(name: str, text: pa.Array) -> None:
    """Refuse a column with a cell past the limit."""
    if (pc.max(pc.utf8_length(text)).as_py() or 0) > MAX_CELL_CHARACTERS:
        raise FitgateError(
            f"A cell in column {name!r} is over the limit of {MAX_CELL_CHARACTERS:,} characters. "
            "Shorten it, or leave the column out of the file."
        )


class TextColumn:
    """`codes` gives each row's position in `words`, `typed_cells` and `digits`.

    These hold the distinct cells, trimmed, with a null for what is a gap among words, for what is
    a gap among values, and without the typography of numbers.
    """

    def __init__(self, name: str, chunks: Iterable[pa.Array], gaps: tuple[str, ...]) -> None:
        # 32-bit offsets end at 2 GB of text.
        text = pa.chunked_array(chunks, pa.string()).cast(pa.large_string())
        encoded = text.dictionary_encode().combine_chunks()
        require_short_cells(name, encoded.dictionary)
        trimmed = pc.utf8_trim_whitespace(encoded.dictionary)
        self.name, self.codes = name, encoded.indices
        self.has_blanks: bool = pc.any(among(trimmed, BLANKS)).as_py()
        self.words = without(trimmed, among(trimmed, BLANKS + gaps))
        self.typed_cells = without(self.words, among(pc.utf8_lower(trimmed), numerals.TYPED_GAPS))
        self.digits, self.style = self.typed_cells, Style()
        self.marks: list[str] = []

    def find_numbers(self, *, declared: bool) -> None:
        """Find the decimal marks, if any, under which every cell is a number."""
        cells = self.typed_cells
        if declared:  # 007 is no code where the file says that it is a number
            cells = pc.replace_substring_regex(cells, r"^0+(\d)", r"\1")
        head = cells.drop_null()[:16]
        if len(head) and numerals.possible_marks(numerals.bare(head)[0]):
            self.digits, self.style = numerals.bare(cells)
            self.marks = numerals.possible_marks(self.digits)

    def flags(self) -> tuple[pa.Array, Style] | None:
        """The cells as booleans, if each is true or false in any letter case."""
        lowered, (false, true) = pc.utf8_lower(self.typed_cells), FLAG_WORDS[0]
        if not pc.all(among(lowered.drop_null(), (false, true))).as_py():
            return None
        example = self.typed_cells.drop_null()[0].as_py()
        case = str.upper if example.isupper() else str.lower if example.islower() else str.title
        return pc.equal(lowered, true), Style(flags=(case(false), case(true)))

    def lookalikes(self) -> str | None:
        """A sentence on levels that differ only as typing does, if the column has levels."""
        if len(self.words) > min(_MOST_LEVELS, len(self.codes) / 2):
            return None
        spellings: dict[str, str] = {}
        for word in self.words.drop_null().to_pylist():
            first = spellings.setdefault(normalize("NFKC", word).casefold().rstrip("."), word)
            if first != word:
                return (
                    f"Column {self.name!r} has both {first[:40]!r} and {word[:40]!r}, which count "
                    "as two levels. If they are one, spell them alike."
                )
        return None

    def doubt(self) -> str | None:
        """A sentence on what keeps a column that is nearly all numbers or dates from being so."""
        start = f"Column {self.name!r} was read as text, since"
        for noun, pattern in (("number", numerals.ANY_NUMBER), ("date", dates.ANY_DATE)):
            fits = matches(self.typed_cells, pattern)
            if pc.mean(fits.take(self.codes)).as_py() < _NEARLY_ALL:
                continue
            odd = self.typed_cells.filter(pc.invert(fits))
            if len(odd) and not re.fullmatch(r"0\d+", example := odd[0].as_py()):
                row = pc.index(self.codes, pc.index(self.typed_cells, example).as_py()).as_py()
                return (
                    f"{start} {example[:40]!r} in row {row + 1:,} is not a {noun}. "
                    "Correct it, or pass it to --gap if it stands for a gap."
                )
            if not len(odd) and noun == "date":
                return f"{start} no one format fits its dates. Mend them, or pass --date-format."
            if not len(odd) and len(self.marks) < 2:
                return f"{start} its points and commas do not agree. Mend them, or pass --decimal."
        return None
