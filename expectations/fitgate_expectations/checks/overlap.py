"""Judges the rows and ids that a reference has too."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import Floats, Ints, reaches
from fitgate_expectations.stats.drift.significance import share_p
from fitgate_expectations.stats.rows.duplicates import mix
from fitgate_expectations.table import cells
from fitgate_expectations.table.columns import FEATURES, Column, Kind
from fitgate_expectations.wording import counted

CHECK = "overlap"

_ALPHA = 0.001


class _Shared(NamedTuple):
    """The table's rows that the reference has too, and the reference's that it has twice."""

    positions: Ints
    rows: int
    twins: int
    reference_rows: int

    @property
    def share(self) -> float:
        return len(self.positions) / self.rows

    def exceeds_chance(self, threshold: float) -> bool:
        """A fresh row has a twin in the reference about as often as one of its own rows has."""
        if not reaches(self.share - self.twins / self.reference_rows, threshold):
            return False
        # Twins come in pairs, so they are half the evidence that their number suggests.
        p = share_p(self.twins // 2, -(-self.reference_rows // 2), len(self.positions), self.rows)
        return p < _ALPHA


def judge_overlap(
    profile: Profile, names: Sequence[str], threshold: float, reference: Reference, **_: Any
) -> Verdict:
    """Fail when shared rows or ids exceed what chance would share by `threshold` of the rows."""
    summary, new = reference.summary, profile.at_hand()
    old = reference.rows.at_hand() if reference.rows else None
    if not (new and old):
        reason = "Shared rows are looked for only when both tables are in memory."
        if not reference.rows:
            reason = "Shared rows need the reference as a table, and a summary holds no rows."
        return Verdict(None, not_assessed=(NotAssessed(CHECK, (), reason),))
    present = [name for name in names if name in summary.columns and name != summary.target]
    features = old.columns(old.of_kind(present, FEATURES))
    found = {"": _shared_rows(old, new, features)} if features else {}
    found |= dict(_shared_ids(reference, old, new))
    findings = [
        _finding(name, one, threshold)
        for name, one in found.items()
        if one.exceeds_chance(threshold)
    ]
    # Twins flatter a test score even where they are chance, so a labelled table gets a remark.
    rows = None if reference.is_for_scoring else found.get("")
    if rows and reaches(rows.share, threshold) and not rows.exceeds_chance(threshold):
        findings.append(replace(_finding("", rows, threshold), severity="info"))
    beyond_chance = (max(one.share - one.twins / one.reference_rows, 0) for one in found.values())
    details = {"shared_rows": len(found[""].positions) if features else 0}
    return Verdict(max(beyond_chance, default=None), tuple(findings), details=details)


def _shared_rows(old: FrameProfile, new: FrameProfile, features: Sequence[Column]) -> _Shared:
    rows = np.arange(old.row_count + new.row_count)
    hashes = np.zeros(len(rows), np.uint64)
    for done, column in enumerate(features, start=1):
        values = np.append(old.values(column.name), column.encode(new.series(column.name)))
        hashes = mix(hashes, values[rows])
        # A row that already stands alone needs no more columns.
        if done.bit_count() == 1:
            has_twin = pd.Series(hashes).duplicated(keep=False).to_numpy()
            rows, hashes = rows[has_twin], hashes[has_twin]
            if not len(rows):
                break
    return _shared(rows, hashes, old.row_count, new.row_count)


def _shared_ids(
    reference: Reference, old: FrameProfile, new: FrameProfile
) -> Iterator[tuple[str, _Shared]]:
    for name, role in reference.summary.others.items():
        if name not in new.names or role not in ("id", Kind.IDENTIFIER):
            continue
        if role != "id" and _counts_rows(new.series(name)) and _counts_rows(old.series(name)):
            continue
        both = pd.concat(
            [_as_text(old.series(name)), _as_text(new.series(name))], ignore_index=True
        )
        both = both[both.notna() & (both != "")]
        codes = pd.factorize(both)[0]
        yield name, _shared(both.index.to_numpy(), codes, old.row_count, new.row_count)


def _shared(rows: Ints, keys: Any, old_rows: int, new_rows: int) -> _Shared:
    """`rows` count through the reference and then the table. Those left out have no twin."""
    is_old, keys = rows < old_rows, pd.Series(keys)
    positions = rows[~is_old][keys[~is_old].isin(keys[is_old])] - old_rows
    return _Shared(positions, new_rows, int(keys[is_old].duplicated(keep=False).sum()), old_rows)


def _as_text(ids: pd.Series) -> pd.Series:
    """One gap turns whole numbers into floats, and a file may hold as text what a frame did not."""
    text = ids.astype("string").str.strip()
    return text.str.removesuffix(".0") if ids.dtype.kind == "f" else text


def _counts_rows(series: pd.Series) -> bool:
    """Whether this is a row number, which every table starts afresh."""
    numbers: Floats = cells.numbers(series) if cells.holds_numbers(series) else np.empty(0)
    return bool(len(numbers) and numbers[0] in (0, 1) and (np.diff(numbers) == 1).all())


def _finding(name: str, shared: _Shared, threshold: float) -> Finding:
    what = f"a {name!r} that the reference has too" if name else "a twin in the reference"
    chance = shared.twins / shared.reference_rows
    seen = (
        f"{counted(len(shared.positions), 'row')} ({shared.share:.1%}) have {what}"
        f"{f', where chance would give {chance:.1%}' if chance >= 0.001 else ''}."
    )
    advice = "A score on such rows flatters a model that was trained on the reference."
    code, columns = ("shared_ids", (name,)) if name else ("shared_rows", ())
    cases = pd.DataFrame({"row": shared.positions})
    return Finding(
        CHECK, code, columns, seen, advice, shared.share - chance, threshold, "warning", cases=cases
    )


OVERLAP = Check(
    name=CHECK,
    title="Overlap",
    judge=judge_overlap,
    limit=Limit(0.01),
    severity="warning",
    unit="share",
    options=("reference", "target"),
    requires=("reference",),
)
