"""Runs the gate on an opened table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from operator import call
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
from fitgate_expectations.findings import Verdict
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.threads import in_threads

# On so many cells, checks run at once. Fewer are not worth a thread. With more, each check keeps
# every core busy by itself, and their memory would add up.
_AT_ONCE = range(50_000, 20_000_000)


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
    summary = partial(summary_of, table, settings)
    run_checks(checks, table.profile, verdicts, beside=summary)
    table.profile.forget(SCORES)
    return replace(
        with_accepted(build_report(verdicts, table.profile, settings, table.name), settings),
        notes=table.notes,
        summary=summary(),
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


def run_checks(
    checks: Iterable[Planned],
    profile: Profile,
    verdicts: Verdicts,
    *,
    real_rows: Profile | None = None,
    beside: Callable[[], object] = lambda: None,
) -> None:
    """Add each check's verdict to `verdicts`. One that breaks does not stop the others.

    `real_rows` is the table without the rows that resampling invented, and `beside` is work to
    get ahead with, if the checks run at once.
    """
    planned, outcomes = list(checks), dict[int, Verdict | str]()

    def run_lane(turns: Iterable[int]) -> None:
        for turn in turns:
            one = planned[turn]
            table = profile if one.check.counts_invented_rows else real_rows or profile
            excluded = set(one.exclude)
            names = tuple(name for name in table.names if name not in excluded)
            try:
                outcomes[turn] = one.check.run(table, names, one.threshold, **one.options)
            except Exception as error:
                outcomes[turn] = str(error)

    with serial_blas():  # or a check's rounding would depend on what runs beside it
        if profile.at_hand() is profile and profile.row_count * len(profile.names) in _AT_ONCE:
            in_threads(call, [*(partial(run_lane, lane) for lane in _lanes(planned)), beside])
        else:
            run_lane(range(len(planned)))
    for turn, one in enumerate(planned):
        if isinstance(outcome := outcomes[turn], str):
            verdicts.add_error(one.check.name, outcome, one.threshold)
        else:
            verdicts.add(one.check.name, outcome, one.threshold, one.severity)


def _lanes(planned: Sequence[Planned]) -> list[list[int]]:
    """The positions of the checks in each lane. The named lanes are the longest, and come first."""
    lanes: dict[str, list[int]] = {}
    for turn, one in sorted(enumerate(planned), key=lambda item: item[1].check.lane is None):
        lanes.setdefault(one.check.lane or one.check.name, []).append(turn)
    return list(lanes.values())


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
