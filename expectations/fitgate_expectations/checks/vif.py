"""Judges how far each ordered column can be predicted from the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.one_hot import inflation_within_sets
from fitgate_expectations.checks.pairs import unvarying
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Finding, NotAssessed, Verdict
from fitgate_expectations.stats.arrays import Ints, reaches
from fitgate_expectations.stats.collinearity.correlation import FEWEST_SHARED_ROWS
from fitgate_expectations.stats.collinearity.sample_size import (
    assessable,
    effective_rows,
    rows_needed,
)
from fitgate_expectations.stats.collinearity.vif import (
    Moments,
    generalised_vif,
    inflate,
    measure_moments,
)
from fitgate_expectations.table.columns import ORDERED, Kind
from fitgate_expectations.wording import command, counted, listed

MOST_LEVELS = 200


class Design(NamedTuple):
    """Moments, and the name of the column behind each of their positions.

    A category stands at several positions: one for each level but the first.
    """

    owners: tuple[str, ...]
    moments: Moments

    def only(self, names: Sequence[str]) -> "Design":
        """The design of some columns, in the order given."""
        terms = self.terms()
        positions = [int(position) for name in names for position in terms[name]]
        return Design(tuple(self.owners[at] for at in positions), self.moments.subset(positions))

    def terms(self) -> dict[str, Ints]:
        """Each column's positions."""
        positions: dict[str, list[int]] = {}
        for position, owner in enumerate(self.owners):
            positions.setdefault(owner, []).append(position)
        return {owner: np.array(found) for owner, found in positions.items()}

    def assessable(self, threshold: float) -> list[str]:
        """The columns that have enough rows to be judged."""
        chosen = assessable(self.moments.shared, self.moments.rows, threshold)
        return [name for name, term in self.terms().items() if chosen[term].all()]


def design_of(profile: Profile, names: Sequence[str], categories: Sequence[str] = ()) -> Design:
    """The design of those ordered `names` and `categories` that vary, sorted by name.

    Sorting makes every later choice between equals the same for any order of the columns.
    """
    if categories:
        owners, moments = _with_levels(profile, names, categories)
    else:
        owners, moments = list(names), profile.moments(names)
    varying = np.flatnonzero(~np.isnan(moments.correlation.diagonal())).tolist()
    varying.sort(key=owners.__getitem__)
    return Design(tuple(owners[position] for position in varying), moments.subset(varying))


def judge_vif(
    profile: Profile, names: Sequence[str], threshold: float, categories: Sequence[str] = ()
) -> Verdict:
    """One finding for each exactly dependent set, and one for the other columns that fail.

    A category in `categories` is judged by its generalised VIF to the power 1/df, which is on the
    scale of an ordinary VIF.
    """
    ordered = profile.of_kind(names, ORDERED)
    named = profile.of_kind(categories, (Kind.CATEGORY,))
    whole = design_of(profile, ordered, named)
    inflation = inflate(whole.moments)
    sets = [
        tuple(dict.fromkeys(whole.owners[position] for position in positions))
        for positions in inflation.dependent_sets()
    ]
    judged, design = set(whole.assessable(threshold)), whole
    left_out = tuple(name for name in whole.terms() if name not in judged)
    if left_out:
        design = design_of(
            profile, *([n for n in part if n in judged] for part in (ordered, named))
        )
        inflation = inflate(design.moments)
    terms, correlation = design.terms(), design.moments.correlation
    within = inflation_within_sets(profile, design.owners, correlation, inflation.vifs, threshold)
    inflation = inflation._replace(vifs=inflation.vifs / within)
    raw = {name: generalised_vif(design.moments, inflation, term) for name, term in terms.items()}
    dependent = {name: np.inf for members in sets for name in members}
    scaled = {name: value ** (1 / len(terms[name])) for name, value in raw.items()} | dependent
    vifs = dict(sorted(scaled.items(), key=lambda item: -item[1]))
    high = {n: vif for n, vif in vifs.items() if n not in dependent and reaches(vif, threshold)}
    findings = [_dependent_set(members, threshold) for members in sets]
    return Verdict(
        observed=max(vifs.values(), default=None),
        findings=(*findings, *([_inflated(high, threshold)] if high else [])),
        not_assessed=(
            *unvarying("vif", profile, names),
            *([_too_few_rows(whole, left_out, threshold)] if left_out else []),
        ),
        details={
            "vif": vifs,
            "generalised": {n: {"gvif": raw[n], "df": len(terms[n])} for n in named if n in raw},
        },
    )


def _with_levels(
    profile: Profile, names: Sequence[str], categories: Sequence[str]
) -> tuple[list[str], Moments]:
    local = profile.in_memory([*names, *categories])
    owners, columns = list(names), [local.values(name) for name in names]
    for category in local.columns(categories):
        if len(category.levels) > MOST_LEVELS:
            raise FitgateError(
                f"Column {category.name!r} has {len(category.levels):,} levels, and a generalised "
                f"VIF takes at most {MOST_LEVELS}. Merge its rare levels, or leave it out."
            )
        codes = local.values(category.name)
        for code in range(1, len(category.levels)):
            owners.append(category.name)
            columns.append(np.where(np.isnan(codes), np.nan, codes == code))
    return owners, measure_moments(np.array(columns).reshape(len(owners), local.row_count).T)


def _dependent_set(members: tuple[str, ...], threshold: float) -> Finding:
    seen = f"{listed(members)} are exactly dependent, so their VIF is infinite."
    advice = f"Run {command('fix')}, or drop one that the others determine."
    return Finding("vif", "exact_dependence", members, seen, advice, np.inf, threshold)


def _inflated(high: dict[str, float], threshold: float) -> Finding:
    (worst, value), *others = high.items()
    seen = (
        f"{worst!r} is largely predicted by other columns (VIF {value:,.1f}, limit {threshold:g})"
    )
    if others:
        seen += f", as {'are' if others[1:] else 'is'} {listed(dict(others), most=4)}"
    advice = f"Run {command('fix')}, or drop the highest and check again."
    return Finding("vif", "inflated", tuple(high), f"{seen}.", advice, value, threshold)


def _too_few_rows(whole: Design, left_out: tuple[str, ...], threshold: float) -> NotAssessed:
    moments, width = whole.moments, len(whole.owners)
    if len(left_out) < len(whole.terms()):
        fewest = int(whole.only(left_out).moments.shared.diagonal().min())
        reason = (
            f"Too few rows for the VIF of {listed(left_out)}: observed in as few as {fewest:,} of "
            f"{moments.rows:,}, or too seldom beside another column. The rest were judged."
        )
        return NotAssessed("vif", left_out, reason, "thin_evidence")
    have = f"the table has {moments.rows:,}"
    if moments.has_gaps:
        have += f", worth {int(effective_rows(moments.shared).min()):,} for their gaps"
    needed = max(rows_needed(width, threshold), FEWEST_SHARED_ROWS * moments.has_gaps)
    reason = (
        f"Too few rows for VIF: {counted(needed, 'complete row')} would be needed for "
        f"{counted(width, 'column')}, and {have}. Only exact dependence was checked."
    )
    return NotAssessed("vif", left_out, reason, "thin_evidence")


VIF = Check(
    name="vif",
    title="VIF",
    judge=judge_vif,
    limit=Limit(defaults.VIF, "vif_threshold", "Variance inflation factor.", 1, np.inf),
    counts_invented_rows=True,
)
