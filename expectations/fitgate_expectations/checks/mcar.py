"""Judges whether gaps fall completely at random, by Little's test on normal scores."""

from collections.abc import Sequence

import numpy as np

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.scores import SCORES, scored
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.missing.mcar import little_test, strongest_link
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.wording import counted

CHECK = "mcar"


def judge_mcar(profile: Profile, names: Sequence[str], alpha: float) -> Verdict:
    """Fail when the p-value is at or below `alpha`.

    Gaps in a column of any kind make patterns, and the ordered columns are compared across them.
    """
    counts = profile.gap_counts(names)
    gappy = [name for name in names if 0 < counts[name] < profile.row_count]
    if not gappy:
        return _not_applicable("No column has both gaps and values.")
    ordered = profile.of_kind(names, ORDERED)
    if not ordered:
        return _not_applicable("There is no number, flag or date to compare across the gaps.")
    if profile.row_count <= len(ordered) + 1:
        return _not_applicable(
            f"Little's test needs more than {counted(profile.row_count, 'row')} for "
            f"{counted(len(ordered), 'column')}."
        )

    table = profile.in_memory(names)
    scores, estimate = scored(table, ordered)
    gaps = np.array([np.isnan(table.values(name)) for name in gappy]).T
    result = little_test(scores, estimate, gaps, heavy_tails=True)
    if not result.df:
        return _not_applicable("No column is observed under two different patterns of gaps.")
    details = {**result._asdict(), "rows": table.row_count}
    if result.pvalue > alpha:
        return Verdict(result.pvalue, details=details)

    missing, other, higher = strongest_link(scores, gaps)
    chance = f"= {result.pvalue:.2g}" if result.pvalue >= 1e-12 else "< 1e-12"
    seen = (
        f"The gaps are not completely at random (Little's test, p {chance}): above all, "
        f"{ordered[other]!r} is {'higher' if higher else 'lower'} where {gappy[missing]!r} is "
        "missing."
    )
    advice = "Impute from the other columns, rather than drop rows or fill with a mean."
    linked = (gappy[missing], ordered[other])
    finding = Finding(CHECK, "not_random", linked, seen, advice, result.pvalue, alpha)
    return Verdict(result.pvalue, (finding,), details=details)


def _not_applicable(reason: str) -> Verdict:
    return Verdict(None, not_assessed=(NotAssessed(CHECK, (), reason),))


MCAR = Check(
    name=CHECK,
    title="MCAR test",
    judge=judge_mcar,
    limit=Limit(defaults.MCAR_ALPHA, "mcar_alpha", "Level of Little's test.", at_most=0.5),
    severity="info",
    unit="p-value",
    lane=SCORES,
)
