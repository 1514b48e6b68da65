"""Judges how strongly each category goes with the other categories and with the flags."""

from collections.abc import Sequence

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.pairs import PairWording, judge_pairs
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Verdict
from fitgate_expectations.stats.collinearity.association import associate
from fitgate_expectations.table.columns import Kind

_WORDING = PairWording("association", "Cramér's V", "associated", "Merge them, or drop")


def judge_association(profile: Profile, names: Sequence[str], threshold: float) -> Verdict:
    """One finding for each connected group of columns whose Cramér's V reaches `threshold`.

    Two flags are left to the correlation check.
    """
    categories = profile.of_kind(names, (Kind.CATEGORY,))
    compared = (*categories, *profile.of_kind(names, (Kind.FLAG,)))
    if not categories or len(compared) < 2:
        return Verdict(None)
    local = profile.in_memory(compared)
    pairs = associate([local.values(name) for name in compared], len(categories))
    return judge_pairs(pairs, compared, local.row_count, threshold, _WORDING)


ASSOCIATION = Check(
    name="association",
    title="Association",
    judge=judge_association,
    limit=Limit(defaults.ASSOCIATION, "association_threshold", "Cramér's V of two categories."),
    severity="warning",
    counts_invented_rows=True,
)
