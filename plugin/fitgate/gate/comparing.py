"""Opens a table so that its columns have the roles and kinds that they had in a reference."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.gate.opening import declared_kinds, open_table
from fitgate_expectations.defaults import COLUMN_KINDS
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.table.columns import FEATURES, Kind
from fitgate_expectations.table.frames import require_columns
from fitgate_expectations.table.kinds import describe

_NAME_LISTS = ("ids", "ignore", "allow_leak", "keep")
_OF_THE_TARGET = ("positive_above", "target_kind")


def open_without_roles(table: Any, settings: Settings, summary: Summary | None = None) -> Table:
    """A table whose columns are yet to be seen, read by the options and then as the summary was."""
    learned, own = summary.options if summary else {}, settings.pick("Reading")
    reading = {
        name: learned.get(name) if value in (None, ()) else value for name, value in own.items()
    }
    return open_table(table, Settings(seed=settings.seed, **reading))


def with_roles(table: Table, settings: Settings) -> Table:
    """A table from `open_without_roles`, as the settings would have opened it."""
    if declared_kinds(settings) or settings.positive_above is not None:
        return replace(table, profile=open_table(table.given, settings.replace(gaps=())).profile)
    for role, names in settings.named_columns().items():
        require_columns(names, table.profile.names, role)
    return table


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


def compared(
    table: Table, settings: Settings, reference: Reference, *, for_repair: bool = False
) -> tuple[Table, Settings]:
    """A table from `open_without_roles` with its reference, and the settings to judge it by."""
    summary, present = reference.summary, table.profile.names
    # A misspelt target must not pass for a batch, which would skip the gate.
    excused = {*summary.columns, *summary.others}.difference([settings.target] * for_repair)
    for role, names in settings.named_columns().items():
        require_columns([name for name in names if name not in excused], present, role)
    if settings.target and not summary.target:
        summary = replace(summary, target=settings.target)
    settings = naming_only(settings, present)
    is_for_scoring = settings.target is None and not for_repair
    settings = _with_roles_of(summary, settings, table, is_for_scoring)
    settings = settings.replace(kinds=_kinds_to_impose(table, settings, summary))
    reference = replace(reference, summary=summary, is_for_scoring=is_for_scoring)
    return replace(with_roles(table, settings), reference=reference), settings


def _with_roles_of(
    summary: Summary, settings: Settings, table: Table, is_for_scoring: bool
) -> Settings:
    present, target = table.profile.names, settings.target
    named = {name for names in settings.named_columns().values() for name in names}
    roles = {n: role for n, role in summary.others.items() if n in present and n not in named}
    if is_for_scoring and (label := summary.target) and label in present and label not in named:
        # A batch may bring its labels, or an empty column where they will go.
        if table.profile.of_kind([label], {Kind.EMPTY}):
            roles[label] = "ignored"
        else:
            target = label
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
    wanted = {name: one.column.kind.value for name, one in summary.columns.items()}
    wanted |= {name: kind for name, kind in summary.others.items() if kind in COLUMN_KINDS}
    settled, kinds = declared_kinds(settings), dict(settings.kinds)
    if settings.positive_above is not None:
        wanted.pop(settings.target or "", None)
    for column in table.profile.columns([n for n in table.profile.names if n not in settled]):
        kind = Kind(wanted.get(column.name, column.kind))
        if kind is not column.kind:
            with suppress(FitgateError):
                cells = table.profile.in_memory([column.name]).series(column.name)
                if kind not in FEATURES or describe(cells, kind).kind is kind:
                    kinds[column.name] = kind.value
    return kinds
