"""Compiles loops that release the GIL, for `threads.in_threads` to run.

Numba's own `parallel=True` compiles several times slower and does not survive a fork.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, fastmath: bool | set[str] = False) -> Callable[[Function], Function]:
    """Compile a loop on first use, and cache it wherever a folder is writable."""

    def compile_lazily(function: Function) -> Function:
        options: dict[str, Any] = {"nogil": True, "fastmath": fastmath, "error_model": "numpy"}
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # a read-only install with a read-only home
            return cast(Function, numba.njit(**options)(function))

    return compile_lazily
