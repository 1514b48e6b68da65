"""Judges the correlation of every pair of ordered columns."""

from collections.abc import Sequence
from dataclasses import replace

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.one_hot import without_one_hot_pairs
from fitgate_expectations.checks.pairs import PairWording, judge_pairs, unvarying
from fitgate_expectations.defaults import CORRELATION_METHODS
from fitgate_expectations.engines.frame import RANKINGS
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.errors import require_choice
from fitgate_expectations.findings import Verdict
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.wording import command

STATISTICS = {"spearman": "Spearman's rho", "pearson": "Pearson's r", "kendall": "Kendall's tau"}


def judge_correlation(
    profile: Profile, names: Sequence[str], threshold: float, method: str = "spearman"
) -> Verdict:
    """One finding for each connected group of columns whose correlation reaches `threshold`."""
    require_choice("method", method, CORRELATION_METHODS)
    ordered = profile.of_kind(names, ORDERED)
    wording = PairWording(
        "correlation", STATISTICS[method], "correlated", f"Run {command('fix')}, or drop"
    )
    pairs = profile.correlations(ordered, method)
    pairs, units = without_one_hot_pairs(profile, ordered, pairs, threshold)
    verdict = judge_pairs(pairs, ordered, profile.row_count, threshold, wording)
    return replace(
        verdict,
        not_assessed=(*unvarying("correlation", profile, names), *units, *verdict.not_assessed),
        details={"method": method, **verdict.details},
    )


CORRELATION = Check(
    name="correlation",
    title="Correlation",
    judge=judge_correlation,
    limit=Limit(defaults.CORRELATION, "correlation_threshold", "Correlation between two columns."),
    counts_invented_rows=True,
    options=("method",),
    lane=RANKINGS,
)
