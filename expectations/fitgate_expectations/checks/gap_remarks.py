"""Remarks on gaps that fail nothing: those with a visible cause, and those in disguise."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.findings import Finding
from fitgate_expectations.stats.missing.gaps import gap_causes, gap_code
from fitgate_expectations.table.columns import FEATURES, Kind
from fitgate_expectations.wording import command, counted, listed, option

CHECK = "missingness"


def determined_gaps(profile: FrameProfile, names: Sequence[str]) -> Iterator[Finding]:
    """A warning for each number that is missing just where another column has one value."""
    counts = profile.gap_counts(names)
    gappy = [name for name in profile.of_kind(names, {Kind.NUMBER, Kind.DATE}) if counts[name]]
    candidates = profile.of_kind(names, FEATURES)
    encoded = ([profile.values(name) for name in group] for group in (gappy, candidates))
    for found in profile.once(("gap causes", *candidates), lambda: gap_causes(*encoded)):
        name, cause = gappy[found.gappy], candidates[found.cause]
        cell = profile.series(cause).iloc[np.argmax(profile.values(cause) == found.value)]
        seen = (
            f"{name!r} is missing {'exactly' if found.exact else 'almost exactly'} when {cause!r} "
            f"is {str(cell).removesuffix('.0')}, so a fill would invent it."
        )
        advice = (
            f"{command('fix')} gives those cells a constant, and adds a column that marks them."
        )
        share = counts[name] / profile.row_count
        yield Finding(CHECK, "structural_gap", (name, cause), seen, advice, share, None, "warning")


def disguised_gaps(profile: FrameProfile, names: Sequence[str]) -> Iterator[Finding]:
    """A note for each value that looks like a code for a gap. Only the owner can tell."""
    unknown: dict[str, list[str]] = {}
    for column in profile.columns(names):
        name = column.name
        if column.kind is Kind.CATEGORY:
            for level in column.levels:
                if str(level).lower() == "unknown" and level not in column.rare:
                    unknown.setdefault(str(level), []).append(name)
        is_plain_number = column.kind is Kind.NUMBER and not column.origin
        if is_plain_number and (code := gap_code(profile.values(name))):
            seen = (
                f"{name!r} is {code.value} in {counted(code.rows, 'row')}, far from its other "
                "values."
            )
            yield _disguised([name], seen, f"COLUMN={code.value}", code.rows / profile.row_count)
    for level, columns in unknown.items():
        yield _disguised(columns, f"{level!r} is a level of {listed(columns)}.", level)


def _disguised(names: Sequence[str], seen: str, gap: str, share: float | None = None) -> Finding:
    advice = f"If it stands for a gap, say so with {option('gaps', gap)}."
    return Finding(CHECK, "disguised_gap", tuple(names), seen, advice, share, None, "info")
