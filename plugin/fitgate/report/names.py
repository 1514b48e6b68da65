"""Shortens the names on a page, and keeps them apart."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

_MOST_TOGETHER = 6
_columns: ContextVar[tuple[str, ...]] = ContextVar("columns", default=())


@contextmanager
def telling_apart(columns: Iterable[str]) -> Iterator[None]:
    """Within this block, columns that would be shortened alike get their numbers too."""
    token = _columns.set(tuple(columns))
    try:
        yield
    finally:
        _columns.reset(token)


def shortened(name: str, most: int = 40) -> str:
    """A name without its middle, since long names tend to differ at their ends."""
    if len(name) <= most:
        return name
    return _numbered_twins(_columns.get(), most).get(name) or _without_middle(name, most)


def together(names: Sequence[str]) -> str:
    """The label of a pair or a set of columns."""
    shown = [shortened(name, max(18, 54 // len(names))) for name in names[:_MOST_TOGETHER]]
    rest = len(names) - len(shown)
    return " + ".join([*shown, f"{rest:,} more"] if rest else shown)


def _without_middle(name: str, most: int) -> str:
    tail = (most - 1) // 2
    return name if len(name) <= most else f"{name[: most - 1 - tail]}…{name[-tail:]}"


@lru_cache(maxsize=16)
def _numbered_twins(columns: tuple[str, ...], most: int) -> dict[str, str]:
    uses = Counter(_without_middle(name, most) for name in columns)
    return {
        name: f"{_without_middle(name, most - 4)} #{number}"
        for number, name in enumerate(columns, 1)
        if uses[_without_middle(name, most)] > 1
    }
