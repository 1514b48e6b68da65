"""What the commands print, and the status that they end with."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from fitgate.core.settings import CommandSettings
from fitgate_expectations.progress import listening

if TYPE_CHECKING:
    from rich.console import RenderableType

PASSED, FAILED, CANNOT_RUN, NOT_RECORDED = range(4)
#: The options that say how to report a verdict.
REPORTS = ("json", "report", "junit")


def complain(message: str) -> None:
    """One line on standard error."""
    from fitgate.report.console import harmless

    print(f"fitgate: {harmless(' '.join(message.splitlines()))}", file=sys.stderr)


def show(*parts: RenderableType) -> None:
    """Print to standard output."""
    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    # A log has no width of its own, and 80 columns would wrap every message.
    console.width = min(console.width, 120) if console.is_terminal else 120
    with console.capture() as captured:
        for part in parts:
            console.print(part)
    text = "\n".join(map(str.rstrip, captured.get().splitlines()))
    print(text.encode(console.encoding, "backslashreplace").decode(console.encoding))


@contextmanager
def progress() -> Iterator[None]:
    """A spinner that names the current stage, on a terminal's standard error."""
    from rich.console import Console
    from rich.text import Text

    from fitgate.report.console import harmless

    with (
        Console(stderr=True).status("Starting") as status,
        listening(lambda stage: status.update(Text(harmless(stage)))),
    ):
        yield


def conclude(result: Any, files: CommandSettings, *view: RenderableType) -> int:
    """Write the reports, print the result, and return the exit status."""
    if files.report:
        result.to_html(files.report)
    if files.json:
        print(json.dumps(result.to_dict(), allow_nan=False, indent=2))
    else:
        show(*view)
    if result.recording_error:
        complain(result.recording_error)
    if not getattr(result, "passed", True):
        return FAILED
    return NOT_RECORDED if result.recording_error else PASSED
