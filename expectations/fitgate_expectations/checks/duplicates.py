"""Judges how many rows repeat another."""

from collections.abc import Sequence

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.table.columns import FEATURES
from fitgate_expectations.wording import counted

CHECK = "duplicates"


def judge_duplicates(
    profile: Profile, names: Sequence[str], threshold: float, target: str | None = None
) -> Verdict:
    """Fail when the share of rows that equal an earlier one in all features reaches `threshold`."""
    features = profile.of_kind([name for name in names if name != target], FEATURES)
    if not features:
        reason = "There are no features to compare rows by."
        return Verdict(None, not_assessed=(NotAssessed(CHECK, (), reason),))
    repeated, conflicting = profile.duplicates(features, target)
    share = repeated / profile.row_count
    conflicts = f", and {counted(conflicting, 'row')} in all have a twin with another label"
    seen = (
        f"{counted(repeated, 'row')} ({share:.1%}) repeat an earlier row in every feature"
        f"{conflicts if conflicting else ''}."
    )
    advice = "Keep twins on one side of a split, or drop them."
    findings = (Finding(CHECK, "repeated_rows", (), seen, advice, share, threshold),)
    details = {"repeated_rows": repeated, "conflicting_rows": conflicting}
    return Verdict(share, findings if reaches(share, threshold) else (), details=details)


DUPLICATES = Check(
    name=CHECK,
    title="Duplicates",
    judge=judge_duplicates,
    limit=Limit(defaults.DUPLICATES, "duplicates_threshold", "Share of repeated rows."),
    severity="warning",
    unit="share",
    options=("target",),
)
