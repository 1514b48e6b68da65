"""Reads text as dates."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitgate_expectations.table.styles import Style
from fitgate_expectations.table.text import matches, present, spread_sample, without

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    rf"|\d\d?[-/ ]{_MONTH}[-/ ]\d\d(\d\d)?|\d\d{_MONTH}\d{{4}}|{_MONTH}\.? \d\d?,? \d{{4}}"
)
_WEEKDAY = "(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? "
#: What a date looks like, whether or not it is in the calendar.
ANY_DATE = rf"({_WEEKDAY})?({_DAY})(,?[Tt ]\d\d?:\d\d.*)?"
CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?"
_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?( ?(Z|[+-]\d\d(:?\d\d)?))?)?"
_YEAR_FIRST = r"\d{4}([-/.]\d\d?[-/.]\d\d?|\d{4})([T ].*)?"

_DAY_FORMATS = (
    *(mark.join(("%Y", "%m", "%d")) for mark in "-/."),
    *(
        mark.join((*order, year))
        for mark, order, year in product("/-", (("%d", "%m"), ("%m", "%d")), ("%Y", "%y"))
    ),
    *("%d.%m.%Y", "%d.%m.%y", "%y-%m-%d"),
    *(
        mark.join(("%d", month, year))
        for mark, month, year in product(" -/", ("%b", "%B"), ("%Y", "%y"))
    ),
    "%d%b%Y",
    *(f"{month} %d{comma} %Y" for month, comma in product(("%b", "%B"), (",", ""))),
)
_TIME_FORMATS = ("%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%H:%M:%S %z")
# Spellings that change no date, and what the formats above have in their place.
_VARIANTS = {
    f"^{_WEEKDAY}": "",
    r"\bSept\b": "Sep",
    r"^([A-Z][a-z]{2})\.": r"\1",
    r",( \d\d?:)": r"\1",
    r"(:\d\d),(\d+)$": r"\1.\2",
    r"(\d)\x{202f}?([AaPp][Mm])$": r"\1 \2",
    " (UTC|GMT)$": " +0000",
}
_FIRST_YEARS = (1950, 1940, 1930, 1960, 1970, 1980, 1920, 1910)  # on a tie, the earlier


def is_iso(style: Style) -> bool:
    """Whether the style writes dates as ISO 8601 does."""
    return bool(re.fullmatch("(%Y-%m-%d([T ]%H:%M.*)?)?", style.date_format or ""))


def is_digits(date_format: str | None) -> bool:
    """Whether a format, such as %Y%m%d, spells dates that look like integers."""
    return bool(re.fullmatch("(%.)+", date_format or ""))


def read(text: pa.Array, style: Style) -> pa.Array:
    """Trimmed cells as timestamps, with a null for each that does not fit the style.

    A cell may have another time of day than the format's, or none. One with its year first always
    fits, since it can be read in one way only.
    """
    own, iso = _with_any_time(style.date_format), [] if style.is_clock else ["ISO8601"]
    moments = pa.nulls(len(text), pa.timestamp("us", "UTC"))
    formats = iso + own if is_iso(style) else own + iso
    for attempt, date_format in enumerate(formats[:1] + formats):
        if (text := without(text, present(moments))).null_count == len(text):
            break
        if attempt == 1:  # cells are first tried as they are, since a given format may need that
            text = _tidied(text)
        moments = pc.coalesce(moments, _parsed(text, date_format, style.first_year))
    zoned = re.search(r"(%z|Z|\+00(:?00)?)$", style.date_format or "")
    return moments if zoned else moments.cast(pa.timestamp("us"))


def with_century(style: Style, moments: pa.Array) -> Style:
    """The style, with the hundred years in which its two-digit years lie closest together."""
    if "%y" not in (style.date_format or ""):
        return style
    years = pc.unique(pc.year(moments.drop_null())).to_numpy()
    spans = [np.ptp((years - first) % 100) for first in _FIRST_YEARS]
    return replace(style, first_year=_FIRST_YEARS[int(np.argmin(spans))])


def fits(text: pa.Array, date_format: str) -> bool:
    """Whether most of these cells are dates in this very format."""
    sample = spread_sample(text)
    if is_digits(date_format):  # or %Y%m would take any small number
        sample = without(sample, ~matches(sample, r"\d{6,}"))
    return bool(_parsed(sample, date_format).null_count < len(sample) / 2)


def likely_styles(text: pa.Array, style: Style, given: str | None) -> list[Style]:
    """The styles that some of these distinct cells are dates in; the `given` one if it fits."""
    sample = spread_sample(text)
    cells = sample.to_pylist()
    padded = not any(re.search(r"\b\d\b", cell.split(":")[0]) for cell in cells)
    if given and fits(sample, given):
        return [replace(style, date_format=given, padded=padded)]
    sample = _tidied(sample)
    if matches(sample, _ISO).mean() >= 0.5:
        longest = max(sample.filter(matches(sample, _ISO)).to_pylist(), key=len)
        return [replace(style, date_format=_iso_format(longest))]
    if matches(sample, CLOCK).mean() >= 0.5:
        formats = [next((time for time in _TIME_FORMATS if fits(sample, time)), "%H:%M")]
    else:
        formats = _tried_formats(sample.filter(matches(sample, ANY_DATE)))
        if given:  # it also says whether the day comes first in a column that has times
            formats = [known for known in formats if known[:2] == given[:2]] or formats
    return [replace(style, date_format=known, padded=padded) for known in formats]


def _tried_formats(sample: pa.Array) -> list[str]:
    if not len(sample):
        return []
    days = pc.replace_substring_regex(sample, r"[Tt ]\d\d?:\d\d.*", "")
    times = pc.replace_substring_regex(sample, r"^.*?[Tt ](\d\d?:\d\d)", r"\1")
    time = next((f" {known}" for known in _TIME_FORMATS if fits(times, known)), "")
    return [day + time for day in _DAY_FORMATS if present(_parsed(days, day)).any()]


def _with_any_time(date_format: str | None) -> list[str]:
    if date_format is None:
        return []
    day = re.split(r" ?%[HI]", date_format)[0]
    others = (f"{day} {time}".strip() for time in ("", *_TIME_FORMATS))
    return list(dict.fromkeys(filter(None, (date_format, *others))))


def _tidied(text: pa.Array) -> pa.Array:
    for variant, usual in _VARIANTS.items():
        text = pc.replace_substring_regex(text, variant, usual)
    return text


def _parsed(text: pa.Array, date_format: str, first_year: int = Style.first_year) -> pa.Array:
    # pandas would take `2024` for a date, and `today` for one in any format.
    shape = _YEAR_FIRST if date_format == "ISO8601" else r".*\d.*"
    cells = without(text, ~matches(text, shape)).to_pandas()
    moments = pd.to_datetime(cells, format=date_format, utc=True, errors="coerce", cache=False)
    if "%y" in date_format:
        century, years = pd.DateOffset(years=100), moments.dt.year
        moments = moments.mask(years >= first_year + 100, moments - century)
        moments = moments.mask(years < first_year, moments + century)
    return pa.array(moments).cast(pa.timestamp("us", "UTC"), safe=False)


def _iso_format(example: str) -> str:
    time, zone = re.fullmatch(r"(.?[\d:.]*)(.*)", example[10:]).groups()  # type: ignore[union-attr]
    if not time:
        return "%Y-%m-%d"
    clock = "%H:%M" + ":%S" * (time.count(":") > 1) + ".%f" * ("." in time)
    return f"%Y-%m-%d{time[0]}{clock}" + re.sub(r"\d", "0", zone).replace("-", "+")
