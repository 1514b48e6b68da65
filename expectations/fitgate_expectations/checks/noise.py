"""Judges attribute noise by each column's share of contradicted cells, with PANDA beside it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.scores import SCORES, scored
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.stats.noise.contradictions import (
    Contradictions,
    Unassessed,
    contradictions,
)
from fitgate_expectations.stats.noise.panda import FEWEST_RANKED_COLUMNS, Deviations
from fitgate_expectations.stats.normal.scores import SAMPLED_CELLS, shuffled_rows
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.wording import counted, option

CHECK = "noise"

# PANDA's cost grows with the square of the columns, and it decides nothing.
_MOST_RANKED_COLUMNS = 200
# In a small table, a few odd cells reach any useful threshold by chance.
_FEWEST_CONTRADICTED = 4
_REASONS = {
    Unassessed.FEW_CELLS: "There are too few cells to tell noise from chance.",
    Unassessed.TWO_VALUES: "A column with two values has none that could be out of place.",
    Unassessed.FEW_OTHERS: "Nearly every cell holds one value, and nothing predicts the others.",
}


def judge_noise(profile: Profile, names: Sequence[str], threshold: float) -> Verdict:
    """One finding for each column whose share of contradicted cells reaches `threshold`."""
    names = profile.of_kind(names, ORDERED)
    if not names:
        return Verdict(None)
    table = profile.in_memory(names)
    results = column_contradictions(table, names)
    taus = panda_taus(table, sorted(list(results)[:_MOST_RANKED_COLUMNS]), SAMPLED_CELLS)
    shares, findings = {}, []
    skipped: dict[Unassessed, list[str]] = {why: [] for why in Unassessed}
    for name, found in results.items():
        if isinstance(found, Unassessed):
            skipped[found].append(name)
        elif not reaches(found.share, threshold):
            shares[name] = found.share
        elif len(found.rows) < _FEWEST_CONTRADICTED and not found.of_others:
            skipped[Unassessed.FEW_CELLS].append(name)
        else:
            shares[name] = found.share
            # A position in a sample, or in a query's result, would lead to no row.
            cases = _cases(table, name, found) if table is profile else None
            findings.append(_finding(name, found, threshold, cases))
    return Verdict(
        max(shares.values(), default=None),
        tuple(findings),
        tuple(_not_assessed(why, columns) for why, columns in skipped.items() if columns),
        {
            "shares": shares,
            "unpredicted": [
                name
                for name, found in results.items()
                if isinstance(found, Contradictions) and not found.predicted
            ],
            "panda": {name: tau for name, tau in taus.items() if not np.isnan(tau)},
            "reference_rows": min(SAMPLED_CELLS, table.row_count),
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


def _cases(table: FrameProfile, name: str, found: Contradictions) -> pd.DataFrame:
    """A column's contradicted cells: each one's position, value and expected value."""
    value, expected = (
        pd.Series(table.series(name).iloc[rows].to_numpy(object), dtype=object)
        for rows in (found.rows, found.expected_rows)
    )
    return pd.DataFrame({"row": found.rows, "column": name, "value": value, "expected": expected})


def panda_taus(
    table: FrameProfile, names: Sequence[str], most_rows: int | None = None
) -> dict[str, float]:
    """PANDA's ranking of ordered columns, noisiest first. An undefined tau is NaN, and last."""

    def compute() -> dict[str, float]:
        columns = [table.values(name) for name in names]
        if most_rows and table.row_count > most_rows:
            rows = np.sort(shuffled_rows(table.row_count)[:most_rows])
            columns = [column[rows] for column in columns]
        seen = np.flatnonzero([not np.isnan(column).all() for column in columns])
        taus = np.full(len(names), np.nan)
        if len(seen) >= FEWEST_RANKED_COLUMNS:
            taus[seen] = Deviations.of([columns[position] for position in seen]).taus()
        places = np.nan_to_num(taus, nan=np.inf)
        return {name: float(tau) for _, name, tau in sorted(zip(places, names, taus, strict=True))}

    return table.once((f"panda of {most_rows} rows", *names), compute)


def _not_assessed(why: Unassessed, names: list[str]) -> NotAssessed:
    thin = why is Unassessed.FEW_CELLS
    return NotAssessed(
        CHECK, tuple(names), _REASONS[why], "thin_evidence" if thin else "not_applicable"
    )


def _finding(
    name: str, found: Contradictions, threshold: float, cases: pd.DataFrame | None
) -> Finding:
    cells = counted(len(found.rows), "cell")
    if found.predicted and not found.of_others:
        seen = f"{name!r} disagrees with the rest of the row in {cells} ({found.share:.1%})."
    else:
        whole = " of those without its commonest value" if found.of_others else ""
        seen = f"{name!r} is far from its usual values in {cells} ({found.share:.1%}{whole})."
    advice = (
        "Check their source and their units: `fitgate.contradicted_cells` lists them. "
        f"A repair refills them with {option('clean', 'cells')}."
    )
    return Finding(
        CHECK, "contradicted", (name,), seen, advice, found.share, threshold, cases=cases
    )


NOISE = Check(
    name=CHECK,
    title="Noise",
    judge=judge_noise,
    limit=Limit(defaults.NOISE, "noise_threshold", "Share of contradicted cells in a column."),
    severity="warning",
    unit="share",
    lane=SCORES,
)
