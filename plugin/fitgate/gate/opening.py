"""Opens what the user passed as a table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from fitgate.core.settings import Settings
from fitgate.core.table import Table, feature_names
from fitgate.files import ReadOptions, Source, locate, read_source
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.table import remarks
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.table.conforming import require_readable
from fitgate_expectations.table.conventions import Conventions
from fitgate_expectations.table.frames import (
    as_frame,
    column_names,
    is_spark_frame,
    require_columns,
)


def open_table(table: Any, settings: Settings, like: Mapping[str, Column] | None = None) -> Table:
    """Open a path, a file that was read or a frame, and refuse it if the settings do not fit it.

    A frame's text is read as the columns in `like` were.
    """
    source = table if isinstance(table, Source) else None
    if isinstance(table, str | PathLike):
        announce(f"Reading {locate(table).name}")
        options = ReadOptions(**settings.pick("Reading"), kinds=declared_kinds(settings))
        source = read_source(table, options)
    given = source.frame if source else table if is_spark_frame(table) else as_frame(table)
    as_read = {**(like or {}), **(source.settled.columns if source else {})}
    conventions = Conventions(
        settings.gaps, settings.decimal, settings.date_format, settings.target, as_read
    )
    profile = _profile(given, settings, conventions)
    for role, names in settings.named_columns().items():
        require_columns(names, profile.names, role)
    if not profile.row_count:
        raise FitgateError("The table has no rows. Look at its source and any filter on it.")
    if not feature_names(profile, settings):
        raise FitgateError(
            "The table has no column besides the target, the ids and the ignored ones. "
            "Pass it with its features."
        )
    # This also describes every column: a wrong `kinds` is bad usage, not a check that broke.
    notes = tuple(dict.fromkeys((*(source.notes if source else ()), *_remarks(profile))))
    if source is None:
        return Table(given, profile, notes=notes)
    return Table(given, profile, source.path.name, str(source.path.absolute()), source, notes)


def _profile(given: Any, settings: Settings, conventions: Conventions) -> Profile:
    if is_spark_frame(given):
        from fitgate.gate.spark import spark_profile

        return spark_profile(given, settings, conventions)
    target = numeric_target(settings.target, conventions) if settings.target else None
    judged = with_yes_no_target(given, target, settings.positive_above)
    return FrameProfile(judged, declared_kinds(settings), conventions)


def _remarks(profile: Profile) -> Iterator[str]:
    for column in profile.columns(profile.names):
        yield from remarks.unit_remarks(column)
        yield from remarks.level_remarks(column)
        if remarks.is_named_like_a_date(column):
            values = profile.in_memory([column.name]).values(column.name)
            yield from remarks.serial_remarks(column, values)


def declared_kinds(settings: Settings) -> dict[str, str]:
    """The kinds that the settings impose. Ids and ignored columns need no inference."""
    return {**settings.kinds, **dict.fromkeys((*settings.ids, *settings.ignore), "identifier")}


def numeric_target(target: str, conventions: Conventions) -> Column:
    """The target as `positive_above` reads it."""
    return Column(target, Kind.NUMBER, style=conventions.style(target))


def with_yes_no_target(
    frame: pd.DataFrame, target: Column | None, positive_above: float | None
) -> pd.DataFrame:
    """The frame with its target, if present, as whether it is above `positive_above`."""
    if positive_above is None or target is None or target.name not in column_names(frame):
        return frame
    position = column_names(frame).index(target.name)
    require_readable(target, frame.iloc[:, position])
    values = target.encode(frame.iloc[:, position])
    above, gaps = values > positive_above, np.isnan(values)
    frame = frame.copy(deep=False)
    frame.isetitem(position, pd.arrays.BooleanArray(above, gaps) if gaps.any() else above)
    return frame
