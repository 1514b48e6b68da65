"""`fitgate why` and `fitgate verify`, which only read a recorded run."""

from typing import Annotated

import typer

from fitgate.cli.flags import Data, Run
from fitgate.cli.output import FAILED, PASSED, progress, show


def why(run: Run, column: Annotated[str, typer.Argument(help="A column's name.")]) -> int:
    """Say what a recorded repair did to a column, and why."""
    from fitgate.audit.load import load
    from fitgate.report.console import harmless

    show(*map(harmless, load(run).why(column)))
    return PASSED


def verify(run: Run, data: Data) -> int:
    """Replay a recorded run on a table, and compare the digests."""
    with progress():
        from fitgate.audit.verify import verify as replay
        from fitgate.report.console import harmless

        verification = replay(run, data)
    show(*map(harmless, verification.messages))
    return PASSED if verification.passed else FAILED
