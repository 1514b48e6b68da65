"""The one thread pool. It is short-lived, so that it survives a fork."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

Result = TypeVar("Result")

# On fewer rows, NumPy's steps are so brief that threads only fight over the GIL.
_FEWEST_SHARED_ROWS = 20_000
_in_pool = ContextVar("in_pool", default=False)


def thread_count() -> int:
    """The usable cores, or `NUMBA_NUM_THREADS`, which joblib sets in its workers."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("NUMBA_NUM_THREADS") or usable or 1))


def in_threads(
    work: Callable[..., Result], *arguments: Iterable[Any], rows: int | None = None
) -> list[Result]:
    """`map` on a thread pool. Each call sees the caller's context variables.

    Calls that are many small steps on one column give its `rows`, and stay on one
    thread if those are few.
    """
    calls = list(zip(*arguments, strict=True))
    is_short = rows is not None and rows < _FEWEST_SHARED_ROWS
    workers = 1 if is_short else min(thread_count(), len(calls))
    if workers <= 1 or _in_pool.get():  # a pool within a pool has no core to gain
        return [work(*call) for call in calls]
    context = copy_context()
    context.run(_in_pool.set, True)
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(lambda call: context.copy().run(work, *call), calls))


def blocks(length: int, size: int) -> list[slice]:
    """Cut a range into fixed blocks, so that no result depends on the number of threads."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
