"""Judges the cells that are not what their column holds."""

import math
from collections.abc import Iterator, Sequence

from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines.profile import Profile, UnreadableCells
from fitgate_expectations.findings import Finding, Verdict
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.wording import counted, listed, option

CHECK = "unreadable"
_MOST_QUOTED = 3
_LONGEST_QUOTE = 40


def judge_readable(
    profile: Profile,
    names: Sequence[str],
    threshold: float,
    target: str | None = None,
    target_kind: str | None = None,
) -> Verdict:
    """Fail each column with `threshold` unreadable cells, and a target that nothing can judge."""
    found = profile.unreadable_cells(names)
    findings = [
        _finding(column, found[column.name], threshold)
        for column in profile.columns(list(found))
        if reaches(found[column.name].cell_count, threshold)
    ]
    if target is not None:
        findings += _unjudged_target(profile.columns([target])[0], target_kind)
    counts = {name: unreadable.cell_count for name, unreadable in found.items()}
    return Verdict(max(counts.values(), default=0), tuple(findings), details={"cells": counts})


def _finding(column: Column, unreadable: UnreadableCells, threshold: float) -> Finding:
    name, count, cases = column.name, unreadable.cell_count, unreadable.cases
    where = ""
    if "row" in cases:
        position = int(cases["row"].iloc[0])
        where = f", {'first ' * (count > 1)}in row {position + 1:,} (position {position})"
    seen = (
        f"{name!r} holds {column.contents}, but "
        f"{counted(count, 'cell')} cannot be read as one{where}."
    )
    shown = [str(cell)[:_LONGEST_QUOTE] for cell in cases["value"].drop_duplicates()]
    quote = f"{'They include' if count > 1 else 'It is'} {listed(shown[:_MOST_QUOTED])}."
    advice = (
        f"Correct {'them' if count > 1 else 'it'}. If a word stands for a gap, pass "
        f"{option('gaps', f'{name}=WORD')}; if the column holds codes, make it a category with "
        f"{option('kinds')}."
    )
    return Finding(
        CHECK, "unreadable_cells", (name,), seen, advice, count, threshold, quote=quote, cases=cases
    )


def _unjudged_target(column: Column, declared: str | None) -> Iterator[Finding]:
    if column.kind in (Kind.IDENTIFIER, Kind.TEXT):
        fault = "has mostly different values that are neither classes nor measurements"
    elif declared in ("count", "continuous") and column.kind in (Kind.CATEGORY, Kind.CONSTANT):
        fault = f"is said to be {declared}, but holds no numbers that vary"
    else:
        return
    seen = f"The target {column.name!r} {fault}, so nothing can be judged against it."
    advice = f"Name another target, or say what this one holds with {option('kinds')}."
    yield Finding(CHECK, "unjudged_target", (column.name,), seen, advice)


UNREADABLE = Check(
    name=CHECK,
    title="Unreadable",
    judge=judge_readable,
    limit=Limit(1, at_most=math.inf),
    options=("target", "target_kind"),
)
