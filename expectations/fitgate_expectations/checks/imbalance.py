"""Judges the balance of a target's classes."""

import math
from collections.abc import Sequence

import numpy as np

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines import targets
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Finding, NotAssessed, Severity, Verdict
from fitgate_expectations.limits import MAX_LEVELS
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.table.cells import Level
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.table.kinds import merged_counts
from fitgate_expectations.wording import command, counted, option

CHECK = "imbalance"
_MOST_CLASSES_SHOWN = 6


def class_counts(profile: Profile, target: str) -> dict[Level, int]:
    """The number of rows in each class that has any, largest first."""
    counts = profile.level_counts(target, most=MAX_LEVELS)
    if counts is None:
        raise FitgateError(
            f"The target {target!r} has over {MAX_LEVELS:,} classes. "
            f"If it is a measurement, pass {option('target_kind', 'continuous')}."
        )
    counts = merged_counts(list(counts), np.array(list(counts.values())), any_case=True)
    return dict(sorted(counts.items(), key=lambda item: (-item[1], str(item[0]))))


def judge_imbalance(
    profile: Profile,
    names: Sequence[str],
    threshold: float,
    target: str,
    target_kind: str | None = None,
) -> Verdict:
    """Fail a target whose largest class is `threshold` times its smallest, or more."""
    kind = targets.target_kind(profile, target, target_kind)
    if not kind.has_classes:
        reason = f"{target!r} is a {kind} target, which has no classes. {advice_for_classes()}"
        return Verdict(None, not_assessed=(NotAssessed(CHECK, (target,), reason),))

    counts = class_counts(profile, target)
    sizes = [f"{str(label)!r} {counted(rows, 'row')}" for label, rows in counts.items()]
    if len(sizes) > _MOST_CLASSES_SHOWN:
        sizes[2:-2] = [f"{len(sizes) - 4} more classes"]
    severity: Severity = "critical"
    if len(counts) < 2:
        ratio = math.inf
        held = f"only one class ({sizes[0]})" if counts else "no labels"
        code, seen = "one_class", f"The target {target!r} has {held}."
        advice = "Add rows of another class."
    else:
        ratio = max(counts.values()) / min(counts.values())
        code = "imbalanced"
        seen = f"The classes of {target!r} stand at {ratio:,.1f} to 1 ({', '.join(sizes)})."
        advice = f"Run {command('fix')} with {option('rebalance')} weights, over, under or smote."
        as_scores = option("target_kind", "continuous")
        may_be_scores = target_kind is None and profile.of_kind([target], {Kind.NUMBER})
        if may_be_scores and targets.are_scores(target, counts):
            code, severity = "uneven_scores", "warning"
            advice = (
                f"They look like ordered scores, which need no balance. Pass {as_scores} if they "
                f"are, and {option('target_kind', 'class')} if they are classes."
            )
        elif may_be_scores:
            advice += f" If they are ordered scores, pass {as_scores}."
    findings = (Finding(CHECK, code, (target,), seen, advice, ratio, threshold, severity),)
    details = {"class_counts": {str(label): rows for label, rows in counts.items()}}
    return Verdict(ratio, findings if reaches(ratio, threshold) else (), details=details)


def advice_for_classes() -> str:
    """How to give classes to a target that has none."""
    return (
        f"Pass {option('positive_above')} to make it yes/no, or {option('target_kind', 'class')} "
        "if its values are classes."
    )


def _ratio(default: float, name: str, outcome: str) -> Limit:
    return Limit(default, name, f"Largest class to smallest, for {outcome}.", 1, math.inf)


IMBALANCE = Check(
    name=CHECK,
    title="Imbalance",
    judge=judge_imbalance,
    limit=_ratio(defaults.IMBALANCE, "imbalance_threshold", "a warning"),
    severity="warning",
    critical_limit=_ratio(defaults.CRITICAL_IMBALANCE, "critical_imbalance", "a failure"),
    counts_invented_rows=True,
    options=("target", "target_kind"),
    requires=("target",),
)
