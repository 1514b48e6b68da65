"""Opens a table so that its columns have the roles and kinds that they had in a reference."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.files import ReadOptions, Source, locate, read_source
from fitgate.gate.opening import declared_kinds, open_table
from fitgate_expectations.defaults import COLUMN_KINDS
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.table.columns import FEATURES, Column, Kind
from fitgate_expectations.table.frames import (
    as_frame,
    column_names,
    is_spark_frame,
    require_columns,
)
from fitgate_expectations.table.kinds import describe

_NAME_LISTS = ("ids", "ignore", "allow_leak", "keep")
_OF_THE_TARGET = ("positive_above", "target_kind")


def read_like(table: Any, settings: Settings, summary: Summary | None = None) -> Any:
    """A frame, or a file's `Source` with its columns read as the summary's were."""
    if not isinstance(table, str | PathLike):
        return table if is_spark_frame(table) else as_frame(table)
    announce(f"Reading {locate(table).name}")
    carried = (
        [name for name, role in summary.others.items() if role != Kind.EMPTY] if summary else []
    )
    options = ReadOptions(
        **settings.pick("Reading"),
        kinds=dict.fromkeys(carried, "identifier") | declared_kinds(settings),
        columns=_known(summary, settings) if summary else {},
        keep_empty_rows=summary is not None,
    )
    return read_source(table, options)


def open_like(table: Any, settings: Settings, summary: Summary) -> Table:
    """A path or a frame, opened with settings that `open_compared` gave before."""
    return open_table(read_like(table, settings, summary), settings, _known(summary, settings))


def names_in(given: Any) -> tuple[str, ...]:
    """The columns of what `read_like` gave."""
    frame = given.frame if isinstance(given, Source) else given
    return tuple(frame.columns) if is_spark_frame(frame) else column_names(frame)


def naming_only(settings: Settings, names: Collection[str]) -> Settings:
    """The settings without what they say of columns other than these."""
    changes: dict[str, Any] = {
        option: [name for name in getattr(settings, option) if name in names]
        for option in _NAME_LISTS
    }
    changes["kinds"] = {name: kind for name, kind in settings.kinds.items() if name in names}
    if settings.target not in names:
        changes |= dict.fromkeys(("target", "rebalance", *_OF_THE_TARGET))
    return settings.replace(**changes)


def open_compared(
    given: Any, settings: Settings, reference: Reference, *, for_repair: bool = False
) -> tuple[Table, Settings]:
    """What `read_like` gave as a table with its reference, and the settings to judge it by."""
    summary, present = reference.summary, names_in(given)
    # A misspelt target must not pass for a batch, which would skip the gate.
    excused = {*summary.columns, *summary.others}.difference([settings.target] * for_repair)
    for role, names in settings.named_columns().items():
        require_columns([name for name in names if name not in excused], present, role)
    summary = replace(summary, target=summary.target or settings.target)
    settings = naming_only(settings, present)
    is_for_scoring = settings.target is None and not for_repair
    settings = _with_roles_of(summary, settings, present, is_for_scoring)
    table = open_table(given, settings, like := _known(summary, settings))

    first = settings
    if (
        is_for_scoring
        and (label := settings.target)
        and table.profile.of_kind([label], {Kind.EMPTY})
    ):
        # A batch may bring an empty column where its labels will go.
        settings = naming_only(settings, set(present) - {label})
        settings = settings.replace(ignore=(*settings.ignore, label))
    settings = settings.replace(kinds=_kinds_to_impose(table, settings, summary))
    if settings != first:
        table = open_table(given, settings, like)
    reference = replace(reference, summary=summary, is_for_scoring=is_for_scoring)
    return replace(table, reference=reference), settings


def _known(summary: Summary, settings: Settings) -> dict[str, Column]:
    """The summary's columns, but for those that the options say to read in another way."""
    columns = {name: one.column for name, one in summary.columns.items()}
    if (summary.options.get("positive_above"), settings.positive_above) != (None, None):
        columns.pop(summary.target or "", None)
    declared = declared_kinds(settings)
    return {name: one for name, one in columns.items() if declared.get(name, one.kind) == one.kind}


def _with_roles_of(
    summary: Summary, settings: Settings, present: Collection[str], is_for_scoring: bool
) -> Settings:
    named = {name for names in settings.named_columns().values() for name in names}
    free = set(present).difference(named)
    roles = {name: role for name, role in summary.others.items() if name in free}
    target = summary.target if is_for_scoring and summary.target in free else settings.target
    changes: dict[str, Any] = {
        "target": target,
        "ids": [*settings.ids, *(name for name, role in roles.items() if role == "id")],
        "ignore": [*settings.ignore, *(name for name, role in roles.items() if role == "ignored")],
    }
    for name in _OF_THE_TARGET if target and target == summary.target else ():
        if getattr(settings, name) is None:
            changes[name] = summary.options.get(name)
    return settings.replace(**changes)


def _kinds_to_impose(table: Table, settings: Settings, summary: Summary) -> dict[str, str]:
    """The reference's kinds, where a few rows suggest others. One that cannot fit is a finding."""
    wanted = {name: column.kind.value for name, column in _known(summary, settings).items()}
    wanted |= {name: kind for name, kind in summary.others.items() if kind in COLUMN_KINDS}
    profile, settled, kinds = table.profile, declared_kinds(settings), dict(settings.kinds)
    for column in profile.columns([name for name in profile.names if name not in settled]):
        if (kind := Kind(wanted.get(column.name, column.kind))) is column.kind:
            continue
        with suppress(FitgateError):
            cells = profile.in_memory([column.name]).series(column.name)
            imposed = describe(cells, kind, conventions=profile.conventions)
            if kind not in FEATURES or imposed.kind is kind:
                kinds[column.name] = kind.value
    return kinds
