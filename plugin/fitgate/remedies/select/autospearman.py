"""AutoSpearman and stepwise VIF, on the profile of a table wherever it lives."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, compress
from numbers import Real
from typing import NamedTuple

import numpy as np

from fitgate.core.decisions import Action, Decision
from fitgate.remedies.select.elimination import (
    Loss,
    correlated_losses,
    crowded_out,
    dependent_losses,
    inflated_losses,
)
from fitgate_expectations.checks.correlation import STATISTICS
from fitgate_expectations.checks.one_hot import inflation_within_sets, without_one_hot_pairs
from fitgate_expectations.checks.pairs import strengths
from fitgate_expectations.checks.vif import Design, design_of, judge_vif
from fitgate_expectations.defaults import CORRELATION, CORRELATION_METHODS, VIF
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.errors import FitgateError, require_choice
from fitgate_expectations.stats.arrays import Floats, Ints, Mask, reaches
from fitgate_expectations.stats.collinearity.dependence import EXACT
from fitgate_expectations.stats.collinearity.vif import Inflation, inflate
from fitgate_expectations.stats.matrices import among
from fitgate_expectations.table.columns import FEATURES, ORDERED, Kind
from fitgate_expectations.table.frames import require_columns

VARIANTS = ("default", "rnalytica")


class Selection(NamedTuple):
    """The columns that stay, in their own order, and a decision for each that went."""

    kept: tuple[str, ...]
    decisions: tuple[Decision, ...]


def autospearman(
    profile: Profile,
    names: Sequence[str],
    *,
    correlation_threshold: float = CORRELATION,
    vif_threshold: float = VIF,
    method: str = "spearman",
    variant: str = "default",
    keep: Collection[str] = (),
    unjudged_pairs: Collection[tuple[str, str]] = (),
    merits: Mapping[str, float] | None = None,
) -> Selection:
    """Drop one of each correlated pair, then the highest VIFs, until `names` pass both checks.

    With `merits` it is no longer the published method: of the columns at fault, the least goes.
    """
    require_choice("method", method, CORRELATION_METHODS)
    require_choice("variant", variant, VARIANTS)
    if not (isinstance(correlation_threshold, Real) and 0 < float(correlation_threshold) <= 1):
        raise FitgateError(
            f"The correlation threshold cannot be {correlation_threshold!r}. "
            "Give a number above 0 and at most 1."
        )
    _require_vif_threshold(vif_threshold)
    selector = _Selector(profile, names, keep, as_in_r=variant == "rnalytica", merits=merits)
    selector.drop_correlated(correlation_threshold, method, unjudged_pairs)
    selector.drop_inflated(vif_threshold)
    return selector.selection()


def stepwise_vif(
    profile: Profile, names: Sequence[str], *, threshold: float = VIF, keep: Collection[str] = ()
) -> Selection:
    """Drop the column with the highest VIF until `names` pass the VIF check."""
    _require_vif_threshold(threshold)
    selector = _Selector(profile, names, keep, as_in_r=False)
    selector.drop_inflated(threshold)
    return selector.selection()


def _require_vif_threshold(threshold: object) -> None:
    if not (isinstance(threshold, Real) and float(threshold) > 1):
        raise FitgateError(f"The VIF threshold cannot be {threshold!r}. Give a number above 1.")


class _Selector:
    """The columns that are left, and the decisions so far."""

    def __init__(
        self,
        profile: Profile,
        names: Sequence[str],
        keep: Collection[str],
        *,
        as_in_r: bool,
        merits: Mapping[str, float] | None = None,
    ) -> None:
        require_columns(keep, profile.names, "a column to keep")
        self._profile, self._names, self._keep = profile, names, frozenset(keep)
        self._as_in_r, self._merits = as_in_r, merits
        self._gaps = profile.gap_counts(profile.of_kind(names, FEATURES | {Kind.EMPTY}))
        self._left = dict.fromkeys(profile.of_kind(names, ORDERED))
        self._drops: dict[str, Decision] = {}
        self._standing: list[Decision] = []
        # How strongly each loser goes with the columns that it was compared with.
        self._likeness: dict[str, tuple[Sequence[str], Floats]] = {}
        self._drop_unvarying(
            column.name
            for column in profile.columns(names)
            if column.kind in (Kind.CONSTANT, Kind.EMPTY)
            or (column.kind is Kind.CATEGORY and not column.levels)
            # With gaps, one level is a tick box: present or absent.
            or (len(column.levels) == 1 and not self._gaps[column.name])
        )

    def drop_correlated(
        self, threshold: float, method: str, unjudged: Collection[tuple[str, str]]
    ) -> None:
        compared = list(self._left)
        pairs = self._profile.correlations(compared, method)
        if not self._as_in_r:
            pairs, _ = without_one_hot_pairs(self._profile, compared, pairs, threshold)
        self._drop_unvarying(compress(compared, np.isnan(pairs.matrix.diagonal())))
        names, order, protected = self._lined_up(compared)
        magnitudes = among(strengths(pairs, self._profile.row_count), order)
        at = {name: position for position, name in enumerate(names)}
        for one, other in unjudged:
            if one in at and other in at:
                magnitudes[at[one], at[other]] = magnitudes[at[other], at[one]] = np.nan

        def decision(action: Action, loss: Loss) -> Decision:
            value = pairs.matrix[order[loss.column], order[loss.rival]]
            measured = f"{STATISTICS[method]} {value:.2f}, limit {threshold:g}"
            why = f"it is correlated with {names[loss.rival]!r} ({measured})"
            return _decision(action, names, loss, method, threshold, why)

        for loss in correlated_losses(
            magnitudes, threshold, protected, mean_over_all=self._as_in_r, in_order=self._in_order
        ):
            self._drop(decision("drop_column", loss), names, magnitudes[loss.column])
        for first, second in combinations(np.flatnonzero(protected).tolist(), 2):
            if reaches(value := float(magnitudes[first, second]), threshold):
                self._standing.append(decision("keep_column", Loss(first, second, value)))

    def drop_inflated(self, threshold: float) -> None:
        """Go round until the check itself would pass, since each drop changes what it can judge."""
        whole = design_of(self._profile, list(self._left))
        self._drop_unvarying(sorted(self._left.keys() - set(whole.owners)))
        while self._drop_some(whole, threshold):
            whole = self._narrowed(whole, self._left)
        if self._keep.isdisjoint(whole.owners):
            return
        for finding in judge_vif(self._profile, list(self._left), threshold).findings:
            why = f"it fails the VIF check (limit {threshold:g}) with other columns that are kept"
            self._standing.extend(
                Decision(
                    "select",
                    "keep_column",
                    name,
                    f"Kept {name!r} as asked, although {why}.",
                    statistic="vif",
                    value=finding.value,
                    threshold=threshold,
                )
                for name in finding.columns
            )

    def selection(self) -> Selection:
        kept = tuple(name for name in self._names if name not in self._drops)
        drops = (
            replace(drop, represented_by=self._survivor_for(name, drop.rival))
            if drop.rival
            else drop
            for name, drop in self._drops.items()
        )
        return Selection(kept, (*drops, *self._standing))

    def _drop_some(self, design: Design, threshold: float) -> bool:
        """Break the exact dependences, or else drop high VIFs. False if there was nothing to do."""
        inflation = inflate(design.moments, trust_all=self._as_in_r)
        names, order, protected = self._lined_up(design.owners)
        losses = list(dependent_losses(inflation.relations[:, order], protected, self._in_order))
        if not losses:
            judged = design.owners if self._as_in_r else design.assessable(threshold)
            if len(judged) < len(names):
                return bool(judged) and self._drop_some(self._narrowed(design, judged), threshold)
            losses = self._inflated(design, inflation, order, protected, threshold)
        for loss in losses:
            why = _why_inflated(loss, names[loss.rival], threshold, protected[loss.rival])
            likeness = np.abs(design.moments.correlation[order[loss.column], order])
            self._drop(
                _decision("drop_column", names, loss, "vif", threshold, why), names, likeness
            )
        return bool(losses)

    def _inflated(
        self, design: Design, inflation: Inflation, order: Ints, protected: Mask, threshold: float
    ) -> list[Loss]:
        correlation, within = design.moments.correlation, np.ones(len(order))
        if not self._as_in_r:
            within = inflation_within_sets(
                self._profile, design.owners, correlation, inflation.vifs, threshold
            )
        if not reaches(inflation.vifs / within, threshold).any():
            return []
        scale = np.sqrt(within[order])
        if self._in_order:
            correlation = among(correlation, order) * scale * scale[:, None]
            return list(crowded_out(correlation, threshold, protected))
        # No drop can help a protected column that fails among the protected alone.
        beyond_help, alone = protected.copy(), order[protected]
        vifs = inflate(design.moments.subset(alone)).vifs / within[alone]
        beyond_help[protected] = reaches(vifs, threshold)
        precision = among(inflation.precision, order)
        if (within > 1).any():
            precision /= scale * scale[:, None]
        return list(inflated_losses(precision, threshold, protected, beyond_help))

    @property
    def _in_order(self) -> bool:
        return self._merits is not None

    def _narrowed(self, design: Design, names: Collection[str]) -> Design:
        """The design that the check would use for `names`. With gaps, that is a new estimate."""
        if design.moments.has_gaps:
            wanted = set(names)
            return design_of(self._profile, [name for name in self._left if name in wanted])
        return design.only(sorted(names))

    def _lined_up(self, names: Sequence[str]) -> tuple[list[str], Ints, Mask]:
        """Those of `names` that are left, the first to lose a tie first; where they were; and
        which of them must be kept."""
        line = list(self._left)
        if not self._as_in_r:
            line.sort(key=lambda name: (self._gaps[name], name), reverse=True)
        if self._merits is not None:
            line.sort(key=self._merits.__getitem__)
        positions = {name: position for position, name in enumerate(names)}
        line = [name for name in line if name in positions]
        order = np.array([positions[name] for name in line], np.intp)
        return line, order, np.array([name in self._keep for name in line], bool)

    def _drop(self, decision: Decision, compared: Sequence[str], likeness: Floats) -> None:
        name = str(decision.column)
        self._drops[name], self._likeness[name] = decision, (compared, likeness)
        del self._left[name]

    def _drop_unvarying(self, names: Iterable[str]) -> None:
        for name in names:
            self._left.pop(name, None)
            if name not in self._keep:
                empty = self._gaps.get(name) == self._profile.row_count
                reason = f"Dropped {name!r} because it is {'empty' if empty else 'constant'}."
                self._drops[name] = Decision("select", "drop_column", name, reason)

    def _survivor_for(self, name: str, rival: str) -> str | None:
        """The rival if it is still there, and otherwise the most correlated column that is."""
        if rival in self._left:
            return rival
        compared, likeness = self._likeness[name]
        closest_first = np.argsort(-likeness.round(9), kind="stable")
        return next((compared[at] for at in closest_first if compared[at] in self._left), None)


def _decision(
    action: Action, names: Sequence[str], loss: Loss, statistic: str, threshold: float, why: str
) -> Decision:
    name = names[loss.column]
    opening = "Dropped {!r} because" if action == "drop_column" else "Kept {!r} as asked, although"
    reason = f"{opening.format(name)} {why}."
    return Decision(
        "select", action, name, reason, statistic, loss.value, float(threshold), names[loss.rival]
    )


def _why_inflated(loss: Loss, rival: str, threshold: float, must_stay: bool) -> str:
    if loss.value >= 1 / EXACT:
        return f"other columns, {rival!r} among them, determine it exactly (infinite VIF)"
    measured = f"VIF {loss.value:,.1f}, limit {threshold:g}"
    if loss.on_behalf and not must_stay:
        return f"it would inflate {rival!r}, which is of more use ({measured})"
    if loss.on_behalf:
        return f"it does most to inflate {rival!r}, which must be kept ({measured})"
    return f"other columns, above all {rival!r}, largely predict it ({measured})"
