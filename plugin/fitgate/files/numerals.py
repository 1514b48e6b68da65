"""The fast path for a column of numbers as programs write them. It looks at bytes, not patterns."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitgate.files.arrays import offsets_and_bytes
from fitgate_expectations.stats.arrays import Mask
from fitgate_expectations.table import numerals
from fitgate_expectations.table.gaps import VALUE_GAPS
from fitgate_expectations.table.text import all_match

_STARTS_PLAINLY = re.compile(numerals.PLAIN, re.ASCII)
_WITH_DECIMAL_COMMA = numerals.grammar(",")


def plain_numbers(text: pa.Array, gaps: tuple[str, ...]) -> pa.Array | None:
    """The cells as integers or floats; None unless each is a gap or a number beyond doubt."""
    offsets, letters = offsets_and_bytes(text)
    if letters.min(initial=255) <= ord(" "):
        offsets, letters = offsets_and_bytes(text := pc.ascii_trim_whitespace(text))
    if not len(letters):
        return pa.nulls(len(text), pa.int64())
    bounds = offsets.astype(np.intp)
    starts, lengths = bounds[:-1], np.diff(bounds)
    # A cell that does not end in a digit has to be a gap.
    present = (lengths > 0) & _are_digits(letters.take(bounds[1:] - 1))
    if not present.all():
        if len(worded := np.flatnonzero(~present & (lengths > 0))):
            words = pc.unique(text.take(worded)).to_pylist()
            if not all(word.lower() in VALUE_GAPS or word in gaps for word in words):
                return None
        buffers = (np.packbits(present, bitorder="little"), offsets, letters)
        text = pa.Array.from_buffers(pa.string(), len(text), [*map(pa.py_buffer, buffers)])
    first = text[int(present.argmax())].as_py()
    if first is None:
        return pa.nulls(len(text), pa.int64())
    starts = starts + (letters.take(starts, mode="clip") == ord("-"))
    from_zero = starts[(letters.take(starts, mode="clip") == ord("0")) & (starts + 1 < bounds[1:])]
    if not _STARTS_PLAINLY.fullmatch(first) or _are_digits(letters.take(from_zero + 1)).any():
        return None
    whole = first.lstrip("-").isdigit() and not _has_fraction(letters, bounds, present)
    try:
        values = text.cast(pa.int64() if whole else pa.float64())
    except pa.ArrowInvalid:
        return None
    return None if not whole and all_match(text, _WITH_DECIMAL_COMMA) else values


def _are_digits(letters: NDArray[np.uint8]) -> Mask:
    return letters - np.uint8(ord("0")) < 10


def _has_fraction(letters: NDArray[np.uint8], bounds: NDArray[np.intp], present: Mask) -> bool:
    """Whether any number has more than digits and a minus. Arrow would take 0x1 for an integer."""
    others = np.flatnonzero(~_are_digits(letters) & (letters != ord("-")))
    return bool(present[np.searchsorted(bounds, others, "right") - 1].any())
