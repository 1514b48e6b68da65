"""Finds flags that spell one category: no row has two of them set, and chance is not why."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.threads import blocks

# How seldom a table of independent flags may show a set.
_CHANCE = 0.001
_BLOCK_ROWS = 8192


class OneHotSet(NamedTuple):
    """The positions of a set's flags, commonest first.

    It is `complete` if every row without a gap has one set. If not, a row with none set has the
    reference level.
    """

    members: tuple[int, ...]
    complete: bool


def one_hot_sets(flags: Sequence[Floats]) -> list[OneHotSet]:
    """The disjoint sets among columns of 0, 1 and NaN. Between equals, the earlier is taken."""
    if len(flags) < 2:
        return []
    together, seen_beside = _counts(flags)
    ones = together.diagonal()
    rows = len(flags[0])
    exclusive = (together == 0) & (seen_beside > 0) & (seen_beside.T > 0)
    free, found = np.ones(len(flags), bool), []
    for first in np.argsort(-ones, kind="stable").tolist():
        if not free[first]:
            continue
        members = _grown(first, exclusive, free, ones)
        if _is_beyond_chance(members, seen_beside, len(flags), rows):
            free[members] = False
            members.sort(key=lambda member: -ones[member])
            total = sum((flags[member] for member in members), np.zeros(rows))
            found.append(OneHotSet(tuple(members), not (total == 0).any()))
    return found


@serial_blas()
def _counts(flags: Sequence[Floats]) -> tuple[Ints, Ints]:
    """The rows where both of a pair are set, and where the first is set and the second observed."""
    together, hidden = np.zeros((2, len(flags), len(flags)), np.int64)
    for block in blocks(len(flags[0]), _BLOCK_ROWS):
        cells = np.array([flag[block] for flag in flags], np.float32)
        is_set, gaps = (cells == 1).astype(np.float32), np.isnan(cells)
        together += (is_set @ is_set.T).astype(np.int64)
        if gaps.any():
            hidden += (is_set @ gaps.astype(np.float32).T).astype(np.int64)
    return together, together.diagonal()[:, None] - hidden


def _grown(first: int, exclusive: Mask, free: Mask, ones: Ints) -> list[int]:
    """Add, each time, the flag that leaves most rows within reach, as a true level does."""
    members, open_to = [first], np.flatnonzero(exclusive[first] & free)
    while len(open_to):
        among = exclusive[np.ix_(open_to, open_to)]
        best = int(np.argmax(ones[open_to] + among @ ones[open_to]))
        members.append(int(open_to[best]))
        open_to = open_to[among[best]]
    return members


def _is_beyond_chance(members: list[int], seen_beside: Ints, width: int, rows: int) -> bool:
    """Whether independent flags would seldom miss each other, with so many sets to pick from."""
    seen = seen_beside[np.ix_(members, members)]
    taken = np.minimum(np.cumsum(seen.diagonal())[:-1] / rows, 1 - 1 / rows)
    surprise = -(seen.min(axis=1)[1:] * np.log1p(-taken)).sum()
    choices = np.log((width - np.arange(len(members))) / np.arange(1, len(members) + 1)).sum()
    return bool(surprise > choices - np.log(_CHANCE))
