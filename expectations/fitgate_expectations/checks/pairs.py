"""Turns a matrix of pairwise strengths into findings, one for each connected group."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import Floats, Mask, reaches
from fitgate_expectations.stats.collinearity.correlation import FEWEST_SHARED_ROWS, Correlations
from fitgate_expectations.stats.collinearity.dependence import groups_of
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.wording import counted, listed

_MOST_PAIRS_LISTED = 100


class PairWording(NamedTuple):
    """How a check speaks of its pairs. `advice` is completed by which columns to drop.

    `statistic_of` names the statistic of the columns whose pairs have another.
    """

    check: str
    statistic: str
    adjective: str
    advice: str
    statistic_of: Mapping[str, str] = {}


def strengths(pairs: Correlations, rows: int) -> Floats:
    """Each pair's magnitude; NaN on the diagonal, and where the pair cannot be judged."""
    magnitudes = np.abs(pairs.matrix)
    magnitudes[pairs.thin(rows)] = np.nan
    np.fill_diagonal(magnitudes, np.nan)
    return magnitudes


def unvarying(check: str, profile: Profile, names: Sequence[str]) -> tuple[NotAssessed, ...]:
    """The note that constant and empty columns were left out, if there are any."""
    left_out = profile.of_kind(names, (Kind.CONSTANT, Kind.EMPTY))
    reason = f"A constant or empty column cannot be compared with another: {listed(left_out)}."
    return (NotAssessed(check, left_out, reason),) if left_out else ()


def judge_pairs(
    pairs: Correlations, names: Sequence[str], rows: int, threshold: float, wording: PairWording
) -> Verdict:
    """The verdict on the pairs of a table of `rows` rows. A NaN in the matrix is no pair."""
    magnitudes = strengths(pairs, rows)
    failing = reaches(magnitudes, threshold)

    def strongest(among: Mask) -> list[dict[str, Any]]:
        firsts, seconds = np.nonzero(np.triu(among))
        order = np.argsort(-magnitudes[firsts, seconds], kind="stable")[:_MOST_PAIRS_LISTED]
        return [
            {
                "columns": [names[first], names[second]],
                "value": float(pairs.matrix[first, second]),
                "shared_rows": int(pairs.shared[first, second]),
            }
            for first, second in zip(firsts[order], seconds[order], strict=True)
        ]

    findings = []
    for group in groups_of(failing):
        block = np.ix_(group, group)
        top = list(divmod(int(np.nanargmax(magnitudes[block])), len(group)))
        members = [names[member] for member in group]
        value = float(pairs.matrix[block][*top])
        findings.append(_finding(members, [members[end] for end in top], value, threshold, wording))
    worst = float(np.fmax.reduce(magnitudes, axis=None, initial=np.nan))
    return Verdict(
        observed=None if np.isnan(worst) else worst,
        findings=tuple(sorted(findings, key=lambda finding: -(finding.value or 0))),
        not_assessed=_thin_pairs(pairs, names, rows, wording.check),
        details={"pairs": strongest(failing), "pair_count": int(failing.sum()) // 2},
    )


def _finding(
    members: list[str], pair: list[str], value: float, threshold: float, wording: PairWording
) -> Finding:
    statistic = wording.statistic_of.get(pair[1], wording.statistic)
    measured = f"{statistic} {value:.2f}, limit {threshold:g}"
    if len(members) == 2:
        seen = f"{listed(pair)} are {wording.adjective} ({measured})."
        advice = f"{wording.advice} one."
    else:
        seen = (
            f"{len(members):,} columns are {wording.adjective}, most strongly {listed(pair)} "
            f"({measured})."
        )
        advice = f"{wording.advice} one of each pair."
    columns = (*pair, *(member for member in members if member not in pair))
    return Finding(wording.check, wording.adjective, columns, seen, advice, abs(value), threshold)


def _thin_pairs(
    pairs: Correlations, names: Sequence[str], rows: int, check: str
) -> tuple[NotAssessed, ...]:
    thin = np.triu(pairs.thin(rows), 1)
    if not thin.any():
        return ()
    first, second = divmod(int(np.where(thin, pairs.shared, rows).argmin()), len(names))
    reason = (
        f"{listed([names[first], names[second]])} are observed together in "
        f"{counted(int(pairs.shared[first, second]), 'row')}, and {FEWEST_SHARED_ROWS} are needed."
    )
    if more := int(thin.sum()) - 1:
        reason += f" The same goes for {counted(more, 'other pair')}."
    involved = np.flatnonzero(thin.any(axis=0) | thin.any(axis=1)).tolist()
    return (NotAssessed(check, tuple(names[i] for i in involved), reason, "thin_evidence"),)
