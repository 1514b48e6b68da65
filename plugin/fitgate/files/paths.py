"""What a file's name says of its format, and opening it safely."""

import bz2
import io
import lzma
import os
import secrets
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import counted

PathLike = str | os.PathLike[str]

_TEXT_FORMATS = {
    ".csv": "csv",
    ".txt": "csv",
    ".data": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".arff": "arff",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
}
_READ_ONLY = (".xls", ".xlsm", ".xlsb", ".ods")
_BINARY_FORMATS = {
    ".parquet": "parquet",
    ".pq": "parquet",
    **dict.fromkeys((".xlsx", *_READ_ONLY), "excel"),
}
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zip")
_ARROW_CODECS = {".gz": "gzip", ".zst": "zstd"}


def format_of(path: Path) -> str:
    """One of csv, tsv, arff, jsonl, parquet and excel, by the suffix in any letter case."""
    suffix = path.suffix.lower()
    if suffix in _COMPRESSIONS:
        found = _TEXT_FORMATS.get(Path(path.stem).suffix.lower())
    else:
        found = (_TEXT_FORMATS | _BINARY_FORMATS).get(suffix)
    if found is None:
        raise FitgateError(
            f"The name {path.name!r} does not tell the file's format. End it in .csv, .tsv, "
            ".jsonl or .arff (then .gz, .bz2, .xz, .zst or .zip if compressed), .parquet or .xlsx."
        )
    return found


def require_writable(path: PathLike, *, input_path: PathLike | None = None) -> None:
    """Refuse an output that has an unknown suffix or no folder, or that is the input."""
    path = Path(path).expanduser()
    format_of(path)
    if path.suffix.lower() in _READ_ONLY:
        raise FitgateError(f"{path.suffix} workbooks can only be read. End the name in .xlsx.")
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        raise FitgateError(f"There is no folder {str(path.parent)!r}. Create it first.")
    with _explaining_failure(path):
        if path.is_dir():
            raise FitgateError(f"{str(path)!r} is a folder. Name a file for the output.")
        if not os.access(path.parent, os.W_OK):
            raise FitgateError(f"The folder {str(path.parent)!r} is read-only. Choose another.")
        read = Path(input_path).expanduser() if input_path else None
        if read and read.exists() and path.exists() and path.samefile(read):
            raise FitgateError(
                f"The output {str(path)!r} is the input, which is never overwritten. "
                "Choose another name."
            )


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Give a temporary path beside `path`, which takes its name once the block has succeeded."""
    final = Path(path).expanduser()
    temporary = final.parent / f".fitgate-{secrets.token_hex(8)}.part"
    with _explaining_failure(final):
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(final)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FitgateError(
            f"Could not write {str(path)!r}: {error.strerror or error}. "
            "Check the folder's permissions and free space."
        ) from error


def open_bytes(path: Path) -> Any:
    """The file's bytes, decompressed as its name implies."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return _only_member(path)
    if suffix in (".xz", ".bz2"):
        return (lzma if suffix == ".xz" else bz2).open(path)
    return pa.input_stream(str(path), compression=_ARROW_CODECS.get(suffix))


def open_text(path: Path, encoding: str | None) -> IO[str]:
    """The file's text, with its own line ends."""
    return io.TextIOWrapper(open_bytes(path), encoding or "utf-8-sig", newline="")


@contextmanager
def create_bytes(temporary: Path, final: Path) -> Iterator[Any]:
    """A stream into `temporary`, compressed as the name `final` implies. It holds no timestamp."""
    suffix = final.suffix.lower()
    if suffix == ".zip":
        member = zipfile.ZipInfo(final.stem)
        member.compress_type = zipfile.ZIP_DEFLATED
        with (
            zipfile.ZipFile(temporary, "w") as archive,
            archive.open(member, "w", force_zip64=True) as stream,
        ):
            yield stream
    elif suffix in (".xz", ".bz2"):
        with (lzma if suffix == ".xz" else bz2).open(temporary, "wb") as packed:
            yield packed
    else:
        with pa.output_stream(str(temporary), compression=_ARROW_CODECS.get(suffix)) as native:
            yield native


def _only_member(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise FitgateError(
                f"{path.name!r} holds {counted(len(names), 'file')}. Unpack it and name one."
            )
        return archive.open(names[0])
