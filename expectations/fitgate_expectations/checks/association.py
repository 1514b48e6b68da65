"""Judges how strongly each category goes with every other feature."""

from collections.abc import Sequence
from dataclasses import replace

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.pairs import PairWording, judge_pairs
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Finding, Verdict
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.stats.collinearity.association import associate
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.wording import listed

_WORDING = PairWording("association", "Cramér's V", "associated", "Merge them, or drop")
# From this V one category all but determines another, and the pair's own finding says enough.
_NESTED = 0.95


def judge_association(profile: Profile, names: Sequence[str], threshold: float) -> Verdict:
    """One finding for each connected group of columns whose association reaches `threshold`.

    Pairs without a category are left to the correlation check.
    """
    kinds = ((Kind.CATEGORY,), (Kind.FLAG,), (Kind.NUMBER, Kind.DATE))
    categories, flags, numbers = parts = [profile.of_kind(names, kind) for kind in kinds]
    compared = (*categories, *flags, *numbers)
    if not categories or len(compared) < 2:
        return Verdict(None)
    local = profile.in_memory(compared)
    pairs, dependent = associate(*([local.values(name) for name in part] for part in parts))
    wording = _WORDING._replace(statistic_of=dict.fromkeys(numbers, "correlation ratio"))
    verdict = judge_pairs(pairs, compared, local.row_count, threshold, wording)
    nested = reaches(pairs.matrix, max(_NESTED, threshold))
    unsaid = [one for one in dependent if not nested[one][:, one].any(axis=0).all()]
    if not unsaid:
        return verdict
    sets = [[categories[at] for at in one] for one in unsaid]
    findings = (*verdict.findings, *(_dependent_levels(one, threshold) for one in sets))
    return replace(
        verdict, observed=verdict.observed if verdict.findings else 1.0, findings=findings
    )


def _dependent_levels(members: Sequence[str], threshold: float) -> Finding:
    seen = (
        f"Levels of {listed(members)} mark the very same rows, as gaps with one cause do, so "
        "their one-hot columns are exactly dependent."
    )
    advice = 'Encode such levels once, as `fitgate.Repair(output="numeric")` does.'
    return Finding("association", "dependent_levels", (*members,), seen, advice, 1.0, threshold)


ASSOCIATION = Check(
    name="association",
    title="Association",
    judge=judge_association,
    limit=Limit(
        defaults.ASSOCIATION, "association_threshold", "Association of a category with a column."
    ),
    severity="warning",
    counts_invented_rows=True,
)
