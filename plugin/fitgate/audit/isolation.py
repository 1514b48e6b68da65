"""Keeps MLflow's logging and autologging out of our calls, and passwords out of our text."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from fitgate.audit.mlflow_internals import autologging_flag, set_autologging_flag

_inside: ContextVar[bool] = ContextVar("inside", default=False)
_IN_URL = re.compile(r"(://[^/:@\s]*:)\S*@")
_IN_QUERY = re.compile(r"(?i)((?:password|pwd|token|secret|signature|credential)(?:=|%3D))[^&;\s]+")
_SECRET_VARIABLES = ("MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")


def without_secrets(text: str) -> str:
    """The text with `***` for a password in a URL, and for MLflow's own credentials."""
    for secret in filter(None, map(os.environ.get, _SECRET_VARIABLES)):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return _IN_QUERY.sub(r"\1***", _IN_URL.sub(r"\1***@", text))


class _AutologSwitch:
    """Stands in for MLflow's process-wide flag, so that the user's other threads still autolog."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._previous: Any = False

    def __bool__(self) -> bool:
        return _inside.get() or bool(self._previous)

    def __enter__(self) -> None:
        with self._lock:
            self._holders += 1
            if autologging_flag() is not self:
                self._previous = autologging_flag()
                set_autologging_flag(self)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders and autologging_flag() is self:
                set_autologging_flag(self._previous)


_autolog_switch = _AutologSwitch()


@contextmanager
def without_log_lines() -> Iterator[None]:
    """In this thread, MLflow writes no log lines. Its handlers are left as they were."""
    thread, handlers = threading.get_ident(), logging.getLogger("mlflow").handlers[:]

    def is_from_elsewhere(record: logging.LogRecord) -> bool:
        return record.thread != thread

    for handler in handlers:
        handler.addFilter(is_from_elsewhere)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(is_from_elsewhere)


@contextmanager
def quietly() -> Iterator[None]:
    """In this thread, MLflow neither autologs nor writes log lines."""
    token = _inside.set(True)
    try:
        with _autolog_switch, without_log_lines():
            yield
    finally:
        _inside.reset(token)
