"""The phrases that keep messages alike, and name an option as its reader would type it."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_on_command_line: ContextVar[bool] = ContextVar("on_command_line", default=False)
# A flag gives one item of its list at a time.
_SINGULAR = ("ids", "kinds", "gaps", "rates", "mechanisms", "columns")


def listed(names: Iterable[object], most: int = 6) -> str:
    """Quote names for a sentence: `'a', 'b' and 3 more`."""
    quoted = [repr(str(name)) for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1:,} more"]
    return joined(quoted)


def joined(phrases: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,884 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def flag(name: str) -> str:
    """An option's flag: `--allow-leak`."""
    return "--" + (name[:-1] if name in _SINGULAR else name).replace("_", "-")


def option(name: str, value: str | float | None = None) -> str:
    """An option in a piece of advice: `--target-kind class`, or `target_kind="class"` in Python."""
    if not _on_command_line.get():
        spelled = json.dumps(value, ensure_ascii=False) if isinstance(value, str) else value
        return f"`{name}={'' if value is None else spelled}`"
    if value is False:
        return f"`{flag(f'no_{name}')}`"
    return f"`{flag(name)}{'' if value is None or value is True else f' {value}'}`"


def command(name: str) -> str:
    """A command in a piece of advice: `fitgate fix`, or `fitgate.fix` in Python."""
    return f"`fitgate{' ' if _on_command_line.get() else '.'}{name}`"


@contextmanager
def for_command_line() -> Iterator[None]:
    """Within this block, advice names flags and commands."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)
