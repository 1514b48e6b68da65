"""Reads text as numbers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitgate.files.arrays import all_match, head_matches, matches, offsets_and_bytes, without
from fitgate.files.source import Style
from fitgate_expectations.stats.arrays import Mask
from fitgate_expectations.table.cells import GAP_WORDS

_SHEET_ERRORS = ("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
#: What stands for a gap among numbers, dates and flags, in lower case.
TYPED_GAPS = (*GAP_WORDS, *_SHEET_ERRORS, "<na>", r"\n")

_CURRENCY = "[$€£¥₹]"
_AFFIXED = re.compile(rf"-?({_CURRENCY} ?)?-?[\d.,' ]*\d( ?(?:%|{_CURRENCY}))?")
_MEASURED = re.compile(r"-?[\d.,' ]*\d( °?[^\W\d]{1,10}(?:/[a-z]+)?|°[CF]?|[mck][mgl]|ms)")
_SPACERS = " '\u2019"


def _grammar(mark: str, grouping: str) -> str:
    whole = rf"0|[1-9]\d*|[1-9]\d{{0,2}}([{grouping}{_SPACERS}]\d{{3}})+"  # 007 is a code
    if mark == ".":
        whole += r"|[1-9]\d?(,\d\d)+,\d{3}"  # lakhs and crores
    return rf"[+-]?((({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))"


#: What a number looks like, by its decimal mark.
GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}
ANY_NUMBER = "|".join(f"(?:{grammar})" for grammar in GRAMMARS.values())


def plain_numbers(text: pa.Array, gaps: tuple[str, ...]) -> tuple[pa.Array, set[str]] | None:
    """Numbers as programs write them, and the gap words among them. None for anything else.

    This is the fast path: it looks at bytes, and matches a pattern against a few cells only.
    """
    if offsets_and_bytes(text)[1].min(initial=255) <= ord(" "):
        text = pc.ascii_trim_whitespace(text)
    offsets, cells = offsets_and_bytes(text)
    if not len(cells):
        return pa.nulls(len(text), pa.int64()), set()
    # A cell that does not end in a digit has to be a gap.
    present = (offsets[1:] > offsets[:-1]) & _are_digits(cells[offsets[1:] - 1])
    words = set(pc.unique(text.take(np.flatnonzero(~present))).to_pylist())
    if not all(word.lower() in TYPED_GAPS or word in gaps for word in words):
        return None
    if words:
        text = without(text, pa.array(~present))
    if not head_matches(text, GRAMMARS["."]) or _has_leading_zero(offsets, cells):
        return None
    digits = offsets_and_bytes(text)[1].tobytes()
    whole = not any(letter in digits for letter in b".eExX")  # Arrow takes 0x1 for an integer
    try:
        values = text.cast(pa.int64() if whole else pa.float64())
    except pa.ArrowInvalid:
        return None
    either_mark = b"." in digits and all_match(text, GRAMMARS[","])
    return None if either_mark else (values, words)


def _are_digits(letters: NDArray[np.uint8]) -> Mask:
    return (letters >= ord("0")) & (letters <= ord("9"))


def _has_leading_zero(offsets: NDArray[np.int32], cells: NDArray[np.uint8]) -> bool:
    starts = offsets[:-1][np.diff(offsets) > 1]
    return bool(_are_digits(cells[starts[cells[starts] == ord("0")] + 1]).any())


def bare(text: pa.Array) -> tuple[pa.Array, Style]:
    """Cells without their typography: wide digits, accountants' minus, one sign or unit."""
    text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "\u2212", "-")
    negative = r"\((.*\d.*)\)|(.*\d)-"
    if not all_match(text, negative):  # (1), (2) and (3) are labels
        text = pc.replace_substring_regex(text, f"^(?:{negative})$", r"-\1\2")
    first = text.drop_null()[0].as_py()
    prefix, suffix = signed.groups("") if (signed := _AFFIXED.fullmatch(first)) else ("", "")
    if (unit := _MEASURED.fullmatch(first)) and pc.all(pc.ends_with(text, unit[1])).as_py():
        suffix = unit[1]
    if prefix or suffix:
        affixed = f"(-?){re.escape(prefix)}(.*){re.escape(suffix)}"
        text = pc.replace_substring_regex(text, f"^{affixed}$", r"\1\2")
    return text, Style(prefix=prefix, suffix=suffix)


def possible_marks(text: pa.Array) -> list[str]:
    """The decimal marks under which every cell is a number."""
    return [mark for mark, grammar in GRAMMARS.items() if all_match(text, grammar)]


def first_marked(text: pa.Array) -> str | None:
    """The first cell with a point or a comma."""
    marked = text.filter(matches(text, ".*[.,].*"))
    return marked[0].as_py() if len(marked) else None


def parse(text: pa.Array, mark: str) -> pa.Array | None:
    """Cells that fit the mark's grammar as numbers; None for integers that 64 bits cannot hold."""
    grouping = "," if mark == "." else "."
    text = pc.replace_substring_regex(text, rf"^\+|[{grouping}{_SPACERS}]", "")
    text = pc.replace_substring(text, ",", ".")
    if not all_match(text, r"-?\d+"):
        return text.cast(pa.float64())
    try:
        return text.cast(pa.int64())
    except pa.ArrowInvalid:
        return None


def without_gaps(values: pa.Array, gaps: tuple[str, ...]) -> pa.Array:
    """Numbers, with nulls for those that equal a gap: `0` also stands for `0.0`."""
    for gap in gaps:
        if re.fullmatch(r"-?\d{1,15}([.,]\d+)?", gap):
            rounded = values.cast(pa.float64(), safe=False)
            values = without(values, pc.equal(rounded, float(gap.replace(",", "."))))
    return values
