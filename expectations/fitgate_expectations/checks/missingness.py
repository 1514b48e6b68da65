"""Judges how much of each column is missing, and says what is known of why."""

from collections.abc import Iterator, Sequence

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.gap_remarks import CHECK, determined_gaps, disguised_gaps
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Finding, NotAssessed, Severity, Verdict
from fitgate_expectations.stats.arrays import reaches
from fitgate_expectations.wording import command, counted, joined

_MOST_NAMED = 3
_MOST_PATTERNS = 8


def judge_missingness(
    profile: Profile, names: Sequence[str], threshold: float, target: str | None = None
) -> Verdict:
    """Fail the columns whose share of gaps reaches `threshold`. `target` is never to be filled."""
    if not names:
        return Verdict(None, not_assessed=(NotAssessed(CHECK, (), "There are no columns."),))
    counts = profile.gap_counts(names)
    shares = {name: counts[name] / profile.row_count for name in names}
    gappy = [name for name in names if counts[name]]
    features = [name for name in gappy if name != target]
    failing = {name: shares[name] for name in features if reaches(shares[name], threshold)}

    findings, skipped = [_too_many_gaps(failing, threshold)] if failing else [], []
    if target is not None and target in gappy:
        findings.append(_missing_labels(target, counts[target], shares[target], threshold))
    findings += _infinite_cells(profile, gappy)
    if whole := profile.at_hand():
        others = [name for name in names if name != target]
        findings += [*determined_gaps(whole, others), *disguised_gaps(whole, others)]
    elif features:
        reason = "Gaps that another column determines are looked for only in a table in memory."
        skipped.append(NotAssessed(CHECK, tuple(features), reason))

    patterns = profile.gap_patterns(gappy, _MOST_PATTERNS) if gappy else []
    details = {
        "shares": {name: shares[name] for name in gappy},
        "patterns": [{"columns": list(columns), "rows": rows} for columns, rows in patterns],
    }
    return Verdict(max(shares.values()), tuple(findings), tuple(skipped), details)


def _too_many_gaps(shares: dict[str, float], threshold: float) -> Finding:
    worst_first = sorted(shares, key=lambda name: -shares[name])
    shown = [f"{name!r} ({shares[name]:.1%})" for name in worst_first[:_MOST_NAMED]]
    if more := len(shares) - len(shown):
        shown.append(counted(more, "other column"))
    seen = f"Too many cells are missing in {joined(shown)}; the limit is {threshold * 100:.3g}%."
    advice = f"Run {command('fix')}, which fills gaps and drops what is nearly empty."
    worst = shares[worst_first[0]]
    return Finding(CHECK, "too_many_gaps", tuple(worst_first), seen, advice, worst, threshold)


def _missing_labels(target: str, count: int, share: float, threshold: float) -> Finding:
    seen = f"The target {target!r} has no label in {counted(count, 'row')} ({share:.1%})."
    advice = f"Labels are never imputed: {command('fix')} leaves those rows out."
    severity: Severity = "critical" if reaches(share, threshold) else "warning"
    return Finding(CHECK, "missing_labels", (target,), seen, advice, share, threshold, severity)


def _infinite_cells(profile: Profile, names: Sequence[str]) -> Iterator[Finding]:
    advice = "Look for a division by zero where it is made."
    for name, (count, first_row) in profile.infinite_cells(names).items():
        where = f", first in row {first_row}" if first_row is not None else ""
        seen = f"{name!r} has {counted(count, 'infinite cell')}{where}, counted as missing."
        share = count / profile.row_count
        yield Finding(CHECK, "infinite_cells", (name,), seen, advice, share, None, "warning")


MISSINGNESS = Check(
    name=CHECK,
    title="Missingness",
    judge=judge_missingness,
    limit=Limit(defaults.MISSINGNESS, "missingness_threshold", "Share of gaps in a column."),
    unit="share",
    counts_invented_rows=True,
    options=("target",),
)
