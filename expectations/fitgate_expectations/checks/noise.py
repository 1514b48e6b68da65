"""Judges attribute noise by each column's share of contradicted cells, with PANDA beside it."""

from collections.abc import Sequence

import numpy as np

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.scores import scored
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.stats.noise.contradictions import (
    REFERENCE_ROWS,
    Contradictions,
    Unassessed,
    contradictions,
)
from fitgate_expectations.stats.noise.panda import FEWEST_RANKED_COLUMNS, Deviations
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.wording import counted

CHECK = "noise"

# PANDA's cost grows with the square of the columns, and it decides nothing.
_MOST_RANKED_COLUMNS = 200
# In a small table, a few odd cells reach any useful threshold by chance.
_FEWEST_CONTRADICTED = 4
_REASONS = {
    Unassessed.FEW_CELLS: "There are too few cells to tell noise from chance.",
    Unassessed.TIED: "A column that is binary or mostly one value cannot be contradicted.",
    Unassessed.UNPREDICTABLE: "The other columns say too little to contradict a cell.",
}


def judge_noise(profile: Profile, names: Sequence[str], threshold: float) -> Verdict:
    """One finding for each column whose share of contradicted cells reaches `threshold`."""
    names = profile.of_kind(names, ORDERED)
    if not names:
        return Verdict(None)
    table = profile.in_memory(names)
    # PANDA goes first where it can, so that its terms and the scores are never held together.
    ranked = list(column_contradictions(table, names) if names[_MOST_RANKED_COLUMNS:] else names)
    taus = panda_taus(table, sorted(ranked[:_MOST_RANKED_COLUMNS]))
    results = column_contradictions(table, names)
    shares, findings = {}, []
    skipped: dict[Unassessed, list[str]] = {why: [] for why in Unassessed}
    for name, found in results.items():
        if isinstance(found, Unassessed):
            skipped[found].append(name)
        elif not reaches(found.share, threshold):
            shares[name] = found.share
        elif len(found.rows) < _FEWEST_CONTRADICTED:
            skipped[Unassessed.FEW_CELLS].append(name)
        else:
            shares[name] = found.share
            findings.append(_finding(name, found, threshold))
    return Verdict(
        max(shares.values(), default=None),
        tuple(findings),
        tuple(_not_assessed(why, columns) for why, columns in skipped.items() if columns),
        {
            "shares": shares,
            "panda": {name: tau for name, tau in taus.items() if not np.isnan(tau)},
            "reference_rows": min(REFERENCE_ROWS, table.row_count),
        },
    )


def column_contradictions(
    table: FrameProfile, names: Sequence[str]
) -> dict[str, Contradictions | Unassessed]:
    """The contradicted cells of each ordered column, or why it was not assessed. Noisiest first."""

    def compute() -> dict[str, Contradictions | Unassessed]:
        found = contradictions([table.values(name) for name in names], *scored(table, names))
        places = [-one.share if isinstance(one, Contradictions) else 1 for one in found]
        return {name: one for _, name, one in sorted(zip(places, names, found, strict=True))}

    return table.once((CHECK, *names), compute)


def panda_taus(table: FrameProfile, names: Sequence[str]) -> dict[str, float]:
    """PANDA's ranking of ordered columns, noisiest first. An undefined tau is NaN, and last."""

    def compute() -> dict[str, float]:
        taus = np.full(len(names), np.nan)
        if len(names) >= FEWEST_RANKED_COLUMNS:
            taus = Deviations.of([table.values(name) for name in names]).taus()
        places = np.nan_to_num(taus, nan=np.inf)
        return {name: float(tau) for _, name, tau in sorted(zip(places, names, taus, strict=True))}

    return table.once(("panda", *names), compute)


def _not_assessed(why: Unassessed, names: list[str]) -> NotAssessed:
    thin = why is Unassessed.FEW_CELLS
    return NotAssessed(
        CHECK, tuple(names), _REASONS[why], "thin_evidence" if thin else "not_applicable"
    )


def _finding(name: str, found: Contradictions, threshold: float) -> Finding:
    seen = (
        f"{name!r} disagrees with the rest of the row in {counted(len(found.rows), 'cell')} "
        f"({found.share:.1%})."
    )
    advice = "List them with `fitgate.contradicted_cells`, and check their source."
    return Finding(CHECK, "contradicted", (name,), seen, advice, found.share, threshold)


NOISE = Check(
    name=CHECK,
    title="Noise",
    judge=judge_noise,
    limit=Limit(defaults.NOISE, "noise_threshold", "Share of contradicted cells in a column."),
    severity="warning",
    unit="share",
)
