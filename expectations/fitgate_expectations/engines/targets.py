"""Decides what kind of target a column is."""

from collections.abc import Mapping
from enum import StrEnum

import numpy as np

from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.table.cells import Level
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.table.kinds import name_words

_MOST_NUMBERED_CLASSES = 30
_STRAY_SHARE, _MOST_STRAY_VALUES = 0.01, 2
_COUNT_WORDS = {"count", "counts", "bug", "bugs", "defects", "faults", "n", "num"}
_SCORE_WORDS = {"rating", "score", "stars", "grade", "quality", "severity", "satisfaction"}
_FEWEST_SCORES, _MOST_SCORES = 5, 11


class TargetKind(StrEnum):
    """What a model would predict."""

    BINARY = "binary"
    MULTICLASS = "multiclass"
    COUNT = "count"
    CONTINUOUS = "continuous"

    @property
    def has_classes(self) -> bool:
        """Whether class balance applies."""
        return self in (TargetKind.BINARY, TargetKind.MULTICLASS)


def target_kind(profile: Profile, name: str, declared: str | None = None) -> TargetKind:
    """The target's kind, as `declared` or else as its values and name suggest."""
    if declared in ("count", "continuous"):
        return TargetKind(declared)
    (column,) = profile.columns([name])
    counts = profile.level_counts(name, most=_MOST_NUMBERED_CLASSES)
    if counts is not None and len(counts) <= 2:
        return TargetKind.BINARY
    if declared == "class" or column.kind in (Kind.CATEGORY, Kind.TEXT):
        return TargetKind.MULTICLASS
    if column.kind is not Kind.NUMBER:
        return TargetKind.CONTINUOUS
    if not column.step and not (counts := _without_stray_fractions(counts or {})):
        return TargetKind.CONTINUOUS
    if counts is None:
        return TargetKind.COUNT if _named_count(name) else TargetKind.CONTINUOUS
    is_long_scale = len(counts) > _MOST_SCORES and are_scores(name, counts)
    return TargetKind.COUNT if is_long_scale or _is_count(name, counts) else TargetKind.MULTICLASS


def _without_stray_fractions(counts: Mapping[Level, int]) -> dict[Level, int]:
    """The whole values, if nearly every row has one: a mistyped label must not hide the classes."""
    whole = {value: rows for value, rows in counts.items() if float(value).is_integer()}
    total = sum(counts.values())
    strays = [rows for value, rows in counts.items() if value not in whole]
    are_few = len(strays) <= _MOST_STRAY_VALUES and sum(strays) <= max(1, _STRAY_SHARE * total)
    return whole if are_few and len(whole) > 1 and total >= _MOST_NUMBERED_CLASSES else {}


def are_scores(name: str, counts: Mapping[Level, int]) -> bool:
    """Whether numbered classes look like steps of a scale: adjacent, and rising to one peak."""
    if len(counts) < 3 or any(isinstance(value, str) for value in counts):
        return False
    values, rows = np.array(sorted(counts.items()), float).T
    if not _SCORE_WORDS.isdisjoint(name_words(name)):
        return True
    if len(values) < _FEWEST_SCORES or np.ptp(values) + 1 > 1.1 * len(values):
        return False
    peak = int(rows.argmax())
    # Classes are often numbered by their size, and then from 0.
    if peak == 0 or (peak == len(rows) - 1 and values[0] == 0) or rows.max() < 4 * rows.min():
        return False
    return _thins(rows[peak:]) and _thins(rows[peak::-1])


def _thins(rows: Floats) -> bool:
    """Whether counts never rise by more than chance would make them."""
    return bool((np.diff(rows) <= 2 * np.sqrt(rows[:-1]) + 2).all())


def _named_count(name: str) -> bool:
    return not _COUNT_WORDS.isdisjoint(name_words(name))


def _is_count(name: str, counts: Mapping[Level, int]) -> bool:
    """Counts thin out from zero into a tail of rare values; numbered classes do not."""
    by_value = sorted((float(value), rows) for value, rows in counts.items())
    values, rows = np.array(by_value).T
    if values[0] < 0:
        return False
    if _named_count(name) or len(values) > max(10, rows.sum() / 4):
        return True
    tail = rows[np.argmax(rows) :]
    thins_out = len(tail) >= 5 and tail[-1] <= max(3, rows.sum() / 500)
    return bool(values[0] == 0 and thins_out and (np.diff(tail) <= np.sqrt(tail[:-1]) + 1).all())
