"""Runs the gate on an opened table."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from fitgate.core.accepting import as_accepted
from fitgate.core.results import REFERENCE_CHECKS, Report
from fitgate.core.settings import Settings
from fitgate.core.table import Table, feature_names
from fitgate.gate.plan import Planned, plan
from fitgate.gate.verdicts import Verdicts, worst_first
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.scores import SCORES
from fitgate_expectations.engines.summarising import summarise
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.engines.targets import target_kind
from fitgate_expectations.table.columns import ORDERED


def run_gate(table: Table, settings: Settings, suite: Any = None) -> Report:
    """The report of the default gate, or of a GX suite in its place, with any comparison."""
    reference, verdicts = table.reference, Verdicts()
    is_for_scoring = bool(reference and reference.is_for_scoring)
    checks = list(plan(settings, reference=reference))
    if suite is not None or is_for_scoring:
        checks = [one for one in checks if one.check.name in REFERENCE_CHECKS]
    if reference and is_for_scoring and not reference.rows:
        checks = [one for one in checks if one.check.name != "overlap"]
    if suite is not None:
        from fitgate.gate.gx.results import suite_verdicts

        verdicts = suite_verdicts(suite, table.profile)
    run_checks(checks, table.profile, verdicts)
    table.profile.forget(SCORES)
    return replace(
        with_accepted(build_report(verdicts, table.profile, settings, table.name), settings),
        notes=table.notes,
        summary=summary_of(table, settings),
        reference=reference.name if reference else None,
        earlier_findings=reference.findings if reference and not is_for_scoring else None,
    )


def summary_of(table: Table, settings: Settings) -> Summary:
    """The table's summary, which a check and its repair share."""
    profile, roles = table.profile, _declared_roles(settings)
    options = settings.pick("positive_above", "target_kind")
    options = {name: value for name, value in options.items() if value is not None}
    key = f"summary {profile.names, roles, settings.target, options}"
    return profile.once(key, lambda: summarise(profile, roles, settings.target, options))


def run_checks(checks: Iterable[Planned], profile: Profile, verdicts: Verdicts) -> Verdicts:
    """`verdicts`, with that of each check added. One that breaks does not stop the others."""
    for one in checks:
        excluded = set(one.exclude)
        names = tuple(name for name in profile.names if name not in excluded)
        try:
            verdict = one.check.run(profile, names, one.threshold, **one.options)
        except Exception as error:
            verdicts.add_error(one.check.name, str(error), one.threshold)
        else:
            verdicts.add(one.check.name, verdict, one.threshold, one.severity)
    return verdicts


def build_report(verdicts: Verdicts, profile: Profile, settings: Settings, name: str) -> Report:
    """A report of some verdicts on the table that `profile` describes."""
    features, target = feature_names(profile, settings), settings.target
    roles = _declared_roles(settings)
    roles |= {column.name: column.kind.value for column in profile.columns(features)}
    correlations = None
    if any(m.check == "correlation" and m.observed is not None for m in verdicts.measurements):
        names = profile.of_kind(features, ORDERED)
        matrix = profile.correlations(names, settings.method).matrix
        correlations = pd.DataFrame(matrix, index=names, columns=names, copy=False)
    return replace(
        verdicts.report(name, settings.fail_on),
        rows=profile.row_count,
        kinds={name: roles.get(name, "target") for name in profile.names},
        target=target,
        target_kind=target and target_kind(profile, target, settings.target_kind).value,
        correlations=correlations,
    )


def with_accepted(report: Report, settings: Settings) -> Report:
    """The report with each accepted finding as a remark."""
    findings = (as_accepted(finding, settings.accept) for finding in report.findings)
    return replace(report, findings=worst_first(findings))


def _declared_roles(settings: Settings) -> dict[str, str]:
    return dict.fromkeys(settings.ids, "id") | dict.fromkeys(settings.ignore, "ignored")
