"""Keeps MLflow's logging and autologging out of our calls, and passwords out of our text."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from mlflow.utils import autologging_utils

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
        flags: Any = autologging_utils
        with self._lock:
            self._holders += 1
            if flags._AUTOLOGGING_GLOBALLY_DISABLED is not self:
                self._previous = flags._AUTOLOGGING_GLOBALLY_DISABLED
                flags._AUTOLOGGING_GLOBALLY_DISABLED = self

    def __exit__(self, *_: object) -> None:
        flags: Any = autologging_utils
        with self._lock:
            self._holders -= 1
            if not self._holders and flags._AUTOLOGGING_GLOBALLY_DISABLED is self:
                flags._AUTOLOGGING_GLOBALLY_DISABLED = self._previous


_autolog_switch = _AutologSwitch()


def _is_from_outside(_: logging.LogRecord) -> bool:
    return not _inside.get()


@contextmanager
def quietly() -> Iterator[None]:
    """In this thread, MLflow neither autologs nor writes log lines."""
    for handler in logging.getLogger("mlflow").handlers:
        handler.addFilter(_is_from_outside)
    token = _inside.set(True)
    try:
        with _autolog_switch:
            yield
    finally:
        _inside.reset(token)
