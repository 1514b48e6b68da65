"""Opens what the user passed as a table."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fitgate.core.settings import Settings
from fitgate.core.table import Table, feature_names
from fitgate.files import ReadOptions, read_source
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.table.frames import (
    as_frame,
    column_names,
    is_spark_frame,
    require_columns,
)


def open_table(table: Any, settings: Settings) -> Table:
    """Open a path or a frame, and refuse it if the settings do not fit it."""
    source = None
    if isinstance(table, str | PathLike):
        announce(f"Reading {Path(table).name}")
        source = read_source(table, ReadOptions(**settings.pick("Reading")))
    elif settings.gaps:
        raise FitgateError("gaps applies to a file. In a frame, replace those values with NaN.")
    given = source.frame if source else table if is_spark_frame(table) else as_frame(table)
    profile = _profile(given, settings)
    for role, names in settings.named_columns().items():
        require_columns(names, profile.names, role)
    if not profile.row_count:
        raise FitgateError("The table has no rows. Look at its source and any filter on it.")
    if not feature_names(profile, settings):
        raise FitgateError(
            "The table has no column besides the target, the ids and the ignored ones. "
            "Pass it with its features."
        )
    profile.columns(profile.names)  # a wrong `kinds` is bad usage, not a check that broke
    if source is None:
        return Table(given, profile)
    return Table(
        given, profile, source.path.name, str(source.path.absolute()), source, source.notes
    )


def _profile(given: Any, settings: Settings) -> Profile:
    if is_spark_frame(given):
        from fitgate.gate.spark import spark_profile

        return spark_profile(given, settings)
    judged = with_yes_no_target(given, settings.target, settings.positive_above)
    return FrameProfile(judged, declared_kinds(settings))


def declared_kinds(settings: Settings) -> dict[str, str]:
    """The kinds that the settings impose. Ids and ignored columns need no inference."""
    return {**settings.kinds, **dict.fromkeys((*settings.ids, *settings.ignore), "identifier")}


def with_yes_no_target(
    frame: pd.DataFrame, target: str | None, positive_above: float | None
) -> pd.DataFrame:
    """The frame with its target, if present, as whether it is above `positive_above`."""
    if positive_above is None or target not in (names := column_names(frame)):
        return frame
    position = names.index(target)
    values = Column(names[position], Kind.NUMBER).encode(frame.iloc[:, position])
    above, gaps = values > positive_above, np.isnan(values)
    frame = frame.copy(deep=False)
    frame.isetitem(position, pd.arrays.BooleanArray(above, gaps) if gaps.any() else above)
    return frame
