"""What a file cannot say about itself."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from fitgate_expectations.defaults import COLUMN_KINDS
from fitgate_expectations.errors import FitgateError, require_choice
from fitgate_expectations.table.columns import Column
from fitgate_expectations.wording import option


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is left as None is worked out from the file.

    Parameters
    ----------
    gaps : tuple of str
        Extra spellings of a gap. `COLUMN=VALUE` limits one to a column.
    sheet : str or int, optional
        The name of a workbook's sheet, or its position counted from 1.
    header : bool, optional
        Whether the first row of the table names the columns.
    separator : str, optional
        The character between cells, or `tab`.
    decimal : {".", ","}, optional
        The decimal mark of numbers such as 1,234 that can be read both ways.
    date_format : str, optional
        A `strptime` format, tried before the usual ones.
    encoding : str, optional
        The encoding of a text file that is not UTF-8.
    skip_rows : int, optional
        The number of lines above the table.
    text_columns : tuple of str
        Columns that stay text, in which only blanks, `?` and `gaps` are gaps.
    keep_empty_rows : bool, default False
        Whether a row of nothing but gaps is a row, as it is in new data.
    kinds : dict
        Kinds that hold before any guess. A category or an identifier keeps every character.
    columns : dict
        How an earlier table's columns were read, as `Source.settled` has it. These are not guessed.

    Examples
    --------
    >>> from fitgate.files import ReadOptions
    >>> ReadOptions(gaps="pdays=999", decimal=",").gaps
    ('pdays=999',)
    """

    gaps: tuple[str, ...] = ()
    sheet: str | int | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    encoding: str | None = None
    skip_rows: int | None = None
    text_columns: tuple[str, ...] = ()
    keep_empty_rows: bool = False
    kinds: Mapping[str, str] = field(default_factory=dict, hash=False)
    columns: Mapping[str, Column] = field(default_factory=dict, hash=False, repr=False)

    def __post_init__(self) -> None:
        for name in ("gaps", "text_columns"):
            given = getattr(self, name)
            several = given if pd.api.types.is_list_like(given) else [given]
            object.__setattr__(self, name, tuple(map(str, several)))
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        self._require_valid()

    def _require_valid(self) -> None:
        require_choice(option("decimal"), self.decimal, (None, ".", ","))
        separator = self.separator
        if separator is not None and not (
            len(separator) == 1 and separator.isascii() and separator not in '"\r\n\0'
        ):
            raise FitgateError(
                f"{option('separator')} cannot be {separator!r}. "
                "Give one character such as ';', or 'tab'."
            )
        for name, kind in self.kinds.items():
            require_choice(f"The kind of {name!r}", kind, COLUMN_KINDS)
        if not isinstance(self.header, bool | None):
            raise FitgateError(f"header cannot be {self.header!r}. Give True or False.")
        if not isinstance(self.skip_rows, int | None) or (self.skip_rows or 0) < 0:
            raise FitgateError(
                f"{option('skip_rows')} cannot be {self.skip_rows!r}. Give 0 or more."
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except LookupError:
            raise FitgateError(
                f"{option('encoding')} cannot be {self.encoding!r}. "
                "Give a name such as cp1252 or utf-16."
            ) from None
        if self.date_format is not None and not _is_date_format(self.date_format):
            raise FitgateError(
                f"{option('date_format')} cannot be {self.date_format!r}. "
                "Give a format such as %d/%m/%Y."
            )


def _is_date_format(text: str) -> bool:
    try:
        pd.to_datetime(["0"], format=text, errors="coerce")
    except Exception:  # a repeated directive raises re.error, an unknown one ValueError
        return False
    return "%" in text
