"""Lets the command tidy up before SIGTERM takes its usual course. The library handles no signal."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Terminated(SystemExit):
    """Unwinds the stack, so that runs are marked as killed and temporary files are removed."""


def _unwind(number: int, frame: FrameType | None) -> None:
    raise Terminated(128 + number)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """A block that SIGTERM unwinds, unless whoever started the process handles or ignores it."""
    if signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _unwind)
    try:
        try:
            yield
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    except Terminated:
        signal.raise_signal(signal.SIGTERM)
        raise
