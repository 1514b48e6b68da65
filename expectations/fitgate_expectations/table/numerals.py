"""Reads text as numbers."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.table.styles import Style
from fitgate_expectations.table.text import all_match, matches, spread_sample, without

_SIGN = "(?:[A-Z]{0,2}[$]|[€£¥₹₩₽₺₪₫₱₦฿]|Rs[.]|kr[.])"
# These need a space before the number, since CAD104 is more often a key.
_MONEY_CODE = "(?:Rs|Rp|kr|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|SGD)"
_CURRENCY = f"(?:{_SIGN}|{_MONEY_CODE})"
_SPACERS = " '\u2019"
_DIGITS = rf"[\d.,{_SPACERS}]*\d"
_UNIT_WORD = "(?:sq[.]? )?°?[A-Za-zµμÀ-ž\u0430-\u044f]{1,10}[23]?(?:/[A-Za-z]+[23]?)?[.]?"
# Without a space before them, other letters make a code, such as the seat 12A.
_JOINED_UNIT = "°[CF]?|[mck][mgl]|[gmsh]|ms|min|[KMGT]B|[kMG]?Hz|k?Wh?|lbs?|oz|ft|cc|hp|mph|px"
_UNIT = f" ?%| ?{_CURRENCY}| {_UNIT_WORD}|{_JOINED_UNIT}"
_SCALES = {"[Kk]": "e3", "M": "e6", "B": "e9"}

#: More distinct values than this are measurements, and fewer may be the levels of a category.
FEW_VALUES = 20
#: A number with any marks, sign or unit. Its groups are the prefix, the scale and the suffix.
ANY_NUMBER = rf"[-+]?({_SIGN} *|{_MONEY_CODE} +)?-?{_DIGITS}([KkMB])??({_UNIT})?"
# A negative number as accountants write it.
_BRACKETED = rf"({_SIGN})? *\((.*\d.*)\)|(.*\d)-"
#: A number as programs write it.
PLAIN = r"[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf|infinity))"
#: An integer that keeps every character as an `int64`.
EXACT_INTEGER = r"0|-?[1-9]\d{0,17}"
ZERO_PADDED = r"[+-]?0\d.*"


def grammar(mark: str) -> str:
    """What a number looks like, by its decimal mark."""
    whole = rf"\d+|[1-9]\d{{0,2}}([{',' if mark == '.' else '.'}{_SPACERS}]\d{{3}})+"
    if mark == ".":
        whole += r"|[1-9]\d?(,\d\d)+,\d{3}"  # lakhs and crores
    return rf"[+-]?((({whole})([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?|(?i:inf|infinity))"


def read(text: pa.Array, style: Style) -> pa.Array:
    """Trimmed cells as integers or floats, with a null for each that does not fit the style."""
    if not (style.decimal == "." and style.leading_zeros and all_match(text, PLAIN)):
        text = bare(text, style)
        fits = matches(text, grammar(style.decimal))
        if not style.leading_zeros:
            fits &= ~matches(text, ZERO_PADDED)
        grouping = "," if style.decimal == "." else "."
        text = pc.replace_substring_regex(without(text, ~fits), f"[{grouping}{_SPACERS}]", "")
        text = pc.replace_substring(text, ",", ".")
    if all_match(text, r"[+-]?\d+"):
        with suppress(pa.ArrowInvalid):  # past 64 bits
            return pc.utf8_ltrim(text, "+").cast(pa.int64())
    return text.cast(pa.float64())


def bare(text: pa.Array, style: Style) -> pa.Array:
    """Cells without their typography, and without the style's sign, unit and scale."""
    text = normalized(text)
    if style.unit:
        prefix, suffix = (re.escape(affix.strip()) for affix in (style.prefix, style.suffix))
        suffix = re.sub("(?<=[a-z]{3})s?$", "s?", suffix)  # 1 year, 2 years
        affixed = rf"^([-+]?)(?:{prefix})? *(.*?) ?(?:{suffix})?$"
        text = pc.replace_substring_regex(text, affixed, r"\1\2")
    for letter, exponent in _SCALES.items() if style.scaled else ():
        text = pc.replace_substring_regex(text, f"{letter}$", exponent)
    return text


def normalized(text: pa.Array) -> pa.Array:
    """Cells with ordinary digits and spaces, and an ordinary minus in front."""
    text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[\u2212\u2013]", "-")
    return pc.replace_substring_regex(text, f"^(?:{_BRACKETED})$", r"-\1\2\3")


def with_affixes(text: pa.Array, style: Style) -> Style:
    """The style, with the sign, unit and scale that most of these distinct cells have."""
    cells = normalized(spread_sample(text)).to_pylist()
    parts = [found.groups("") for cell in cells if (found := re.fullmatch(ANY_NUMBER, cell))]
    if not parts:
        return style
    prefix, suffix = (_usual([part[side] for part in parts]) for side in (0, 2))
    scales = {scale.upper() for _, scale, _ in parts} - {""}
    is_money = re.search(_CURRENCY, prefix + suffix)
    scaled = bool(scales and is_money) or scales >= {"K", "M"}
    if not (scaled or suffix) and len(parts) > FEW_VALUES:  # where all are in K, that is a unit
        suffix = _usual([scale for _, scale, _ in parts])
    return replace(style, prefix=prefix, suffix=suffix, scaled=scaled)


def _usual(affixes: list[str]) -> str:
    commonest, count = Counter(affix.strip() for affix in affixes).most_common(1)[0]
    if count <= len(affixes) / 2 and not re.fullmatch(f"%|{_CURRENCY}", commonest):
        return ""
    return next(affix for affix in affixes if affix.strip() == commonest)


def spell(number: float, style: Style) -> str:
    """A number as the style writes it."""
    return f"{style.prefix}{str(number).replace('.', style.decimal)}{style.suffix}"
