"""Makes a file appear whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from fitgate.files.locations import Location, PathLike, Url, locate
from fitgate_expectations.errors import FitgateError


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Give a temporary path, whose file takes the place of `path` once the block has succeeded.

    Parameters
    ----------
    path : str, Path or Url
        A link is followed, and a file that is replaced passes on its owner and permissions.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     with atomic_path(f"{folder}/note.txt") as temporary:
    ...         _ = temporary.write_text("whole")
    ...     [file.name for file in Path(folder).iterdir()]
    ['note.txt']
    """
    place = locate(path)
    with explaining_failure(place):
        if isinstance(place, Url):
            with TemporaryDirectory() as folder:
                yield Path(folder, place.name)
                with place.reached("write") as (store, key):
                    store.put_file(str(Path(folder, place.name)), key)
        elif _is_device(place):
            yield place
        else:
            with _replacing(place) as temporary:
                temporary.touch(0o600 if place.exists() else 0o666)
                yield temporary


@contextmanager
def atomic_file(path: PathLike) -> Iterator[BinaryIO]:
    """As `atomic_path`, but give an open file, of which on Linux even a kill leaves no trace.

    Parameters
    ----------
    path : str, Path or Url

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder, atomic_file(f"{folder}/note.txt") as file:
    ...     _ = file.write(b"half")
    ...     Path(folder, "note.txt").exists()
    False
    """
    place = locate(path)
    with explaining_failure(place):
        require_no_database(place)
        if isinstance(place, Url) or (nameless := _open_nameless(place)) is None:
            with atomic_path(place) as temporary, temporary.open("wb") as file:
                yield file
            return
        with os.fdopen(nameless, "wb") as file, _replacing(place) as temporary:
            yield file
            file.flush()
            os.fsync(nameless)
            # Only when it is given a descriptor does `link` follow the link in /proc.
            os.link(f"/proc/self/fd/{nameless}", temporary, src_dir_fd=nameless)


def _open_nameless(path: Path) -> int | None:
    """A file in the path's folder that has no name yet, where the file system offers that."""
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir() and not _is_device(path):
        with suppress(OSError):
            folder, mode = Path(os.path.realpath(path)).parent, 0o600 if path.exists() else 0o666
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)
    return None


def _is_device(path: Path) -> bool:
    """Whether this is a pipe or the like, which is written to and never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    final = Path(os.path.realpath(path))
    temporary = final.with_name(f".fitgate-{secrets.token_hex(8)}.part")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if final.exists():
            old = final.stat()
            for owner in ((-1, old.st_gid), (old.st_uid, -1)) if hasattr(os, "chown") else ():
                with suppress(OSError):  # not everyone may give a file away
                    os.chown(temporary, *owner)
            temporary.chmod(stat.S_IMODE(old.st_mode))
        temporary.replace(final)
    finally:
        temporary.unlink(missing_ok=True)


def require_no_database(place: Location) -> None:
    """Refuse to overwrite a SQLite file, such as an MLflow store."""
    if isinstance(place, Path) and place.is_file() and os.access(place, os.R_OK):
        with place.open("rb") as file:
            if file.read(16) == b"SQLite format 3\0":
                raise FitgateError(
                    f"{str(place)!r} is a database, which is never overwritten. "
                    "Choose another name."
                )


@contextmanager
def explaining_failure(place: Location) -> Iterator[None]:
    """Turn the system's refusal to write into one line."""
    try:
        yield
    except OSError as error:
        raise FitgateError(
            f"Could not write {str(place)!r}: {error.strerror or error}. "
            "Check the folder's permissions and free space."
        ) from error
