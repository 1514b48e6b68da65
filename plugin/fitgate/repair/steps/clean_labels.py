"""Leaves out the rows whose labels are likely wrong. New data keeps every row."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from fitgate.core.accepting import BROKEN
from fitgate.core.decisions import Decision
from fitgate.gate.measures.labels import judged_rows
from fitgate.repair.draft import Draft
from fitgate.repair.frame_draft import FrameDraft
from fitgate.repair.steps.base import Step
from fitgate_expectations.checks.labels import FLAGGED_FROM
from fitgate_expectations.findings import Finding
from fitgate_expectations.progress import announce
from fitgate_expectations.wording import counted


class CleanLabels(Step):
    """Leaves out the rows that `label_issues` flags, but never most of a class on thin grounds."""

    name = "clean_labels"
    options = ("clean", "seed")

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        if "labels" not in draft.settings.clean:
            return None
        announce("Looking for wrong labels")
        labels, found = judged_rows(draft.profile, draft.features, draft.settings)
        assert isinstance(draft, FrameDraft)
        target, flagged, decisions = str(draft.settings.target), found.flagged.copy(), []
        classes = np.unique(draft.profile.values(target), return_inverse=True)[1]
        lost = np.bincount(classes, flagged) / np.bincount(classes)
        for spared in np.flatnonzero(lost == 1 if found.is_proven else lost > 0.5):
            flagged[rows := classes == spared] = False
            reason = (
                f"Kept all of class {str(labels.iloc[rows.argmax()])!r}, although "
                f"{lost[spared]:.0%} of it is flagged: it may only be hard to learn."
            )
            decisions.append(Decision(cls.name, "note", target, reason))
        if not (count := int(flagged.sum())):
            reason = f"Left out no row for its label in {target!r}."
            return cls((*decisions, Decision(cls.name, "note", target, reason, count=0)))
        draft.record_changes(cls.name, np.flatnonzero(flagged), target)
        draft.keep_rows(~flagged)
        draft.observed = draft.profile
        share = count / len(flagged)
        reason = (
            f"Left out {counted(count, 'row')} ({share:.1%}) whose {target!r} is wrong with a "
            f"chance of {FLAGGED_FROM:.0%} or more."
        )
        dropped = Decision(
            cls.name, "drop_rows", target, reason, "flagged_share", share, count=count
        )
        return cls((dropped, *decisions))

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """Without the rows that contradict it, a strong column looks like a leak."""
        cleaned = any(d.step == cls.name and d.action == "drop_rows" for d in draft.decisions)
        known = {(one.check, one.code, one.columns) for one in draft.findings_before}
        for finding in findings:
            is_new = (finding.check, finding.code, finding.columns) not in known
            if cleaned and is_new and finding.check == "leakage" and finding.code != BROKEN:
                advice = "That holds only since the rows that contradict it were left out."
                finding = replace(finding, severity="info", advice=advice)
            yield finding
