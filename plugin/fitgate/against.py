"""Turns whatever is passed as `against` into a reference, and opens a table to be judged by it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fitgate.core.results import Report
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.gate.comparing import names_in, naming_only, open_compared, read_like
from fitgate.gate.opening import open_table
from fitgate.gate.run import run_gate, summary_of
from fitgate.repair.result import FixResult
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.errors import FitgateError

_RUN = re.compile(r"[0-9a-f]{32}|(runs|models):/.*")


def open_against(
    table: Any, settings: Settings, against: Any, *, for_repair: bool = False
) -> tuple[Table, Settings]:
    """The opened table, and the settings with what the reference, if there is one, adds to them."""
    if against is None:
        return open_table(table, settings), settings
    if reference := _summarised(against):
        given = read_like(table, settings, reference.summary)
    else:
        earlier, its_settings = _open_earlier(against, settings)
        reference = _of_table(earlier, its_settings)
        given = read_like(table, settings, reference.summary)
        if for_repair or settings.target in names_in(given):
            reference = replace(reference, findings=run_gate(earlier, its_settings).findings)
    return open_compared(given, settings, reference, for_repair=for_repair)


def open_reference(against: Any, target: str | None = None) -> Reference:
    """The reference alone, as an Expectation needs it."""
    return _summarised(against) or _of_table(*_open_earlier(against, Settings(target=target)))


def _summarised(against: Any) -> Reference | None:
    """The reference, unless `against` is a table."""
    if isinstance(against, str) and _RUN.fullmatch(against):
        from fitgate.audit.references import load_reference

        return load_reference(against)
    if isinstance(against, Mapping):
        against = Summary.from_dict(against)
    if isinstance(against, Summary):
        return Reference("a summary", against)
    if isinstance(against, Report | FixResult):
        report = against if isinstance(against, Report) else against.before
        name, summary, findings = report.source, against.summary, report.gate_findings
    elif type(recipe := getattr(against, "recipe_", against)).__name__ == "Recipe":
        from fitgate.repair.steps.watch import watched_summary  # it loads scikit-learn

        name, summary, findings = "the training table", watched_summary(recipe.steps), None
    else:
        return None
    if summary is None:
        raise FitgateError(
            f"This {type(against).__name__} holds no summary to compare with. Pass the whole "
            "result of `check` or `fix`, its run's id, or the table itself."
        )
    return Reference(name, summary, findings=findings)


def _open_earlier(table: Any, settings: Settings) -> tuple[Table, Settings]:
    try:
        given = read_like(table, settings)
        settings = naming_only(settings, names_in(given))
        return open_table(given, settings), settings
    except FitgateError as error:
        raise FitgateError(f"The reference is no run's id, and no usable table. {error}") from error


def _of_table(table: Table, settings: Settings) -> Reference:
    name = table.name if table.path else "an earlier table"
    return Reference(name, summary_of(table, settings), table.profile)
