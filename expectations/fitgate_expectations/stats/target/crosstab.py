"""The classes of the rows that hold each value of a column, and how well values vote for them."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from fitgate_expectations.stats.arrays import Floats, Ints, Mask

#: Errors are raised by this many standard errors, so a lucky sample of iris is no leak.
MARGIN = 2.0
# A pass over bytes for each of so many classes is quicker than `bincount`.
_FEW_CLASSES = 12


class Crosstab:
    """Each value's vote for a class, in order of value.

    A value of one row votes for that row's class, which says all about it. Only the `repeated`
    values are listed, as `cells`: for each pair that occurs, the value's place in `repeated`
    times the number of classes, plus the class. `counts` has each cell's rows.
    """

    def __init__(
        self, votes: Ints, repeated: Ints, cells: Ints, counts: Ints, class_sizes: Ints
    ) -> None:
        self._votes, self._repeated, self._counts = votes, repeated, counts
        self._groups, self._classes = np.divmod(cells, len(class_sizes))
        self._class_sizes, self._class_count = class_sizes, int(np.count_nonzero(class_sizes))
        self._is_single = np.ones(len(votes), bool)
        self._is_single[repeated] = False
        # Shares of a class, not rows, decide a value's vote, so that a rare class can win one.
        shares = counts / class_sizes[self._classes]
        leads = shares == self._highest(shares)[self._groups]
        votes[repeated] = self._highest(self._classes * leads)

    @classmethod
    def of(cls, classes: Ints, sizes: Ints, repeated: Ints, class_sizes: Ints) -> Self:
        """Count the `classes` of sorted rows, whose values have so many rows each."""
        if not len(repeated):
            return cls(classes, repeated, repeated, repeated, class_sizes)
        starts, ties, width = sizes.cumsum() - sizes, sizes[repeated], len(class_sizes)
        if len(sizes) * width <= len(classes):  # so few cells are quicker counted than sorted
            every = (np.arange(len(sizes)) * width).repeat(sizes) + classes
            counts = np.bincount(every, minlength=len(sizes) * width).reshape(-1, width)[repeated]
            cells, counts = np.flatnonzero(counts), counts[counts > 0]
        else:
            rows = np.arange(ties.sum()) + (starts[repeated] - (ties.cumsum() - ties)).repeat(ties)
            cells = (np.arange(len(ties)) * width).repeat(ties) + classes.take(rows)
            cells, counts = np.unique(cells, return_counts=True)
        return cls(classes.take(starts), repeated, cells, counts, class_sizes)

    @classmethod
    def of_counts(cls, counts: Ints) -> Self:
        """From a matrix with a row for each value, and a column for each class."""
        values, cells = np.arange(len(counts)), np.flatnonzero(counts)
        return cls(np.zeros_like(values), values, cells, counts.ravel()[cells], counts.sum(axis=0))

    def score(self, common: Mask) -> float:
        """The share of chance's errors that is avoided, with every class weighing the same.

        A row is predicted by its own value if that is among the `common` of the repeated ones.
        """
        votes, classes, counts = self._votes, self._classes, self._counts
        before, after = either_side(votes)
        # A row between two classes may belong to either, and chance gets the same two guesses.
        wrong = (votes != before) & (votes != after) & self._is_single
        errors = tally(votes, wrong, len(self._class_sizes))
        two_guesses = np.count_nonzero((before != after) & self._is_single)

        values, own = self._repeated[self._groups], common[self._groups]
        before, after, outvoted = before[values], after[values], classes != votes[values]
        sizes = self._class_sizes[classes]
        rival = self._highest(outvoted * counts / sizes)[self._groups]
        beaten = (counts - 1) / np.maximum(sizes - 1, 1) <= rival
        missed = np.where(own, beaten, (classes != before) & (classes != after)) | outvoted
        errors = errors + np.bincount(classes, counts * missed, len(errors))
        two_guesses += counts @ ((before != after) & ~own)

        sizes = np.maximum(self._class_sizes, 1)
        loss = (errors / sizes).sum() + MARGIN * np.sqrt((errors / sizes**2).sum())
        by_chance = self._class_count - 1 - two_guesses / self._class_sizes.sum()
        return float(1 - loss / by_chance) if by_chance > 0 else 0.0

    def evidence(self, *, ordered: bool) -> float:
        """What the votes tell of the classes, less what it takes to write the votes down."""
        width, counts = len(self._class_sizes), self._counts
        votes = self._votes[self._repeated[self._groups]].astype(np.intp)
        singles = tally(self._votes, self._is_single, width)
        astray = votes != self._classes
        _, pairs = np.unique(votes[astray] * width + self._classes[astray], return_inverse=True)
        right = singles + np.bincount(votes, counts * ~astray, width)
        left_open = gammaln(singles + np.bincount(votes, counts, width) + 1).sum()
        left_open -= gammaln(np.append(np.bincount(pairs, counts[astray]), right) + 1).sum()
        listed = len(self._votes)
        rule = listed * np.log(self._class_count)
        if ordered:
            changes = np.count_nonzero(self._votes[1:] != self._votes[:-1])
            places = log_orderings(np.array([changes, listed - 1 - changes]))
            rule = min(rule, places + (changes + 1) * np.log(self._class_count))
        return float(log_orderings(self._class_sizes) - left_open - rule)

    def _highest(self, by_cell: NDArray[Any]) -> NDArray[Any]:
        highest = np.zeros(len(self._repeated), by_cell.dtype)
        np.maximum.at(highest, self._groups, by_cell)
        return highest


def tally(classes: Ints, marked: Mask, width: int) -> Ints:
    """How many of the marked rows each of `width` classes has."""
    if width > _FEW_CLASSES:
        return np.bincount(classes[marked], minlength=width)
    return np.array([np.count_nonzero(marked & (classes == one)) for one in range(width)])


def either_side(items: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each item's two neighbours. An end has one, which stands for both."""
    padded = np.concatenate([items[1:2], items, items[-2:-1]])
    return padded[:-2], padded[2:]


def log_orderings(sizes: Floats | Ints) -> float:
    """The logarithm of the number of ways to line up classes of these sizes."""
    return float(gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum())
