"""Sets aside the rows that have no label, and the columns that are no features."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Self

from fitgate.core.decisions import Decision, surviving
from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step
from fitgate_expectations.checks.leakage import judge_leakage
from fitgate_expectations.checks.uninformative import NOT_FEATURES
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Finding
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.table.columns import FEATURES, Kind
from fitgate_expectations.wording import counted, listed, option

#: A number with a larger share of gaps would be mostly invented.
MOST_IMPUTED = 0.6
#: Losing these shares of the rows is a warning, and a failure.
ROWS_LOST_WARNING, ROWS_LOST_CRITICAL = 0.05, 0.2


class SetAside(Step):
    """A suspected leak stays in the table, but is no feature to any later step."""

    name = "set_aside"
    options = ("target", "ids", "ignore", "keep", "allow_leak", "leakage_threshold")

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        decisions = list(_drop_unlabelled(draft))
        draft.observed = profile = draft.profile
        draft.leaks = _suspected_leaks(draft)
        decisions += _columns_set_aside(draft)
        unusable = profile.of_kind(draft.features, {Kind.IDENTIFIER, Kind.TEXT, Kind.EMPTY})
        left_out = {*draft.leaks, *unusable}
        usable = [name for name in surviving(draft.features, decisions) if name not in left_out]
        if not profile.of_kind(usable, FEATURES) and not draft.leaks:
            raise FitgateError(
                "No feature is left: every column is constant, empty, mostly missing, an "
                f"identifier or free text. Pass {option('kinds')} or {option('keep')} for one."
            )
        draft.features, draft.usable = usable, tuple(usable)
        return cls(tuple(decisions)) if decisions else None

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """The repaired table no longer shows what it lost to gaps, so that stays a finding."""
        yield from findings
        own = [decision for decision in draft.decisions if decision.step == cls.name]
        for decision in own:
            if decision.action == "drop_rows" and reaches(decision.value or 0, ROWS_LOST_WARNING):
                yield _rows_lost(decision)
        gappy = {
            str(d.column): d.value or 0
            for d in own
            if d.action == "drop_column" and d.statistic == "missing_share"
        }
        if gappy:
            seen = f"Dropped {listed(gappy)}, for having too few values to learn from."
            advice = f"Look at the source, or pass {option('ignore')} if that is as it should be."
            measured = (max(gappy.values()), MOST_IMPUTED)
            yield Finding(
                "missingness", "columns_lost", (*gappy,), seen, advice, *measured, "warning"
            )


def _drop_unlabelled(draft: Draft) -> Iterator[Decision]:
    target, rows = draft.settings.target, draft.profile.row_count
    if target is None or not (count := draft.profile.gap_counts([target])[target]):
        return
    if count == rows:
        raise FitgateError(f"The target {target!r} has no label in any row. Name another target.")
    draft.drop_unlabelled(target)
    reason = f"Left out {counted(count, 'row')} with no {target!r}: a label is never imputed."
    yield Decision(
        SetAside.name, "drop_rows", target, reason, "missing_share", count / rows, count=count
    )


def _rows_lost(decision: Decision) -> Finding:
    share, target = decision.value or 0, str(decision.column)
    seen = f"The repair left out {share:.1%} of the rows, which have no {target!r}."
    advice = (
        "The rest may not stand for them. Find the labels, or pass "
        f"{option('accept', f'missingness:{target}')}."
    )
    finding = Finding(
        "missingness", "rows_lost", (target,), seen, advice, share, ROWS_LOST_CRITICAL
    )
    if reaches(share, ROWS_LOST_CRITICAL):
        return finding
    return replace(finding, threshold=ROWS_LOST_WARNING, severity="warning")


def _suspected_leaks(draft: Draft) -> Sequence[str]:
    settings = draft.settings
    if settings.target is None:
        return ()
    judged = [name for name in draft.features if name not in settings.allow_leak]
    verdict = judge_leakage(
        draft.profile, judged, settings.leakage_threshold, settings.target, settings.target_kind
    )
    return [name for one in verdict.findings if one.severity == "critical" for name in one.columns]


def _columns_set_aside(draft: Draft) -> Iterator[Decision]:
    profile, settings, step = draft.profile, draft.settings, SetAside.name
    for name in settings.ignore:
        yield Decision(step, "drop_column", name, f"Dropped {name!r}, which was ignored.")
    gaps = profile.gap_counts(draft.features)
    for column in profile.columns(draft.features):
        name, share = column.name, gaps[column.name] / profile.row_count
        if name in draft.leaks:
            reason = (
                f"Left {name!r} untouched: it gives the target away, so it fills no gap and evicts "
                f"no feature. Pass {option('ignore')} or {option('allow_leak')} for it."
            )
            yield Decision(step, "keep_column", name, reason)
            continue
        if column.kind in NOT_FEATURES:
            fault = NOT_FEATURES[column.kind][0]
        elif settings.impute and column.kind is not Kind.CATEGORY and share > MOST_IMPUTED:
            fault = f"{share:.0%} missing, too much to fill"
        else:
            continue
        if name in settings.keep:
            reason = f"Kept {name!r} as asked, although it is {fault}."
            decision = Decision(step, "keep_column", name, reason)
        else:
            decision = Decision(step, "drop_column", name, f"Dropped {name!r}: it is {fault}.")
        if share > MOST_IMPUTED and column.kind not in (Kind.IDENTIFIER, Kind.TEXT):
            decision = replace(
                decision, statistic="missing_share", value=share, threshold=MOST_IMPUTED
            )
        yield decision
