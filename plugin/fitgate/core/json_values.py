"""Turns records into values that strict JSON can hold."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def _spell_float(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else f"{'-' if value < 0 else ''}Infinity"
    return value


def jsonable(
    value: Any, leaf: Callable[[Any], Any] = _spell_float, key: Callable[[Any], str] = str
) -> Any:
    """Records as dicts, tuples as lists, NaN as None and infinity as the text "Infinity".

    A format that must give the same values back passes its own `leaf` and `key`.
    """
    if isinstance(value, np.generic):
        value = value.item()
    if is_dataclass(value):
        own = getattr(value, "to_dict", None)
        value = (
            own() if own else {field.name: getattr(value, field.name) for field in fields(value)}
        )
    if isinstance(value, Mapping):
        return {key(name): jsonable(item, leaf, key) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item, leaf, key) for item in value]
    return leaf(value)
