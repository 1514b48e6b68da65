"""Finds columns that give the target away: alone, for one class, or together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.formula_leaks import TESTED_ROWS, computing_columns
from fitgate_expectations.engines import targets
from fitgate_expectations.engines.frame import RANKINGS, FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Finding, NotAssessed, Severity, Verdict
from fitgate_expectations.stats.arrays import Floats, Mask, reaches
from fitgate_expectations.stats.ranks import Ranking, rank
from fitgate_expectations.stats.target.leakage import (
    Skill,
    Target,
    gap_skill,
    value_skill,
    without_tiny_classes,
)
from fitgate_expectations.stats.target.markers import Mark, Marker, class_marker
from fitgate_expectations.stats.target.time_order import is_clock
from fitgate_expectations.table.columns import FEATURES, ORDERED, Kind
from fitgate_expectations.table.kinds import name_words
from fitgate_expectations.threads import in_threads
from fitgate_expectations.wording import counted, listed, option

CHECK = "leakage"

# The accepted chance of a finding in a table whose columns are all unrelated to the target.
_FALSE_ALARMS = 0.001
_BY_VALUES, _BY_GAPS = "The values of {!r} give", "Whether {!r} is missing gives"
_TIME_WORDS = {"t", "time", "timestamp", "ts", "date", "day", "week", "month", "year", "period"}
# A class that follows a rule may be the very thing to learn, so that only warns.
_FORMS: dict[str, tuple[str, Severity]] = {
    "sum": ("a weighted sum of {}", "critical"),
    "product": ("a product or a ratio of {}", "critical"),
    "cut": ("a cut in a weighted sum of {}", "warning"),
    "lookup": ("fixed by the values of {}", "warning"),
}


class _Judged(NamedTuple):
    """A table, the rows of it that count, and their target."""

    table: FrameProfile
    target: str
    rows: Mask
    labels: Target

    def values(self, name: str) -> Floats:
        values = self.table.values(name)
        return values if len(values) == len(self.labels.classes) else values[self.rows]

    def ranking(self, name: str) -> Ranking:
        if len(self.labels.classes) < self.table.row_count:
            return rank(self.values(name))
        # Rank correlation comes next, and need not sort the column again.
        return self.table.ranking(name, keep=self.table.column(name).kind in ORDERED)


def judge_leakage(
    profile: Profile,
    names: Sequence[str],
    threshold: float,
    target: str,
    target_kind: str | None = None,
) -> Verdict:
    """The columns that predict `target` with a score of `threshold` or more, and lesser leaks."""
    names = tuple(name for name in names if name != target)
    if not names:
        return Verdict(None)
    if not profile.of_kind([target], FEATURES):
        reason = f"The target {target!r} is a {profile.columns([target])[0].kind} column."
        return Verdict(None, not_assessed=(NotAssessed(CHECK, names, reason),))
    has_classes = targets.target_kind(profile, target, target_kind).has_classes
    table, key = profile.in_memory([*names, target]), (CHECK, target, has_classes)
    judged = _Judged(table, target, *profile.once(key, lambda: _labels(table, target, has_classes)))
    enough = np.log(len(names) / _FALSE_ALARMS)
    if judged.labels.evidence < enough:
        reason = (
            f"With {counted(len(judged.labels.classes), 'labelled row')}, too few differ in "
            f"{target!r} to tell a leak from chance."
        )
        return Verdict(None, not_assessed=(NotAssessed(CHECK, names, reason, "thin_evidence"),))

    def measure(name: str) -> tuple[dict[str, Skill], Marker | None]:
        return profile.once((*key, threshold, name), lambda: _measure(judged, name, threshold))

    scores, findings, doubtful = {}, [], []
    measured = in_threads(measure, names, rows=table.row_count)
    for name, (skills, marker) in zip(names, measured, strict=True):
        high = {way: skill for way, skill in skills.items() if reaches(skill.score, threshold)}
        proven = {way: skill.score for way, skill in high.items() if skill.evidence >= enough}
        if list(proven) == [_BY_VALUES] and _orders_in_time(judged, name):
            findings.append(_time_order(name, target, proven[_BY_VALUES]))
        elif proven:
            way = max(proven, key=proven.__getitem__)
            scores[name] = proven[way]
            findings.append(_gives_away(name, way, target, scores[name], threshold))
        elif high:
            doubtful.append(name)
        else:
            scores[name] = max(skill.score for skill in skills.values())
            if marker and marker.evidence >= enough:
                findings.append(_proves_class(judged, name, marker, has_cases=table is profile))
    formulas = profile.once(
        (*key, "formulas", *names),
        lambda: list(computing_columns(table, names, target, has_classes=has_classes)),
    )
    findings += [_computed(form, terms, target, threshold) for form, terms in formulas]
    failures = [one.value or 0 for one in findings if one.severity == "critical"]
    findings.sort(key=lambda one: (one.severity != "critical", -(one.value or 0), one.columns))
    reason = f"Predicts {target!r} well, but on so few rows that it may be chance."
    return Verdict(
        max([*scores.values(), *failures], default=None),
        tuple(findings),
        (NotAssessed(CHECK, tuple(doubtful), reason, "thin_evidence"),) if doubtful else (),
        {
            "scores": dict(sorted(scores.items(), key=lambda item: (-item[1], item[0]))),
            "formula_rows": min(TESTED_ROWS, len(judged.labels.classes)),
        },
    )


def _labels(table: FrameProfile, target: str, has_classes: bool) -> tuple[Mask, Target]:
    labels = table.values(target)
    rows = without_tiny_classes(labels) if has_classes else ~np.isnan(labels)
    return rows, Target(labels[rows], has_classes=has_classes)


def _measure(
    judged: _Judged, name: str, threshold: float
) -> tuple[dict[str, Skill], Marker | None]:
    values, labels, kind = judged.values(name), judged.labels, judged.table.column(name).kind
    missing, ordered = labels.count(np.isnan(values)), kind in ORDERED
    skills = {_BY_GAPS: gap_skill(missing, labels)}
    if kind in FEATURES:
        skills[_BY_VALUES] = value_skill(
            judged.ranking(name), missing, labels, ordered=ordered, proven_from=threshold
        )
    if not labels.has_true_classes:
        return skills, None
    distinct = skills.get(_BY_VALUES, Skill()).distinct
    return skills, class_marker(values, missing, labels, ordered=ordered, distinct=distinct)


def _orders_in_time(judged: _Judged, name: str) -> bool:
    kind = judged.table.column(name).kind
    holds_times = kind is Kind.DATE or not _TIME_WORDS.isdisjoint(name_words(name)[-1:])
    return kind in ORDERED and is_clock(judged.values(name), judged.labels, holds_times=holds_times)


def _advice(what: str = "it") -> str:
    return (
        f"Leave {what} out with {option('ignore')}, or pass {option('allow_leak')} if it is known "
        "before the outcome."
    )


def _gives_away(name: str, way: str, target: str, score: float, threshold: float) -> Finding:
    seen = f"{way.format(name)} {target!r} away (score {score:.2f})."
    return Finding(CHECK, "gives_target_away", (name,), seen, _advice(), score, threshold)


def _time_order(name: str, target: str, score: float) -> Finding:
    seen = (
        f"The rows are ordered in time: those next to each other in {name!r} have nearly the same "
        f"{target!r} (score {score:.2f})."
    )
    advice = "Split them by time. A random split would test a model on its own neighbours."
    return Finding(CHECK, "ordered_in_time", (name,), seen, advice, score, severity="warning")


def _computed(form: str, terms: tuple[str, ...], target: str, threshold: float) -> Finding:
    phrase, severity = _FORMS[form]
    seen = f"{target!r} is {phrase.format(listed(terms, most=12))}, exactly."
    return Finding(CHECK, "computes_target", terms, seen, _advice("one"), 1.0, threshold, severity)


def _proves_class(judged: _Judged, name: str, marker: Marker, *, has_cases: bool) -> Finding:
    table, labels, target = judged.table, judged.labels, judged.target
    positions, values = np.flatnonzero(judged.rows), judged.values(name)
    # Ten rows or more share each of these values, so naming them gives no row away.
    examples = [positions[np.argmax(values == value)] for value in marker.values]
    cells = listed(table.series(name).iloc[examples], most=4)
    condition = {
        Mark.PRESENT: "has a value",
        Mark.MISSING: "is missing",
        Mark.VALUES: f"is {'one of ' * (len(examples) > 1)}{cells}",
        Mark.OTHER_VALUES: f"is not {cells}",
    }[marker.mark]
    if labels.ranks is None:
        outcome = listed(
            [table.series(target).iloc[positions[np.argmax(labels.classes == marker.label)]]]
        )
    else:
        outcome = f"{'above' if marker.label else 'at'} its lowest value"
    seen = (
        f"Where {name!r} {condition}, {target!r} is {outcome} in {marker.inside:,} of "
        f"{counted(marker.marked, 'row')}. That gives away {marker.coverage:.0%} of the class."
    )
    cases = pd.DataFrame({"row": positions[marker.rows(values)]}) if has_cases else None
    return Finding(
        CHECK,
        "proves_class",
        (name,),
        seen,
        _advice(),
        marker.coverage,
        None,
        "warning",
        cases=cases,
    )


LEAKAGE = Check(
    name=CHECK,
    title="Leakage",
    judge=judge_leakage,
    limit=Limit(defaults.LEAKAGE, "leakage_threshold", "How well one column predicts the target."),
    options=("target", "target_kind"),
    requires=("target",),
    exempt="allow_leak",
    lane=RANKINGS,
)
