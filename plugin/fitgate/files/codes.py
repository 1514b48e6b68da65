"""Finds codes such as 007 and 0x7 in a block of delimited text. Arrow would read either as 7."""

import numpy as np

from fitgate.files.arrays import Letter, Letters
from fitgate_expectations.stats.arrays import Mask
from fitgate_expectations.stats.compute.kernels import kernel

_STRETCH = 1024
_NEWLINE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E, _X = b"\n+-.09ex"
_LOWER_CASE = 0x20


def columns_with_codes(block: Letters, separator: str, width: int) -> tuple[int, Mask]:
    """The number of cells in whole lines, and the columns in which one starts as a code does.

    Quotes are not heeded, so the columns are right only if the number is.
    """
    coded, mark = np.zeros(width, bool), np.uint8(ord(separator))
    # A letter is judged with two before it and one after, which those at the ends lack.
    head = np.append(np.full(2, _NEWLINE, np.uint8), block[:3])
    cells = _scan(block, mark, coded, _scan(head, mark, coded, 0))
    return cells + 1 + int(block[-1] == mark), coded


@kernel()
def _scan(letters: Letters, separator: Letter, coded: Mask, cell: int) -> int:
    """Mark the columns of the codes, and give the number of the last cell."""
    for start in range(0, len(letters) - 3, _STRETCH):
        some, ends, codes = letters[start : start + _STRETCH + 3], np.uint16(0), np.uint8(0)
        for at in range(len(some) - 3):  # in small integers and with no branch, this is vectorised
            ends = np.uint16(ends + ((some[at + 2] == separator) | (some[at + 2] == _NEWLINE)))
            found = _starts_code(some[at], some[at + 1], some[at + 2], some[at + 3], separator)
            codes = np.uint8(codes | found)
        if not codes:
            cell += int(np.int64(ends))
            continue
        for at in range(len(some) - 3):
            if _starts_code(some[at], some[at + 1], some[at + 2], some[at + 3], separator):
                coded[cell % len(coded)] = True
            cell += (some[at + 2] == separator) | (some[at + 2] == _NEWLINE)
    return cell


@kernel()
def _starts_code(
    earlier: Letter, before: Letter, letter: Letter, after: Letter, separator: Letter
) -> bool:
    """Whether a zero follows a separator, a space, a quote or a sign, and leads a digit or an x."""
    in_exponent = ((before == _PLUS) | (before == _MINUS)) & (earlier | _LOWER_CASE == _E)
    is_first = (before == separator) | ((before < _POINT) & ~in_exponent)
    leads = ((after >= _ZERO) & (after <= _NINE)) | (after | _LOWER_CASE == _X)
    return bool((letter == _ZERO) & is_first & leads)
