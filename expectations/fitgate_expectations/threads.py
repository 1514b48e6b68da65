"""The one way to use threads. They are short-lived, so that they survive a fork."""

import operator
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from itertools import count
from typing import Any, TypeVar

Result = TypeVar("Result")
Other = TypeVar("Other")

# On fewer rows, NumPy's steps are so brief that threads only fight over the GIL.
_FEWEST_SHARED_ROWS = 20_000


class _Cores:
    """The cores that a call of `in_threads` shares with all the calls inside it."""

    def __init__(self) -> None:
        self.idle, self.interrupted, self._lock = thread_count() - 1, False, threading.Lock()

    def take(self, most: int) -> int:
        with self._lock:
            taken = max(0, min(most, self.idle))
            self.idle -= taken
        return taken

    def add(self, cores: int) -> None:
        with self._lock:
            self.idle += cores


_cores: ContextVar[_Cores | None] = ContextVar("cores", default=None)


def thread_count() -> int:
    """The usable cores, or `NUMBA_NUM_THREADS`, which joblib sets in its workers."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("NUMBA_NUM_THREADS") or usable or 1))


def in_threads(
    work: Callable[..., Result], *arguments: Iterable[Any], rows: int | None = None
) -> list[Result]:
    """`map`, helped by a thread on each core that is idle, or that falls idle on the way.

    Each call sees the caller's context variables, and the first in order to fail is raised.
    Calls that are many small steps on one column give its `rows`, and stay on one thread if those
    are few.
    """
    calls = list(zip(*arguments, strict=True))
    if len(calls) < 2 or (rows is not None and rows < _FEWEST_SHARED_ROWS):
        return [work(*call) for call in calls]
    cores, context, turns = _cores.get() or _Cores(), copy_context(), count()
    context.run(_cores.set, cores)
    results: dict[int, Result] = {}
    errors: dict[int, Exception] = {}
    helpers: list[Future[None]] = []

    def take_turn(turn: int) -> None:
        try:
            results[turn] = context.copy().run(work, *calls[turn])
        except Exception as error:
            errors[turn] = error

    def open_turns() -> Iterator[int]:
        while not (errors or cores.interrupted) and (turn := next(turns)) < len(calls):
            yield turn
        cores.add(1)

    def help_out() -> None:
        for turn in open_turns():
            take_turn(turn)

    with ThreadPoolExecutor(len(calls)) as pool:
        try:
            for turn in open_turns():
                helpers += [pool.submit(help_out) for _ in range(cores.take(len(calls) - 1 - turn))]
                take_turn(turn)
            for helper in helpers:
                helper.result()
        except BaseException:  # such as Ctrl-C, which must not wait for the helpers' long work
            cores.interrupted = True
            raise
    cores.add(-1)  # it lent its own while it waited
    if errors or cores.interrupted:
        raise errors[min(errors)] if errors else CancelledError
    return [results[turn] for turn in range(len(calls))]


def at_once(
    first: Callable[[], Result], second: Callable[[], Other], rows: int | None = None
) -> tuple[Result, Other]:
    """The results of two calls that `in_threads` makes."""
    one, other = in_threads(operator.call, (first, second), rows=rows)
    return one, other


def blocks(length: int, size: int) -> list[slice]:
    """Cut a range into fixed blocks, so that no result depends on the number of threads."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
