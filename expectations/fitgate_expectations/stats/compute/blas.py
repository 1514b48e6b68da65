"""Keeps BLAS on one thread while our own threads, or many small products, do the work.

NumPy and SciPy each bring a pool of BLAS threads that spin between calls. Left on, they made EM
ten times slower, and its rounding depended on their number.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before the controller looks for it)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """A context or decorator. The limit is process-wide, so the last thread out lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.callback(_controller().limit(limits=1, user_api="blas").restore_original_limits)
            _release_control()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
                _release_control()


def _release_control() -> None:
    """From 3.8, threadpoolctl ignores all but the thread that first set a limit, until told."""
    for library in _controller().lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()
