"""Joins work to its record. MLflow stays unimported when tracking is off."""

import logging
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from fitgate.core.results import Report, Shown
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.gate.run import run_gate

if TYPE_CHECKING:
    from fitgate.repair.result import FixResult

Result = TypeVar("Result", Report, "FixResult")
Recorded = TypeVar("Recorded", bound=Shown)


def check_table(table: Table, settings: Settings, suite: Any = None) -> Report:
    """`check`, on an opened table. `suite` is a GX suite, or the path of one."""
    if suite is not None:
        from fitgate.gate.gx.suites import open_suite

        suite = open_suite(suite)
    return recorded("check", table, settings, partial(run_gate, table, settings, suite), suite)


def fix_table(
    table: Table, settings: Settings, deliver: Callable[["FixResult"], object] | None = None
) -> "FixResult":
    """`fix`, on an opened table. The run is finished only once `deliver` has written the output."""
    from fitgate.repair.loop import repair_table

    def work() -> "FixResult":
        result = repair_table(table, settings)
        if deliver:
            deliver(result)
        return result

    return recorded("fix", table, settings, work)


def recorded(
    command: Literal["check", "fix", "apply"],
    table: Table,
    settings: Settings,
    work: Callable[[], Result],
    suite: Any = None,
) -> Result:
    """The result of `work`, recorded as a run if the settings ask for one.

    `suite` is the GX suite that a check runs in place of the default gate.
    """
    if not settings.track:
        return work()
    from fitgate.audit.record import record

    return record(command, table, settings, work, suite)


def warned(result: Recorded) -> Recorded:
    """The result, after a log line if it could not be recorded."""
    if result.recording_error:
        logging.getLogger("fitgate").warning(result.recording_error)
    return result
