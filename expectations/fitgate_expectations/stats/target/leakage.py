"""How well one column predicts the target for rows that it has not seen.

Every row is held out in turn, so there are no folds, no seed and no effect of row order. A row is
predicted by the other rows of its value where the value is a common one, and otherwise by the next
value on either side. Copies of a row then cannot vouch for each other.
"""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.ranks import rank

# A number with so few values may be a code, whose order says nothing.
_MOST_CODES = 32
_COMMON_SHARE = 1 / 8
# Errors are raised by this many standard errors, so a lucky sample of iris is no leak.
_MARGIN = 2.0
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
        _, self.classes, sizes = np.unique(values, return_inverse=True, return_counts=True)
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
        self.evidence = _log_orderings(self.sizes[self.sizes > 1]) - float(np.log(4))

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


def value_skill(values: Floats, target: Target, *, ordered: bool) -> Skill:
    """How well a column's observed values predict the target."""
    if not ordered:
        values = _with_company(values, np.nan_to_num(values).astype(np.intp))
    if target.ranks is None and (target.sizes.min() == 1 or np.isnan(values).any()):
        values = _with_company(values, target.classes)
    rows, sizes = ranking = rank(values)
    classes = target.compact_classes.take(rows).astype(np.intp)
    if len(sizes) < 2 or classes.min() == classes.max():
        return Skill(distinct=len(sizes))
    groups = ranking.by_position(np.arange(len(sizes)))
    table = _Crosstab.of(groups, classes)
    common = sizes > 1
    if ordered and len(sizes) > max(_MOST_CODES, table.class_count) and common.any():
        commonest = sizes > np.delete(sizes, sizes.argmax()).max()
        common &= commonest | (sizes >= _COMMON_SHARE * len(rows))
    if target.ranks is None:
        score = table.score(common)
    else:
        score = _rank_score(target.ranks[rows], groups, sizes, common)
    if score <= 0:
        return Skill(distinct=len(sizes))
    return Skill(score, table.evidence(ordered=ordered), len(sizes))


