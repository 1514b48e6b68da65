"""What every observed row keeps, and so every filled or invented row must keep too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fitgate.remedies.margins import Margin
from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.one_hot import OneHotSet, one_hot_sets
from fitgate_expectations.stats.rows.identities import Identity, find_identities
from fitgate_expectations.stats.rows.nearest_solution import nearest_solution
from fitgate_expectations.table.columns import ORDERED, Column, Kind

_MOST_VALUES = 500
#: A sum is broken if it misses by this share of its terms' size.
_BROKEN = 1e-6
#: A number is few-valued if so many of its cells have values that several rows share, and if so
#: few have a value of their own. The commonest value, such as a heap of zeros, does not count.
_LEAST_SHARED, _MOST_ALONE = 0.75, 0.03


@dataclass(frozen=True)
class Rules:
    """A table's one-hot sets, its sums and products, and the values of its few-valued numbers.

    All name columns by their position in `columns`. `unsigned` lists the columns of an identity
    that are never negative.
    """

    columns: Sequence[Column]
    one_hots: Sequence[OneHotSet] = ()
    identities: Sequence[Identity] = ()
    allowed: Mapping[int, Floats] = field(default_factory=dict)
    unsigned: Sequence[int] = ()

    @classmethod
    def learn(
        cls, columns: Sequence[Column], values: Sequence[Floats] | Floats, *, stored: bool
    ) -> Self:
        """The rules of these encoded columns. Any to be `stored` allow no rare value."""
        flags = [j for j, column in enumerate(columns) if column.kind is Kind.FLAG]
        one_hots = [
            one._replace(members=tuple(flags[at] for at in one.members))
            for one in one_hot_sets([values[j] for j in flags])
        ]
        in_sets = {j for one in one_hots for j in one.members}
        terms = [j for j, c in enumerate(columns) if c.kind in ORDERED and j not in in_sets]
        identities = [
            one._replace(
                columns=[terms[at] for at in one.columns], zeros=[terms[at] for at in one.zeros]
            )
            for one in find_identities([values[j] for j in terms])
        ]
        few = {j: _few_values(values[j], stored) for j in terms if columns[j].kind is not Kind.FLAG}
        allowed = {j: found for j, found in few.items() if _has_holes(found, columns[j].step)}
        tied = sorted({j for one in identities for j in one.columns})
        unsigned = [j for j in tied if not (values[j] < 0).any()]
        return cls(columns, one_hots, identities, allowed, unsigned)

    @cached_property
    def computed(self) -> frozenset[int]:
        """The columns whose cells an identity may decide, even beyond the range seen so far."""
        return frozenset(j for one in self.identities for j in one.columns)

    @cached_property
    def in_one_hots(self) -> frozenset[int]:
        """The flags of all one-hot sets."""
        return frozenset(j for one in self.one_hots for j in one.members)

    @cached_property
    def governed(self) -> list[int]:
        """The columns that any rule concerns."""
        return sorted(self.computed.union(self.in_one_hots, self.allowed))

    def enforce(self, cells: Mapping[int, Floats], made_up: Mapping[int, Mask]) -> None:
        """Change, in place, the `made_up` cells of the governed columns until they keep the rules.

        A flag of a one-hot set may come as its chance of being set.
        """
        free = {j: made_up[j].copy() for j in self.governed}

        def settle(*, guess: bool) -> bool:
            return any(self._settle(one, cells, free, guess=guess) for one in self.identities)

        for one in self.one_hots:
            _settle_one_hot(one, cells, free)
        # What the other cells determine comes first. Only then is one cell a row taken as guessed.
        guesses = {j: cells[j].copy() for j in self.computed}
        while settle(guess=False):
            pass
        for product in (one for one in self.identities if one.product):
            _settle_zeros(product, cells, free)
        while settle(guess=False) or settle(guess=True):
            pass
        self._solve_broken_sums(cells, made_up, guesses)
        for j in self.allowed:
            if free[j].any():
                cells[j][free[j]] = self._nearest_legal(j, cells[j][free[j]])

    def to_state(self) -> dict[str, Any]:
        """The rules as JSON values and arrays, without the columns."""
        return {
            "one_hots": [[list(one.members), one.complete] for one in self.one_hots],
            "identities": list(map(list, self.identities)),
            "allowed": list(map(list, self.allowed.items())),
            "unsigned": list(self.unsigned),
        }

    @classmethod
    def from_state(cls, columns: Sequence[Column], state: Mapping[str, Any]) -> Self:
        """The rules that `to_state` stored."""
        one_hots = [OneHotSet(tuple(members), complete) for members, complete in state["one_hots"]]
        identities = [Identity(*one) for one in state["identities"]]
        return cls(columns, one_hots, identities, dict(state["allowed"]), state["unsigned"])

    def _settle(
        self, one: Identity, cells: Mapping[int, Floats], free: Mapping[int, Mask], *, guess: bool
    ) -> bool:
        """Fix one more cell in each row that has a single free term, or, to `guess`, any."""
        counts = sum((free[j] for j in one.columns), np.int16(0))
        if not len(rows := np.flatnonzero(counts > 0 if guess else counts == 1)):
            return False
        values = np.array([cells[j][rows] for j in one.columns])
        usable = (values > 0 if one.product else ~np.isnan(values)).all(axis=0)
        if not usable.any():
            return False
        rows, values = rows[usable], values[:, usable]
        movable = np.array([free[j][rows] for j in one.columns])
        values = _balanced(one, values, movable)
        # A negative part is fixed first. Last comes what best absorbs the others' rounding: a
        # column that may hold any value, or else the largest.
        negative = (values < 0) & np.array([[j in self.unsigned] for j in one.columns])
        fineness = [[(j not in self.allowed) + (not self.columns[j].step)] for j in one.columns]
        sizes = np.where(negative, -1, fineness + np.abs(values) / (1 + np.abs(values)))
        first = np.where(movable, sizes, np.inf).argmin(axis=0)
        for at, j in enumerate(one.columns):
            if len(new := values[at, first == at]):
                new = self._nearest_legal(j, new) if guess else self.columns[j].legal(new)
                if one.product:
                    new = np.where(new > 0, new, self.columns[j].step or values[at, first == at])
                cells[j][rows[first == at]] = new.clip(*self._bounds(j))
                free[j][rows[first == at]] = False
        return True

    def _solve_broken_sums(
        self,
        cells: Mapping[int, Floats],
        made_up: Mapping[int, Mask],
        guesses: Mapping[int, Floats],
    ) -> None:
        """One cell at a time can reach a dead end, where sums overlap or weigh whole numbers."""
        sums = [one for one in self.identities if not (one.product or one.rounded)]
        in_products = {j for one in self.identities if one.product for j in one.columns}
        tied = sorted({j for one in sums for j in one.columns})
        movable = np.array([made_up[j] & (j not in in_products) for j in tied])
        if not len(rows := np.flatnonzero(movable.sum(axis=0) > 1)):
            return
        factors = np.zeros((len(sums), len(tied)))
        for line, one in zip(factors, sums, strict=True):
            line[np.searchsorted(tied, one.columns)] = one.factors
        constants = np.array([one.constant for one in sums])
        values = np.array([cells[j][rows] for j in tied])
        misses = np.abs(factors @ values - constants[:, None])
        broken = (misses > _BROKEN * (np.abs(factors) @ np.abs(values))).any(axis=0)
        steps, bounds = [self.columns[j].step for j in tied], [self._bounds(j) for j in tied]
        for row, own in zip(rows[broken], values.T[broken], strict=True):
            free = np.flatnonzero(movable[:, row])
            own[free] = 0
            wanted = [guesses[tied[at]][row] for at in free]
            limits = np.take(steps, free), np.take(bounds, free, axis=0)
            solved = nearest_solution(factors[:, free], constants - factors @ own, wanted, *limits)
            for at, value in zip(free, solved, strict=False):
                cells[tied[at]][row] = value

    def _bounds(self, j: int) -> tuple[float, float]:
        if j not in self.unsigned:
            return -np.inf, np.inf
        return 0, 1 if self.columns[j].kind is Kind.FLAG else np.inf

    def _nearest_legal(self, j: int, values: Floats) -> Floats:
        if (allowed := self.allowed.get(j)) is None:
            return self.columns[j].legal(values)
        return np.asarray(allowed[(allowed[:-1] / 2 + allowed[1:] / 2).searchsorted(values)])


def unbounded(margin: Margin, series: pd.Series) -> Margin:
    """The margin that writes any number that the dtype of `series` can hold."""
    if margin.column.kind is Kind.CATEGORY or margin.column.origin:
        return margin
    if series.dtype.kind not in "iu":
        return replace(margin, lowest=-np.inf, highest=np.inf)
    limits = np.iinfo(getattr(series.dtype, "numpy_dtype", series.dtype))
    return replace(margin, lowest=limits.min, highest=min(limits.max, 2**62))


def _balanced(one: Identity, values: Floats, movable: Mask) -> Floats:
    """The terms of each row, with what they miss shared among the movable ones by their size."""
    factors = np.array(one.factors)[:, None]
    terms = (np.log(values) if one.product else values) * factors
    shares = movable * (1.0 if one.product else np.abs(terms) + 1e-200)
    # Python's sum adds in one order, so that a row gets the same bits alone and in a batch.
    moved = (terms + shares / sum(shares) * (one.constant - sum(terms))) / factors
    return np.asarray(np.exp(moved) if one.product else moved)


def _settle_zeros(one: Identity, cells: Mapping[int, Floats], free: Mapping[int, Mask]) -> None:
    """A product has a 0 on both sides or on neither. Logarithms then settle the other rows."""
    rows = np.flatnonzero(np.any([cells[j] <= 0 for j in one.columns], axis=0))
    values = np.array([cells[j][rows] for j in one.columns])
    movable = np.array([free[j][rows] for j in one.columns])
    is_zero = (values <= 0) & ~movable
    may_be_zero = is_zero | movable & np.isin(one.columns, one.zeros)[:, None]
    sides = [np.sign(one.factors) == sign for sign in (1, -1)]
    vanishes = np.all([may_be_zero[side].any(axis=0) for side in sides], axis=0)
    values[movable & (values <= 0) & ~vanishes] = 1
    for side in sides:
        smallest = np.where(may_be_zero & side[:, None], values, np.inf).argmin(axis=0)
        values[smallest[vanishes], vanishes] = 0
    for at, j in enumerate(one.columns):
        cells[j][rows[movable[at]]] = values[at, movable[at]]
        free[j][rows[values[at] == 0]] = False


def _settle_one_hot(one: OneHotSet, cells: Mapping[int, Floats], free: Mapping[int, Mask]) -> None:
    rows: Ints = np.flatnonzero(np.any([free[j] for j in one.members], axis=0))
    values = np.array([cells[j][rows] for j in one.members])
    movable = np.array([free[j][rows] for j in one.members])
    chances = np.where(movable, values, -1)
    is_open = ~((values == 1) & ~movable).any(axis=0)
    if not one.complete:  # the reference level has the chance that the others leave
        is_open &= chances.max(axis=0) > 1 - sum(chances.clip(0))
    for at, j in enumerate(one.members):
        cells[j][rows[movable[at]]] = (is_open & (chances.argmax(axis=0) == at))[movable[at]]


def _few_values(cells: Floats, stored: bool) -> Floats:
    """A few-valued number's values, or none."""
    head = np.sort(cells[: 4 * _MOST_VALUES])  # settles most columns, without sorting all rows
    if np.count_nonzero(head[1:] > head[:-1]) >= min(_MOST_VALUES, len(head) / 2):
        return np.empty(0)
    values, rows = np.unique(cells[~np.isnan(cells)], return_counts=True)
    others = np.sort(rows)[:-1]
    shared, alone = others[others >= FEWEST_SHARING_ROWS].sum(), np.count_nonzero(others == 1)
    is_few = 0 < _LEAST_SHARED * others.sum() <= shared and alone <= _MOST_ALONE * others.sum() + 1
    if not is_few or len(values) > _MOST_VALUES:
        return np.empty(0)
    return values[rows >= FEWEST_SHARING_ROWS] if stored else values


def _has_holes(values: Floats, step: float) -> bool:
    """Whether rounding to the column's step could give anything between these values."""
    return len(values) > 1 and bool((np.diff(values) > step).any())
