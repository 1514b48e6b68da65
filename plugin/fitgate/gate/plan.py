"""Which checks the default gate runs. `check` and `default_suite` both follow this plan."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from fitgate.core.settings import Settings
from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.catalog import CHECKS
from fitgate_expectations.findings import Severity


@dataclass(frozen=True)
class Planned:
    """One check at one limit, with the columns that it leaves out and its judge's keywords."""

    check: Check
    threshold: float
    severity: Severity
    exclude: tuple[str, ...]
    options: Mapping[str, Any]


def plan(settings: Settings, **more: Any) -> Iterator[Planned]:
    """The checks that the settings ask for. `more` holds what a judge takes that is no option."""
    values = vars(settings) | more
    for check in CHECKS:
        if check.judge is None or any(values.get(name) is None for name in check.requires):
            continue
        exclude = [*settings.ids, *settings.ignore, *values.get(check.exempt or "", ())]
        if settings.target is not None and "target" not in check.options:
            exclude.append(settings.target)
        threshold = check.limit.among(values)
        severities = {threshold: check.severity}
        if check.critical_limit:
            # Raising the milder limit past the critical one must not leave a failure below it.
            severities[max(check.critical_limit.among(values), threshold)] = "critical"
        options = {name: values.get(name) for name in check.options}
        for threshold, severity in severities.items():
            yield Planned(check, threshold, severity, tuple(exclude), options)
