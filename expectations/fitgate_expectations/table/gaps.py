"""The one list of the spellings of a gap."""

import re
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.stats.arrays import Mask
from fitgate_expectations.table.text import among, matches, spread_sample, without

#: Gaps in every column, once trimmed.
BLANKS = ("", "?")
#: What programs write for a gap. Among words only these very spellings are one: `Nan` is a name.
WRITTEN_GAPS = (
    *("NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "<NA>", r"\N"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
#: Gaps among numbers, dates and flags, in lower case. Among words, `None` or `-` is a level.
VALUE_GAPS = (*BLANKS, *dict.fromkeys(map(str.lower, WRITTEN_GAPS)), "none", "-", ".")

_REGIONS = ("EMEA", "APAC", "LATAM")


def declared_for(name: str, gaps: Iterable[str]) -> tuple[str, ...]:
    """Those of the `gaps` option that apply to a column: `TEXT`, and `COLUMN=TEXT` for its own."""
    return tuple(gap.removeprefix(f"{name}=").strip() for gap in gaps if _applies(gap, name))


def _applies(gap: str, name: str) -> bool:
    return gap.startswith(f"{name}=") or not re.match(r"[^<>=]+=", gap)


def as_numbers(gaps: Iterable[str]) -> list[float]:
    """The declared gaps that are numbers, so that `0` also stands for `0.0`."""
    numeric = (gap for gap in gaps if re.fullmatch(r"-?\d{1,15}([.,]\d+)?", gap))
    return [float(gap.replace(",", ".")) for gap in numeric]


def without_numbers(values: pa.Array, gaps: Iterable[str]) -> pa.Array:
    """Numbers, with nulls for those that equal a declared gap."""
    for gap in as_numbers(gaps):
        values = without(values, pc.equal(values.cast(pa.float64(), safe=False), gap))
    return values


def among_values(text: pa.Array, declared: Collection[str] = ()) -> Mask:
    """Which trimmed cells are gaps in a column of numbers, dates or flags."""
    return among(pc.utf8_lower(text), VALUE_GAPS) | among(text, declared)


def among_words(declared: Collection[str] = (), *, na_is_level: bool = False) -> frozenset[str]:
    """The trimmed cells that are gaps in any other column."""
    written = (gap for gap in WRITTEN_GAPS if gap != "NA" or not na_is_level)
    return frozenset((*BLANKS, *written, *declared))


def are_codes_like_na(words: pa.Array) -> bool:
    """Whether these distinct words are codes such as `EU` and `AS`, among which `NA` is one."""
    others = spread_sample(without(words, among(words, among_words())))
    if not len(others) or not matches(others, "[A-Z0-9]{2,5}").all():
        return False
    return bool(among(others, _REGIONS).any() or matches(others, "[A-Z]{2}").mean() > 0.5)