def gap_skill(gaps: Mask, target: Target) -> Skill:
    """How well being missing tells one class from all the others."""
    rows, missing, sizes = len(gaps), np.count_nonzero(gaps), target.sizes
    if not missing:
        return Skill()
    inside = np.bincount(target.classes[gaps], minlength=len(sizes))
    contrast = np.abs(inside / sizes - (missing - inside) / (rows - sizes))
    # Of two classes, a tiny one still counts where the gaps match it exactly.
    fewest = np.where((contrast == 1) & (len(sizes) == 2), 2, FEWEST_IN_CLASS)
    contrast *= (sizes >= fewest) & (rows - sizes >= fewest)
    if not contrast.any():
        return Skill()
    size, both = sizes[contrast.argmax()], inside[contrast.argmax()]
    counts = np.array([rows - missing - size + both, size - both, missing - both, both])
    pairs = np.flatnonzero(counts)
    table = _Crosstab(pairs // 2, pairs % 2, counts[pairs])
    score = table.score(np.ones(2, dtype=bool))
    return Skill(max(score, 0.0), table.evidence(ordered=False) - np.log(len(sizes) - 1))


class _Crosstab:
    """The rows of each pair of a value and a class that occurs, in order of value."""

    def __init__(self, groups: Ints, classes: Ints, counts: Ints) -> None:
        self.groups, self.classes, self.counts = groups, classes, counts
        self.class_sizes = np.bincount(classes, counts)
        self.class_count = int(np.count_nonzero(self.class_sizes))
        self.has_conflicts = len(groups) > groups[-1] + 1
        self.votes = classes
        if self.has_conflicts:
            # Shares of a class, not rows, decide a value's vote, so that a rare class can win one.
            shares = counts / self.class_sizes[classes]
            leads = shares == self._highest(shares)[groups]
            self.votes = np.zeros(groups[-1] + 1, dtype=np.intp)
            np.maximum.at(self.votes, groups[leads], classes[leads])

    @classmethod
    def of(cls, groups: Ints, classes: Ints) -> Self:
        """Count rows that are sorted by `groups`, the number of each one's value."""
        if groups[-1] + 1 == len(groups):
            return cls(groups, classes, np.ones(len(groups), dtype=np.intp))
        width = classes.max() + 1
        pairs, counts = np.unique(groups * width + classes, return_counts=True)
        return cls(pairs // width, pairs % width, counts)

    def score(self, common: Mask) -> float:
        """The share of chance's errors that is avoided, with every class weighing the same."""
        before, after = _either_side(self.votes)
        outvoted = np.zeros(len(self.groups), dtype=bool)
        if self.has_conflicts:
            before, after = before[self.groups], after[self.groups]
            outvoted = self.classes != self.votes[self.groups]
        # A row between two classes may belong to either, and chance gets the same two guesses.
        wrong = (self.classes != before) & (self.classes != after)
        two_guesses = before != after
        if common.any():
            own, sizes = common[self.groups], self.class_sizes[self.classes]
            rival = self._highest(outvoted * self.counts / sizes)[self.groups]
            wrong = np.where(own, (self.counts - 1) / (sizes - 1) <= rival, wrong)
            two_guesses &= ~own
        errors = np.bincount(self.classes, self.counts * (wrong | outvoted))
        sizes = np.maximum(self.class_sizes, 1)
        loss = (errors / sizes).sum() + _MARGIN * np.sqrt((errors / sizes**2).sum())
        by_chance = self.class_count - 1 - (self.counts @ two_guesses) / self.class_sizes.sum()
        return float(1 - loss / by_chance) if by_chance > 0 else 0.0

    def evidence(self, *, ordered: bool) -> float:
        """What the votes tell of the classes, less what it takes to write the votes down."""
        votes, width = self.votes[self.groups], len(self.class_sizes)
        astray = votes != self.classes
        _, pairs = np.unique(votes[astray] * width + self.classes[astray], return_inverse=True)
        cells = np.bincount(pairs, self.counts[astray]), np.bincount(votes, self.counts * ~astray)
        left_open = gammaln(np.bincount(votes, self.counts) + 1).sum()
        left_open -= gammaln(np.concatenate(cells) + 1).sum()
        listed = len(self.votes)
        rule = listed * np.log(self.class_count)
        if ordered:
            changes = np.count_nonzero(self.votes[1:] != self.votes[:-1])
            places = _log_orderings(np.array([changes, listed - 1 - changes]))
            rule = min(rule, places + (changes + 1) * np.log(self.class_count))
        return float(_log_orderings(self.class_sizes) - left_open - rule)

    def _highest(self, shares: Floats) -> Floats:
        highest = np.zeros(self.groups[-1] + 1)
        np.maximum.at(highest, self.groups, shares)
        return highest


def _rank_score(ranks: Floats, groups: Ints, sizes: Ints, common: Mask) -> float:
    """The share of the ranks' variance that held-out predictions explain."""
    sums = np.bincount(groups, ranks)
    before, after = _either_side(sums / sizes)
    predicted = ((before + after) / 2)[groups]
    if common.any():
        others = (sums[groups] - ranks) / np.maximum(sizes - 1, 1)[groups]
        predicted = np.where(common[groups], others, predicted)
    losses = (ranks - predicted) ** 2
    return float(1 - (losses.mean() + _MARGIN * losses.std() / np.sqrt(len(ranks))) / ranks.var())


def _either_side(items: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each item's two neighbours. An end has one, which stands for both."""
    padded = np.concatenate([items[1:2], items, items[-2:-1]])
    return padded[:-2], padded[2:]


def _with_company(values: Floats, codes: Ints) -> Floats:
    """Leave out a value that is the only one of its code: held out, nothing could predict it."""
    alone = np.bincount(codes, ~np.isnan(values)) == 1
    return np.where(alone[codes], np.nan, values) if alone.any() else values


def _log_orderings(sizes: Floats | Ints) -> float:
    return float(gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum())
