"""Finds a set of rows that one column marks out, and that holds much of one class and no other."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.target.leakage import FEWEST_IN_CLASS, Target

_LEAST_PURITY = 0.95
# The mark is at least this many times commoner inside the class than outside it.
_LEAST_RATIO = 50
# Honest levels often own a third of a class, as an island does of a penguin; gaps seldom do.
_LEAST_COVERAGE, _LEAST_GAP_COVERAGE = 0.4, 0.25
# A level joins a set of levels if chance would make it as pure once in a thousand times.
_LEVEL_EVIDENCE = 7.0
_MOST_CELLS = 1_000_000


class Mark(StrEnum):
    """How a column marks rows."""

    PRESENT = "present"
    MISSING = "missing"
    VALUES = "values"
    OTHER_VALUES = "other_values"


# A mark, its values, and its rows in each class.
_Candidate = tuple[Mark, Floats, Ints]


class Marker(NamedTuple):
    """Of the `marked` rows, `inside` are of the class `label`: the share `coverage` of it.

    `values` are those that mark a row or, for `OTHER_VALUES`, the one that does not. `evidence`
    is as in `Skill`.
    """

    mark: Mark
    values: Floats
    label: int
    marked: int
    inside: int
    coverage: float
    evidence: float

    def rows(self, column: Floats) -> Mask:
        """Which rows are marked."""
        gaps, listed = np.isnan(column), np.isin(column, self.values)
        by_mark = {Mark.PRESENT: ~gaps, Mark.MISSING: gaps, Mark.VALUES: listed}
        return by_mark.get(self.mark, ~gaps & ~listed)


def class_marker(
    column: Floats, missing: Ints, target: Target, *, ordered: bool, distinct: int
) -> Marker | None:
    """The marker that covers most of a class. `missing` counts each class's gaps.

    `distinct` counts the column's values, and is 0 if they are not to be looked at.
    """
    sizes = target.sizes
    seen, none = sizes - missing, np.empty(0)
    candidates: list[_Candidate] = (
        [(Mark.PRESENT, none, seen), (Mark.MISSING, none, missing)] if missing.any() else []
    )
    if not ordered and 1 < distinct <= _MOST_CELLS // len(sizes):
        rows = np.flatnonzero(~np.isnan(column))
        candidates += _sets_of_levels(column[rows], target.classes[rows], sizes)
    elif ordered and 1 < distinct < seen.sum() - FEWEST_IN_CLASS + 2:
        candidates += _heaps(column, target, seen, is_flag=distinct == 2)
    found = []
    for mark, values, counts in candidates:
        label = int(counts.argmax())
        inside, marked, size = int(counts[label]), int(counts.sum()), int(sizes[label])
        coverage, elsewhere = inside / size, (marked - inside) / (len(column) - size)
        least = _LEAST_COVERAGE if len(values) else _LEAST_GAP_COVERAGE
        is_one_sided = inside >= _LEAST_PURITY * marked and coverage >= _LEAST_RATIO * elsewhere
        if is_one_sided and inside >= FEWEST_IN_CLASS and coverage >= least:
            evidence = _evidence(inside / marked, size / len(column)) * marked
            evidence -= np.log(len(candidates) * len(sizes))
            found.append(Marker(mark, values, label, marked, inside, coverage, evidence))
    return max(found, key=lambda marker: marker.coverage, default=None)


def _sets_of_levels(codes: Floats, classes: Ints, sizes: Ints) -> Iterator[_Candidate]:
    """Every level but the commonest, and each class's own levels together."""
    width = len(sizes)
    cells = codes.astype(np.intp) * width + classes
    counts = np.bincount(cells, minlength=(int(codes.max()) + 1) * width).reshape(-1, width)
    rows, leaders = counts.sum(axis=1), counts.argmax(axis=1)
    if np.count_nonzero(rows) > 2 and rows.max() >= FEWEST_IN_CLASS:
        commonest = rows.argmax()
        yield (
            Mark.OTHER_VALUES,
            np.array([commonest], float),
            counts.sum(axis=0) - counts[commonest],
        )
    inside, size = counts.max(axis=1), sizes[leaders]
    is_own = inside / size >= _LEAST_RATIO * (rows - inside) / (sizes.sum() - size)
    is_own &= (inside >= _LEAST_PURITY * rows) & (rows >= FEWEST_IN_CLASS)
    is_own &= inside * np.log(sizes.sum() / size) >= _LEVEL_EVIDENCE
    for label in np.unique(leaders[is_own]):
        levels = np.flatnonzero(is_own & (leaders == label))
        yield Mark.VALUES, levels.astype(float), counts[levels].sum(axis=0)


def _heaps(column: Floats, target: Target, seen: Ints, *, is_flag: bool) -> Iterator[_Candidate]:
    """The values that much of a class has, and all values but the column's commonest."""
    heaps: set[float] = set()
    for rows in target.scouts:
        values, ties = np.unique(column[rows], return_counts=True, equal_nan=False)
        heaps.update(values[ties >= max(FEWEST_IN_CLASS, len(rows) / 8)].tolist())
    counted = {value: target.count(column == value) for value in sorted(heaps)}
    commonest = max(counted, key=lambda value: counted[value].sum(), default=None)
    for value, counts in counted.items():
        is_pure = counts.max() >= _LEAST_PURITY * counts.sum()
        if is_pure and (is_flag or _stands_alone(column, value, target, counts.argmax())):
            yield Mark.VALUES, np.array([value]), counts
        if value == commonest and not is_flag:
            yield Mark.OTHER_VALUES, np.array([value]), seen - counts


def _stands_alone(column: Floats, value: float, target: Target, label: np.intp) -> bool:
    """A code's neighbours are of any class. On an honest scale, they are of the same one."""
    below, above = (
        column[column < value].max(initial=-np.inf),
        column[column > value].min(initial=np.inf),
    )
    share = np.mean(target.classes[(column == below) | (column == above)] == label)
    return bool(share < (1 + target.sizes[label] / len(column)) / 2)


def _evidence(purity: float, prior: float) -> float:
    """Chernoff's bound for each row, on drawing so pure a set by chance."""
    rest = (1 - purity) * np.log(max(1 - purity, 1e-300) / (1 - prior))
    return float(purity * np.log(purity / prior) + rest)
