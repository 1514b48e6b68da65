"""Where a table lies: on this machine, or at a URL, which fsspec reaches."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from fitgate_expectations.errors import FitgateError

# A password may hold a slash, and a port is no password. Azure has its container before the @.
_URL = re.compile(
    r"(?P<start>(?:abfs|wasb)s?://[\w-]+@|[a-z][a-z0-9+.-]+://)"
    r"(?P<user>[^/?#]*@|[^/:?#]+:(?!\d+/)[^@]*@)?(?P<place>[^?#]*)(?P<query>.*)",
    re.IGNORECASE | re.DOTALL,
)


class Url:
    """A remote file or folder, with the few methods of `Path` that outputs need.

    As text it has no user, password or query, so it is safe to print and to record.

    Parameters
    ----------
    address : str
        Any URL that fsspec knows.

    Examples
    --------
    >>> url = Url("https://ann:secret@data.example/churn.csv?signature=1")
    >>> str(url), url.name
    ('https://data.example/churn.csv', 'churn.csv')
    """

    def __init__(self, address: str) -> None:
        parts = _URL.fullmatch(address)
        if parts is None:
            raise FitgateError("A URL has to start with its scheme, such as s3:// or https://.")
        self._start, self._user, place, self._query = parts.groups("")
        self._place = place.rstrip("/")
        self.name = self._place.rpartition("/")[2]
        self.suffix = PurePosixPath(self.name).suffix
        self.is_web = self._start.lower() in ("http://", "https://")

    def __str__(self) -> str:
        return self._start + self._place

    def __repr__(self) -> str:
        return f"Url({str(self)!r})"

    def absolute(self) -> "Url":
        """Itself, since a URL is never relative."""
        return self

    def with_name(self, name: str) -> "Url":
        """Another file in the same folder."""
        folder = self._place.removesuffix(self.name)
        return Url(self._start + self._user + folder + name + self._query)

    def exists(self) -> bool:
        """Whether anything lies there."""
        with self.reached("look for") as (store, key):
            return bool(store.exists(key))

    def unlink(self, missing_ok: bool = False) -> None:
        """Remove the file."""
        if not missing_ok or self.exists():
            with self.reached("remove") as (store, key):
                store.rm_file(key)

    def download(self, folder: Path) -> Path:
        """Copy the file, or all the files under it, into a local folder."""
        copy = folder / self.name
        with self.reached("read") as (store, key):
            if self.is_web or store.isfile(key):
                store.get_file(key, str(copy))
                return copy
            for found in store.find(key):
                parts = PurePosixPath(found).relative_to(key).parts
                if parts and not found.endswith("/") and ".." not in parts:
                    copy.joinpath(*parts).parent.mkdir(parents=True, exist_ok=True)
                    store.get_file(found, str(copy.joinpath(*parts)))
            if not copy.exists():
                store.info(key)  # raises the cause, which `isfile` and `find` swallow
        return copy

    @contextmanager
    def reached(self, verb: str) -> Iterator[tuple[Any, str]]:
        """The fsspec file system and the key in it. Its errors come out without credentials."""
        import fsspec

        address = self._start + self._user + self._place + self._query
        try:
            yield fsspec.url_to_fs(address, skip_instance_cache=True, use_listings_cache=False)
            return
        except ImportError as error:
            cause = f"{error}."
        except Exception as error:  # each store has errors of its own
            cause = f"{self._cause(error)}. Check the address and your credentials."
        raise FitgateError(f"Could not {verb} {str(self)!r}: {cause}") from None

    def _cause(self, error: Exception) -> str:
        if isinstance(error, FileNotFoundError):
            return "there is no such file or bucket"
        if isinstance(status := getattr(error, "status", None), int):
            return f"the server answered {status}"
        cause = re.sub(r"\S+://\S+", "the address", str(error).partition("\n")[0])
        secrets = re.split("[:@?&#=]", self._user + self._query)
        for secret in sorted({*secrets, *map(unquote, secrets)}, key=len, reverse=True):
            cause = cause.replace(secret, "***") if len(secret) > 2 else cause
        return cause.rstrip(".") or type(error).__name__


Location = Path | Url
PathLike = str | os.PathLike[str] | Url


def locate(path: PathLike) -> Location:
    """What a user typed, as a local path or as a URL that hides its credentials.

    Parameters
    ----------
    path : str, Path or Url

    Examples
    --------
    >>> locate("s3://bucket/churn.csv?versionId=7")
    Url('s3://bucket/churn.csv')
    >>> locate("data/churn.csv").name
    'churn.csv'
    """
    if isinstance(path, Url):
        return path
    if str(path).startswith("file://"):
        return Path(str(path).removeprefix("file://"))
    return Url(str(path)) if _URL.match(str(path)) else Path(path).expanduser()
