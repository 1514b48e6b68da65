"""What a file's name says of its format, and which names may be written."""

import os
from pathlib import Path, PurePath

from fitgate.files.atomic import explaining_failure, require_no_database
from fitgate.files.locations import Location, PathLike, Url, locate
from fitgate_expectations.errors import FitgateError

_TEXT_FORMATS = {
    **dict.fromkeys((".csv", ".txt", ".data"), "csv"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".arff": "arff",
}
_READ_ONLY = (".xls", ".xlsm", ".xlsb", ".ods")
_BINARY_FORMATS = {
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".xlsx", *_READ_ONLY), "excel"),
}
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")


def format_of(path: Location) -> str:
    """One of csv, tsv, arff, jsonl, parquet and excel, by the suffix in any letter case."""
    name = PurePath(path.name.lower())
    if name.suffix in _COMPRESSIONS:
        found = _TEXT_FORMATS.get(PurePath(name.stem).suffix)
    else:
        found = (_TEXT_FORMATS | _BINARY_FORMATS).get(name.suffix)
    if found is None:
        raise FitgateError(
            f"The name {path.name!r} does not tell the file's format. End it in .csv, .tsv, "
            ".jsonl or .arff (then .gz, .bz2, .xz, .zst or .zip if compressed), .parquet or .xlsx."
        )
    return found


def beside(path: PathLike, label: str, suffix: str | None = None) -> Location:
    """Name a file that belongs with an output.

    Parameters
    ----------
    path : str, Path or Url
    label : str
        What goes between the output's name and its suffix.
    suffix : str, optional
        The new file's suffix, if it is not the output's.

    Examples
    --------
    >>> beside("out.csv.gz", "1").name, beside("out.parquet", "weights", ".csv").name
    ('out.1.csv.gz', 'out.weights.csv')
    """
    place = locate(path)
    packed = place.suffix.lower() in _COMPRESSIONS
    own = "".join(PurePath(place.name).suffixes[-2 if packed else -1 :])
    return place.with_name(f"{place.name.removesuffix(own)}.{label}{suffix or own}")


def require_writable(path: PathLike, *, input_path: PathLike | None = None) -> None:
    """Refuse an output table that cannot be written, or that would harm the input.

    Parameters
    ----------
    path : str, Path or Url
    input_path : str, Path or Url, optional
        The file or folder that was read.

    Examples
    --------
    >>> require_writable("out.xls")
    Traceback (most recent call last):
    fitgate_expectations.errors.FitgateError: .xls workbooks can only be read. End it in .xlsx.
    """
    place = locate(path)
    format_of(place)
    if place.suffix.lower() in _READ_ONLY:
        raise FitgateError(f"{place.suffix} workbooks can only be read. End it in .xlsx.")
    require_room(place)
    if input_path and lies_in(place, locate(input_path)):
        raise FitgateError(
            f"The output {str(place)!r} is the input or lies in it, and the input is never "
            "changed. Choose another name."
        )


def require_room(place: Location) -> None:
    """Refuse a place where no file can be written."""
    if isinstance(place, Url):
        if place.is_web:
            raise FitgateError(f"{str(place)!r} can only be read. Write to a file or a bucket.")
        with place.reached("write"):  # the store's package may not be installed
            return
    with explaining_failure(place):
        folder = Path(os.path.realpath(place)).parent if place.is_symlink() else place.parent
        if place.is_dir():
            raise FitgateError(f"{str(place)!r} is a folder. Name a file for the output.")
        if place.exists() and not place.is_file():
            return
        if not folder.is_dir():
            raise FitgateError(f"There is no folder {str(folder)!r}. Create it first.")
        if not os.access(folder, os.W_OK):
            raise FitgateError(f"The folder {str(folder)!r} is read-only. Choose another.")
        require_no_database(place)


def lies_in(inner: Location, outer: Location) -> bool:
    """Whether a file is another, under any of its names, or lies in that folder."""
    if isinstance(inner, Url) or isinstance(outer, Url):
        return f"{inner}/".startswith(f"{outer}/")
    real = Path(os.path.realpath(inner))
    if not os.path.exists(outer):  # noqa: PTH110 (Path.exists raises on an overlong name)
        return real == Path(os.path.realpath(outer))
    names = (real, *real.parents, *Path(os.path.realpath(inner.parent), "_").parents)
    return any(name.exists() and name.samefile(outer) for name in names)
