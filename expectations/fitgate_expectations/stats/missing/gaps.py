"""Where the gaps are: which columns lack values together, and which gaps have a visible cause."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.observed import extremes

_PROBES = 9
_FEWEST_ROWS = 5
_LEAST_OVERLAP = 0.95


class GapCause(NamedTuple):
    """Column `gappy` is missing where column `cause` equals `value`, and hardly anywhere else."""

    gappy: int
    cause: int
    value: float
    exact: bool


class GapCode(NamedTuple):
    """A value that may stand for a gap, and how many rows have it."""

    value: float
    rows: int


def gap_code(values: Floats) -> GapCode | None:
    """An extreme such as 999, -99.99 or a rare 0 that is repeated and stands far apart."""
    for code in reversed(extremes(values)):
        coded = values == code
        if (rows := int(np.count_nonzero(coded))) < _FEWEST_ROWS:
            continue
        if code == 0 and rows > len(values) / 10:
            continue  # a common zero is mostly a real one: no garage, no capital gain
        low, high = extremes(rest := values.take(np.flatnonzero(~coded)))
        distance = max(low - code, code - high)
        if code == 0:
            apart = distance >= (high - low) / 5
        elif code == -1:
            apart = (low >= 0 and high >= 10) or distance >= high - low
        else:
            is_nines = set(f"{code:.15g}") <= set("-9.")
            apart = distance >= (high - low) * (1 if is_nines else 2)
        # The steps of a short scale are all far apart.
        if apart and len(pd.unique(rest[:10_000])) > 10:
            return GapCode(int(code) if code.is_integer() else code, rows)
    return None


def commonest_patterns(columns: Sequence[Floats], most: int) -> list[tuple[list[int], int]]:
    """The commonest sets of columns missing together, with row counts; complete rows included."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    keys = pd.util.hash_array(np.arange(1, len(columns) + 1))
    for key, values in zip(keys, columns, strict=True):
        hashes += key * np.isnan(values)
    groups = pd.factorize(hashes)[0]
    counts = np.bincount(groups)
    patterns = []
    for group in np.argsort(-counts, kind="stable")[:most]:
        row = np.argmax(groups == group)
        missing = [position for position, values in enumerate(columns) if np.isnan(values[row])]
        patterns.append((missing, int(counts[group])))
    return patterns


def gap_causes(gappy: Sequence[Floats], candidates: Sequence[Floats]) -> list[GapCause]:
    """For each gappy column, the candidate whose one value marks its gaps, if there is any."""
    probes = {}
    for position, values in enumerate(gappy):
        gaps = np.flatnonzero(np.isnan(values))
        if _FEWEST_ROWS <= len(gaps) <= len(values) - _FEWEST_ROWS:
            probes[position] = (gaps[np.linspace(0, len(gaps) - 1, _PROBES, dtype=int)], len(gaps))
    if not probes:
        return []
    positions = list(probes)
    probe_rows = np.array([rows for rows, _ in probes.values()])
    occurrences = cache(lambda cause, value: int(np.count_nonzero(candidates[cause] == value)))
    best: dict[int, tuple[float, GapCause]] = {}
    for cause, values in enumerate(candidates):
        # A few of the gap rows rule out nearly every pair without a pass over the table.
        seen = np.sort(values[probe_rows], axis=1)
        usual = seen[:, _PROBES // 2]
        for index in np.flatnonzero((seen == usual[:, None]).sum(axis=1) >= _PROBES - 2):
            position, value = positions[index], float(usual[index])
            sizes = (probes[position][1], occurrences(cause, value))
            if min(sizes) < _LEAST_OVERLAP * max(sizes):
                continue
            both = np.count_nonzero(np.isnan(gappy[position]) & (values == value))
            overlap = both / (sum(sizes) - both)
            if overlap >= _LEAST_OVERLAP and overlap > best.get(position, (0,))[0]:
                best[position] = (overlap, GapCause(position, cause, value, bool(overlap == 1)))
    return [best[position][1] for position in sorted(best)]
