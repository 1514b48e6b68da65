"""Finds columns that give the target away, by their values or by being missing."""

from collections.abc import Sequence

import numpy as np

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines import targets
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import Mask, reaches
from fitgate_expectations.stats.target.leakage import Skill, Target, gap_skill, value_skill
from fitgate_expectations.table.columns import FEATURES, ORDERED
from fitgate_expectations.threads import in_threads
from fitgate_expectations.wording import counted, option

CHECK = "leakage"

# The accepted chance of a finding in a table whose columns are all unrelated to the target.
_FALSE_ALARMS = 0.001
_BY_VALUES, _BY_GAPS = "The values of {!r} give", "Whether {!r} is missing gives"


def judge_leakage(
    profile: Profile,
    names: Sequence[str],
    threshold: float,
    target: str,
    target_kind: str | None = None,
) -> Verdict:
    """One finding for each column that predicts `target` with a score at or above `threshold`."""
    names = tuple(name for name in names if name != target)
    if not names:
        return Verdict(None)
    if not profile.of_kind([target], FEATURES):
        reason = f"The target {target!r} is a {profile.columns([target])[0].kind} column."
        return Verdict(None, not_assessed=(NotAssessed(CHECK, names, reason),))
    has_classes = targets.target_kind(profile, target, target_kind).has_classes
    table = profile.in_memory([*names, target])
    labelled = ~np.isnan(table.values(target))
    labels = profile.once(
        (CHECK, target, has_classes),
        lambda: Target(table.values(target)[labelled], has_classes=has_classes),
    )
    enough = np.log(len(names) / _FALSE_ALARMS)
    if labels.evidence < enough:
        reason = (
            f"With {counted(len(labels.classes), 'labelled row')}, too few differ in {target!r} "
            "to tell a leak from chance."
        )
        return Verdict(None, not_assessed=(NotAssessed(CHECK, names, reason, "thin_evidence"),))

    def measure(name: str) -> dict[str, Skill]:
        return profile.once(
            (CHECK, target, has_classes, name), lambda: _skills(table, name, labelled, labels)
        )

    scores, findings, doubtful = {}, [], []
    for name, skills in zip(names, in_threads(measure, names), strict=True):
        high = {way: skill for way, skill in skills.items() if reaches(skill.score, threshold)}
        proven = {way: skill.score for way, skill in high.items() if skill.evidence >= enough}
        if proven:
            way = max(proven, key=proven.__getitem__)
            scores[name] = proven[way]
            findings.append(_finding(name, way, target, scores[name], threshold))
        elif high:
            doubtful.append(name)
        else:
            scores[name] = max(skill.score for skill in skills.values())
    reason = f"Predicts {target!r} well, but on so few rows that it may be chance."
    return Verdict(
        max(scores.values(), default=None),
        tuple(sorted(findings, key=lambda found: (-scores[found.columns[0]], found.columns))),
        (NotAssessed(CHECK, tuple(doubtful), reason, "thin_evidence"),) if doubtful else (),
        {"scores": dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))},
    )


def _skills(table: FrameProfile, name: str, labelled: Mask, labels: Target) -> dict[str, Skill]:
    values = table.values(name) if labelled.all() else table.values(name)[labelled]
    skills = {_BY_GAPS: gap_skill(np.isnan(values), labels)}
    kind = table.column(name).kind
    if kind in FEATURES:
        skills[_BY_VALUES] = value_skill(values, labels, ordered=kind in ORDERED)
    return skills


def _finding(name: str, way: str, target: str, score: float, threshold: float) -> Finding:
    seen = f"{way.format(name)} {target!r} away (score {score:.2f})."
    advice = (
        f"Leave it out with {option('ignore')}, or pass {option('allow_leak')} if it is known "
        "before the outcome."
    )
    return Finding(CHECK, "gives_target_away", (name,), seen, advice, score, threshold)


LEAKAGE = Check(
    name=CHECK,
    title="Leakage",
    judge=judge_leakage,
    limit=Limit(defaults.LEAKAGE, "leakage_threshold", "How well one column predicts the target."),
    options=("target", "target_kind"),
    requires=("target",),
    exempt="allow_leak",
)
