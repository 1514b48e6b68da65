"""Compiles loops that release the GIL, for `threads.in_threads` to run.

Numba's own `parallel=True` compiles several times slower and does not survive a fork.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(*, fastmath: bool | set[str] = False) -> Callable[[Function], Function]:
    """Compile a loop on first use, and cache it wherever a folder is writable.

    A kernel cannot allocate: its caller passes any scratch arrays. So it counts no references,
    which would slow both its compiling and each slice that it takes.
    """

    def compile_lazily(function: Function) -> Function:
        options: dict[str, Any] = {"nogil": True, "fastmath": fastmath, "error_model": "numpy"}
        options |= {"_nrt": False, "no_cfunc_wrapper": True, "no_rewrites": True}
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # a read-only install with a read-only home
            return cast(Function, numba.njit(**options)(function))

    return compile_lazily


def read_only(column: ArrayLike) -> NDArray[np.float64]:
    """A column as one type of array, so that a kernel that reads it is compiled once."""
    cells = np.ascontiguousarray(column, float).view()
    cells.flags.writeable = False
    return cells
