"""Names the files that a command writes, and refuses before any work those that it must not."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from fitgate.core.config import CONFIG_FILE
from fitgate.core.settings import CommandSettings
from fitgate_expectations.errors import FitgateError

if TYPE_CHECKING:
    from fitgate.files.locations import Location, PathLike


def require_distinct_files(data: PathLike, files: CommandSettings) -> None:
    """Refuse a report that cannot be written, or would harm another file."""
    from fitgate.files import locate
    from fitgate.files.paths import lies_in, require_room

    # A store that this very run creates is no database yet.
    store = os.environ.get("MLFLOW_TRACKING_URI", "").partition(":///")[2].partition("?")[0]
    needed = (data, files.output, files.suite, files.against, CONFIG_FILE, store or "mlflow.db")
    taken = [locate(name) for name in needed if name]
    for place in map(locate, filter(None, (files.report, files.junit))):
        require_room(place)
        if any(lies_in(place, other) for other in taken):
            raise FitgateError(
                f"Writing {place} would overwrite another file of this run. Rename it."
            )
        taken.append(place)


def writable(data: PathLike, path: PathLike | None) -> Location:
    """The place of an output table, if it can be written."""
    from fitgate.files import locate, require_writable

    if path is None:
        raise FitgateError("Name the file to write with `-o`, such as `-o repaired.csv`.")
    require_writable(path, input_path=data)
    return locate(path)


def beside(output: PathLike, label: str, suffix: str | None = None) -> Location:
    """`fitgate.files.beside`, for commands, which import no pandas before they run."""
    from fitgate import files

    return files.beside(output, label, suffix)
