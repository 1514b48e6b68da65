"""Judges whether each column is something that a model can learn from."""

import math
from collections.abc import Sequence

from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Finding, Verdict
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.wording import command, listed, option

CHECK = "uninformative"

#: What to call one column, and several, of each kind that is no feature.
NOT_FEATURES = {
    Kind.EMPTY: ("empty", "empty"),
    Kind.CONSTANT: ("constant", "constant"),
    Kind.IDENTIFIER: ("an identifier", "identifiers"),
    Kind.TEXT: ("free text", "free text"),
}


def judge_informative(profile: Profile, names: Sequence[str], threshold: float) -> Verdict:
    """Fail when the number of constant, empty, identifier and text columns reaches `threshold`."""
    groups = {kind: group for kind in NOT_FEATURES if (group := profile.of_kind(names, {kind}))}
    total = sum(map(len, groups.values()))
    findings = [_finding(kind, group, threshold) for kind, group in groups.items()]
    details = {"kinds": {name: kind.value for kind, group in groups.items() for name in group}}
    return Verdict(total, tuple(findings) if reaches(total, threshold) else (), details=details)


def _finding(kind: Kind, group: tuple[str, ...], threshold: float) -> Finding:
    one, several = NOT_FEATURES[kind]
    what, them = (f"are {several}", "them") if group[1:] else (f"is {one}", "it")
    carried = kind in (Kind.IDENTIFIER, Kind.TEXT)
    unless = f", unless you pass {option('ids')} or {option('kinds')}" if carried else ""
    seen, advice = f"{listed(group)} {what}.", f"{command('fix')} drops {them}{unless}."
    return Finding(CHECK, kind.value, group, seen, advice, len(group), threshold)


UNINFORMATIVE = Check(
    name=CHECK,
    title="Uninformative",
    judge=judge_informative,
    limit=Limit(1, at_most=math.inf),
    severity="warning",
)
