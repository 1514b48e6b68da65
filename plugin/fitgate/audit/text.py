"""Turns any name or value into text that MLflow accepts, and shows as it was written."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fitgate.audit.isolation import without_secrets
from fitgate.core.json_values import jsonable

_LONGEST_KEY = 250
_LONGEST_VALUE = 6000
_LONGEST_DESCRIPTION = 7800
_NOT_IN_KEYS = re.compile(r"[^\w .-]|^\.")
# Markup, and whatever starts a link, a mention or an emoji. An underscore inside a word is neither.
_MARKUP = re.compile(r"[&<>\[\]*`|\\~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.I)


def safe_key(name: str) -> str:
    """A legal key for a param, metric or tag. Different names give different keys."""
    key = _NOT_IN_KEYS.sub("_", name)
    if key == name and 0 < len(key) <= _LONGEST_KEY:
        return key
    return f"{key[: _LONGEST_KEY - 9]}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"


def safe_value(value: Any) -> str:
    """A param's or tag's value: lists and mappings as JSON, and no password or excess length."""
    if isinstance(value, list | tuple | Mapping):
        value = json.dumps(jsonable(value), ensure_ascii=False, default=str)
    text = storable(without_secrets(str(value)))
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."


def storable(text: str) -> str:
    """The text without what a database refuses: NUL, and halves of surrogate pairs."""
    return text.replace("\0", "\\x00").encode(errors="backslashreplace").decode()


def literal(text: object) -> str:
    """Markdown that shows the text as it is, on one line."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", " ".join(str(text).splitlines()))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """The lines of a table whose cells stay text."""
    lines = [header, *([literal(cell) for cell in row] for row in rows)]
    # The UI leaves no room between cells.
    head, *body = (f"| {' | '.join(f'{cell}&emsp;' for cell in line)} |" for line in lines)
    return [head, f"{'|---' * len(header)}|", *body]


def description(lines: Iterable[str]) -> str:
    """As many whole lines as a run's description can hold."""
    text = storable("\n".join(lines))
    if len(text) <= _LONGEST_DESCRIPTION:
        return text
    kept = text[:_LONGEST_DESCRIPTION].rpartition("\n")[0]
    return f"{kept}\n\nThe rest is in the artifacts."
