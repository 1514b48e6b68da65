"""Opens text files, compressed as their names imply, and never holds an overlong line."""

import bz2
import io
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.limits import MAX_CELL_CHARACTERS, MAX_LINE_CHARACTERS
from fitgate_expectations.wording import counted

# Unlike `gzip`, Arrow writes no timestamp, so the same table gives the same bytes.
_ARROW_CODECS = {".gz": "gzip", ".zst": "zstd"}
_MODULES: dict[str, Any] = {".bz2": bz2, ".xz": lzma}


def open_bytes(path: Path, encoding: str | None = None) -> Any:
    """The file's bytes, decompressed, and turned into UTF-8 if they are in another encoding."""
    if encoding:
        return io.BufferedReader(
            pa.transcoding_input_stream(pa.input_stream(open_bytes(path)), encoding, "utf-8")
        )
    suffix = path.suffix.lower()
    if suffix in _ARROW_CODECS:
        return io.BufferedReader(pa.input_stream(str(path), _ARROW_CODECS[suffix]))
    if suffix != ".zip":
        return _MODULES.get(suffix, io).open(path, "rb")
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        if len(names) != 1:
            raise FitgateError(
                f"{path.name!r} holds {counted(len(names), 'file')}. Unpack it and name one."
            )
        return archive.open(names[0])


def read_lines(path: Path, encoding: str | None) -> Iterator[str]:
    """The file's lines, with their own ends."""
    with io.TextIOWrapper(open_bytes(path), encoding or "utf-8-sig", newline="") as text:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise FitgateError(
                    f"Line {number:,} is longer than {MAX_LINE_CHARACTERS >> 20} MB, and the limit "
                    f"for a cell is {MAX_CELL_CHARACTERS:,} characters. Shorten it."
                )
            if number == 1 and "\0" in line:  # UTF-16 passes for UTF-8 with NULs between
                raise UnicodeError
            yield line


@contextmanager
def compressing(file: IO[bytes], name: str) -> Iterator[Any]:
    """A stream into an open file, which stays open."""
    suffix = PurePath(name).suffix.lower()
    if suffix in _ARROW_CODECS:
        with open(file.fileno(), "wb", closefd=False) as same:  # noqa: SIM117 (Arrow closes it)
            with pa.output_stream(same, _ARROW_CODECS[suffix]) as stream:
                yield stream
    elif suffix in _MODULES:
        with _MODULES[suffix].open(file, "wb") as stream:
            yield stream
    elif suffix == ".zip":
        member = zipfile.ZipInfo(PurePath(name).stem)
        member.compress_type = zipfile.ZIP_DEFLATED
        with (
            zipfile.ZipFile(file, "w") as archive,
            archive.open(member, "w", force_zip64=True) as s,
        ):
            yield s
    else:
        yield file
