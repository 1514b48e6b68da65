"""Says how two tables, or two verdicts, differ, from their entries in `record.json`."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from fitgate_expectations.wording import counted, listed

Entry = Mapping[str, Any]


def table_differences(then: Entry, now: Entry, tolerance: float = 0) -> list[str]:
    """A sentence for each difference. Floats may differ by `tolerance` times their spread."""
    if then["digest"] == now["digest"]:
        return []
    old, new = then["columns"], now["columns"]
    found = list(_shape_differences(then, now))
    differing = [name for name in old if old[name] and new.get(name, old[name]) != old[name]]
    beyond = [name for name in differing if not _close_column(then, now, name, tolerance)]
    if beyond and then["rows"] == now["rows"]:
        found.append(f"Cells differ in {listed(beyond, most=20)}.")
    if not (found or differing):  # a remote store has no digest of an id or an ignored column
        found.append(f"Cells differ somewhere in {listed(n for n in old if not old[n])}.")
    return found


def verdict_differences(then: Entry, now: Entry, tolerance: float = 0) -> list[str]:
    """A sentence for each difference. Figures may differ by `tolerance`."""
    found = [] if then["findings"] == now["findings"] else ["The findings differ."]
    for check, old in then["figures"].items():
        new = now["figures"].get(check, [])
        pairs = [(a, b) for a, b in zip(old, new, strict=False) if a is not None]  # or withheld
        if len(old) != len(new) or not all(_close(a, b, tolerance, tolerance) for a, b in pairs):
            found.append(f"The {check} check measures {new}, where the run measured {old}.")
    return found


def _shape_differences(then: Entry, now: Entry) -> Iterator[str]:
    if then["rows"] != now["rows"]:
        yield f"It has {counted(now['rows'], 'row')}, where the run had {then['rows']:,}."
    old, new = then["columns"], now["columns"]
    if not (old and new):
        yield "A Spark table has one digest, which matches only an equal Spark table."
        return
    if absent := [name for name in old if name not in new]:
        yield f"It lacks {listed(absent)}."
    if extra := [name for name in new if name not in old]:
        yield f"It also has {listed(extra)}."
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield "Its columns are in another order."


def _close_column(then: Entry, now: Entry, name: str, tolerance: float) -> bool:
    if not tolerance:
        return False
    old, new = then["figures"].get(name), now["figures"].get(name)
    if not (old and new and isinstance(spread := old[1], float)):
        return False
    return all(_close(a, b, 1e-15, tolerance * spread) for a, b in zip(old, new, strict=True))


def _close(a: Any, b: Any, relative: float, absolute: float) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=relative, abs_tol=absolute)
    return bool(a == b)
