"""How well one column predicts the target for rows that it has not seen.

Every row is held out in turn, so there are no folds, no seed and no effect of row order. A row is
predicted by the other rows of its value where the value is a common one, and otherwise by the next
value on either side. Copies of a row then cannot vouch for each other.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask, reaches
from fitgate_expectations.stats.ranks import Ranking, rank
from fitgate_expectations.stats.target.crosstab import (
    MARGIN,
    Crosstab,
    either_side,
    log_orderings,
    tally,
)

# A number with so few values may be a code, whose order says nothing.
_MOST_CODES = 32
_COMMON_SHARE = 1 / 8
#: A smaller class is too easily all missing, or all alike, by accident.
FEWEST_IN_CLASS = 10
_MOST_IN_TINY_CLASSES = 0.1
_SCOUTS = 100


class Skill(NamedTuple):
    """`score` runs from 0 (chance) to 1 (certain).

    Shuffled labels would be fitted as well with a probability of about `exp(-evidence)`.
    `distinct` counts the column's values.
    """

    score: float = 0.0
    evidence: float = 0.0
    distinct: int = 0


class Target:
    """Each row's class and, for a numeric target, its rank. `values` holds no gap.

    The two classes of a numeric target are its lower and its upper rows.
    """

    def __init__(self, values: Floats, *, has_classes: bool) -> None:
        ranking, self.classes = rank(values), np.empty(len(values), np.intp)
        ranking.write_codes(self.classes)
        sizes = ranking.ties
        self.ranks: Floats | None = None
        if not has_classes:
            ends = np.cumsum(sizes) / len(values)
            self.ranks = (ends - sizes / len(values) / 2)[self.classes]
            self.classes = (self.classes > np.argmin(np.abs(ends - 0.5))).astype(np.intp)
        self.sizes = np.bincount(self.classes)
        #: Whether the classes mean something, as a number's lowest value and the rest do.
        self.has_true_classes = has_classes or bool(self.sizes[0] == sizes[0])
        #: Small enough to stay in the processor's cache while it is read out of order.
        self.compact_classes = self.classes.astype(np.min_scalar_type(len(self.sizes)))
        #: The evidence that an exact copy of a two-class target would have.
        self.evidence = log_orderings(self.sizes[self.sizes > 1]) - float(np.log(4))

    def count(self, marked: Mask) -> Ints:
        """How many of the marked rows each class has."""
        return tally(self.compact_classes, marked, len(self.sizes))

    @cached_property
    def scouts(self) -> list[Ints]:
        """A few rows of each large class: enough to show a value that much of it has."""
        largest = np.argsort(-self.sizes, kind="stable")[:_MOST_CODES]
        members = (np.flatnonzero(self.compact_classes == one) for one in largest)
        return [
            np.random.default_rng(0).choice(rows, min(len(rows), _SCOUTS), False)
            for rows in members
        ]


def without_tiny_classes(labels: Floats) -> Mask:
    """The labelled rows, less those of a few tiny classes, which would hide a leak or fake one."""
    labelled = ~np.isnan(labels)
    classes, sizes = np.unique(labels[labelled], return_counts=True)
    tiny = sizes < FEWEST_IN_CLASS
    if np.count_nonzero(~tiny) < 2 or sizes[tiny].sum() > _MOST_IN_TINY_CLASSES * sizes.sum():
        return labelled
    return labelled & ~np.isin(labels, classes[tiny])


def value_skill(
    ranking: Ranking, missing: Ints, target: Target, *, ordered: bool, proven_from: float
) -> Skill:
    """How well a column's observed values predict the target. `missing` counts each class's gaps.

    Only a score that reaches `proven_from` is given its evidence.
    """
    ranking, class_sizes = _with_company(ranking, target.sizes - missing, target, ordered=ordered)
    rows, sizes = ranking
    if len(sizes) < 2 or (class_count := int(np.count_nonzero(class_sizes))) < 2:
        return Skill(distinct=len(sizes))
    repeated = np.flatnonzero(sizes > 1)
    common = np.ones(len(repeated), bool)
    if ordered and len(sizes) > max(_MOST_CODES, class_count) and len(repeated):
        ties = sizes[repeated]
        common = ties > np.delete(ties, ties.argmax()).max(initial=1)
        common |= ties >= _COMMON_SHARE * len(rows)

    @cache
    def table() -> Crosstab:
        return Crosstab.of(target.compact_classes.take(rows), sizes, repeated, class_sizes)

    if target.ranks is None:
        score = table().score(common)
    else:
        score = _rank_score(target.ranks.take(rows), ranking, repeated[common])
    if score <= 0:
        return Skill(distinct=len(sizes))
    evidence = table().evidence(ordered=ordered) if reaches(score, proven_from) else 0.0
    return Skill(score, evidence, len(sizes))


def gap_skill(inside: Ints, target: Target) -> Skill:
    """How well being missing tells one class from all the others, given each class's gaps."""
    rows, missing, sizes = len(target.classes), inside.sum(), target.sizes
    if not missing:
        return Skill()
    contrast = np.abs(inside / sizes - (missing - inside) / (rows - sizes))
    # Of two classes, a tiny one still counts where the gaps match it exactly.
    fewest = np.where((contrast == 1) & (len(sizes) == 2), 2, FEWEST_IN_CLASS)
    contrast *= (sizes >= fewest) & (rows - sizes >= fewest)
    if not contrast.any():
        return Skill()
    size, both = sizes[contrast.argmax()], inside[contrast.argmax()]
    counts = np.array([rows - missing - size + both, size - both, missing - both, both])
    table = Crosstab.of_counts(counts.reshape(2, 2))
    score = table.score(np.ones(2, dtype=bool))
    return Skill(max(score, 0.0), table.evidence(ordered=False) - np.log(len(sizes) - 1))


def _rank_score(ranks: Floats, ranking: Ranking, common: Ints) -> float:
    """The share of the ranks' variance that held-out predictions explain."""
    sizes = ranking.ties
    sums = ranks if len(sizes) == len(ranks) else np.add.reduceat(ranks, sizes.cumsum() - sizes)
    before, after = either_side(sums / sizes)
    # A common value's other rows predict a row by their sum, less its own share of it.
    predicted, own_shares = (before + after) / 2, np.zeros(len(sizes))
    own_shares[common] = 1 / (sizes[common] - 1)
    predicted[common] = sums[common] * own_shares[common]
    misses = ranks - ranking.by_position(predicted)
    if len(common):
        misses += ranks * ranking.by_position(own_shares)
    losses = np.square(misses, out=misses)
    return float(1 - (losses.mean() + MARGIN * losses.std() / np.sqrt(len(ranks))) / ranks.var())


def _with_company(
    ranking: Ranking, class_sizes: Ints, target: Target, *, ordered: bool
) -> tuple[Ranking, Ints]:
    """Leave out the only row of a level or a class: held out, nothing could predict it."""
    if not ordered and (ranking.ties == 1).any():
        ranking = ranking.only(ranking.by_position(ranking.ties) > 1)
        class_sizes = np.bincount(target.classes[ranking.order], minlength=len(class_sizes))
    if target.ranks is None and (alone := class_sizes == 1).any():
        return ranking.only(~alone[target.classes[ranking.order]]), class_sizes * ~alone
    return ranking, class_sizes
