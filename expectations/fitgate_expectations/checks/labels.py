"""Judges the estimated share of wrong labels, and finds the rows that have them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.leakage import judge_leakage
from fitgate_expectations.engines import targets
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.learning import Task, learning_task
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import Floats, Ints, Mask, reaches
from fitgate_expectations.stats.target.wrong_labels import Evidence, LabelModel
from fitgate_expectations.table.columns import FEATURES
from fitgate_expectations.threads import blocks
from fitgate_expectations.wording import command, counted, option

CHECK = "labels"
#: A row is flagged from this chance that its label is wrong.
FLAGGED_FROM = 0.4

# The most rows and columns that are fitted: for a verdict, and to rank every row.
_FOR_VERDICT, _FOR_ROWS = (2500, 64), (20_000, 512)
_PREDICTED_AT_ONCE = 100_000
_FEWEST_JUDGED_ROWS = 100
_FEWEST_IN_CLASS, _LEAST_KEPT = 5, 0.03


class Suspicion(NamedTuple):
    """For every row: the chance of a wrong label, and whether that is enough to flag it.

    The chance is NaN for a row that was not judged. `suggested` is the position of a row of the
    likeliest other class, or an unflagged row's own. `is_proven` is whether the table's labels are
    measurably wrong.
    """

    probability: Floats
    flagged: Mask
    suggested: Ints
    is_proven: bool


def judge_labels(
    profile: Profile,
    names: Sequence[str],
    threshold: float,
    target: str,
    target_kind: str | None = None,
) -> Verdict:
    """A finding if `threshold` or more of the labels of `target` are measurably wrong."""
    if obstacle := why_not_judged(profile, names, target, target_kind):
        return _cannot_tell(target, obstacle)
    table = profile.in_memory([*dict.fromkeys([*names, target])])
    if (rows := table.row_count - table.gap_counts([target])[target]) < _FEWEST_JUDGED_ROWS:
        return _cannot_tell(target, f"With {counted(rows, 'label')}, wrong ones cannot be told.")
    task, model = _fitted(table, names, target, _FOR_VERDICT)
    if model is None:
        return _cannot_tell(target, f"All but one class of {target!r} are too rare to learn.")
    evidence = model.evidence
    details = {"fitted_rows": len(task.rows), "fitted_columns": len(task.features)}
    if _proves(evidence, threshold):
        # Only in a frame does a row have a position.
        cases = _cases(table, names, target) if table is profile else None
        finding = _finding(target, evidence.share, threshold, cases)
        return Verdict(evidence.share, (finding,), (), details)
    # However hard the problem, the labels are no worse than the surest rows make them look.
    is_bounded = evidence.is_clear or evidence.disagreement < threshold
    if is_bounded and not reaches(evidence.share, threshold):
        return Verdict(evidence.share, details=details)
    reason = f"The features say too little of {target!r} to tell a wrong label from a hard row."
    if evidence.is_clear:
        reason = f"Too few labels of {target!r} look wrong to rule out chance."
    return _cannot_tell(target, reason)


def why_not_judged(
    profile: Profile, names: Sequence[str], target: str, target_kind: str | None
) -> str | None:
    """Why no label of `target` can be called wrong, if that is so."""
    if not (kind := targets.target_kind(profile, target, target_kind)).has_classes:
        return f"Only a class can be a wrong label, and {target!r} is a {kind} target."
    if not profile.of_kind([target], FEATURES) or profile.level_counts(target, most=1):
        return f"The target {target!r} has no two classes that a model could learn."
    if not set(profile.of_kind(names, FEATURES)) - {target}:
        return f"No column is a feature that could contradict {target!r}."
    return None


def suspect_labels(
    table: FrameProfile, names: Sequence[str], target: str, seed: int = 0
) -> Suspicion:
    """Judge the label of every row, with models that never saw it."""
    labels, own = table.values(target), np.arange(table.row_count)
    probability, suggested = np.full(len(labels), np.nan), own.copy()
    task, model = _fitted(table, names, target, _FOR_ROWS, seed)
    if model is None:
        return Suspicion(probability, own < 0, own, False)
    is_left = np.isin(labels, task.classes)
    given = np.where(is_left, np.searchsorted(task.classes, labels), len(task.classes))
    is_left[task.rows] = False
    examples = task.rows[np.unique(given[task.rows], return_index=True)[1]]

    def take(rows: Ints, chances: Floats) -> None:
        rivals = np.where(np.arange(len(chances))[:, None] == given[rows], 0, chances)
        probability[rows] = np.minimum(rivals.sum(axis=0), 1)
        suggested[rows] = examples[rivals.argmax(axis=0)]

    take(task.rows, model.held_out)
    others = np.flatnonzero(is_left)
    for rows in (others[block] for block in blocks(len(others), _PREDICTED_AT_ONCE)):
        take(rows, model.predict(rows, given[rows]))
    flagged, is_proven = probability >= FLAGGED_FROM, _proves(model.evidence, defaults.LABELS)
    # A class that was not learned would be flagged whole, which says nothing of its labels.
    sizes, kept = np.bincount(given), np.bincount(given, ~flagged)
    is_learned = kept >= np.maximum(_FEWEST_IN_CLASS, _LEAST_KEPT * sizes)
    flagged &= (sizes >= _FEWEST_IN_CLASS if is_proven else is_learned)[given]
    return Suspicion(probability, flagged, np.where(flagged, suggested, own), is_proven)


def _fitted(
    table: FrameProfile, names: Sequence[str], target: str, most: tuple[int, int], seed: int = 0
) -> tuple[Task, LabelModel | None]:
    names = [name for name in table.of_kind(names, FEATURES) if name != target]
    rows, columns = min(most[0], table.row_count), min(most[1], len(names))

    def fit() -> tuple[Task, LabelModel | None]:
        task = learning_task(
            table, names, target, has_classes=True, most_rows=rows, most_columns=columns, seed=seed
        )
        return task, LabelModel(task.features, task.outcome, seed) if task.classes[
            1:
        ].size else None

    task, model = table.once((CHECK, rows, columns, seed, target, *names), fit)
    if model and _proves(model.evidence, defaults.LABELS):
        # Beside a leak that marks most of a class, the rest of that class looks mislabelled.
        leaks = judge_leakage(table, names, defaults.LEAKAGE, target, "class").findings
        if marks := {one.columns[0] for one in leaks if one.code == "proves_class"}:
            return _fitted(table, [name for name in names if name not in marks], target, most, seed)
    return task, model


def _proves(evidence: Evidence, threshold: float) -> bool:
    is_sure = evidence.least_disagreement >= min(threshold, defaults.LABELS) / 2
    return evidence.is_clear and is_sure and bool(reaches(evidence.share, threshold))


def _cannot_tell(target: str, reason: str) -> Verdict:
    return Verdict(None, not_assessed=(NotAssessed(CHECK, (target,), reason),))


def _cases(table: FrameProfile, names: Sequence[str], target: str) -> pd.DataFrame:
    found, labels = suspect_labels(table, names, target), table.series(target).array
    rows = np.flatnonzero(found.flagged)
    rows = rows[np.argsort(-found.probability[rows], kind="stable")]
    return pd.DataFrame(
        {
            "row": rows,
            "column": target,
            "value": labels.take(rows),
            "suggested": labels.take(found.suggested[rows]),
            "probability": found.probability[rows],
        }
    )


def _finding(target: str, share: float, threshold: float, cases: pd.DataFrame | None) -> Finding:
    seen = f"About {share:.1%} of the labels in {target!r} look wrong."
    advice = (
        f"Review them with `fitgate.label_issues`, or leave them out with {command('fix')} and "
        f"{option('clean', 'labels')}."
    )
    return Finding(CHECK, "wrong_labels", (target,), seen, advice, share, threshold, cases=cases)


LABELS = Check(
    name=CHECK,
    title="Labels",
    judge=judge_labels,
    limit=Limit(defaults.LABELS, "label_threshold", "Estimated share of wrong labels."),
    severity="warning",
    unit="share",
    options=("target", "target_kind"),
    requires=("target",),
)
