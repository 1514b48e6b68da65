"""Randomised trees, whose out-of-bag predictions never saw the row's own label.

Each round deals the rows into three folds and grows a tree without each. No tree is stored: the
rows to predict go down it while it grows, and the same seed grows it again.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.target.features import Bins, Feature, Outcome
from fitgate_expectations.threads import blocks, in_threads

Rows = NDArray[np.uint32]

_FOLDS = 3
_ROUNDS_A_THREAD = 4
_MOST_DEPTH = 40


class TreeModel:
    """Extremely randomised trees, each node's prediction shrunk towards its parent's.

    Parameters
    ----------
    features : mapping of str to Feature
        The columns by name. Their order does not matter.
    outcome : Outcome
        The target of the rows that the features were cut on.
    rounds : int
        The trees behind each prediction. Three times as many are grown.
    tries : int, optional
        The random splits that compete at a node. By default, more for more columns.
    shrinkage : float
        The rows that a parent's prediction counts as.
    seed : int
        The same seed holds out the same rows, whatever the features.

    Attributes
    ----------
    held_out : ndarray
        Each fitted row's prediction from trees that never saw it, shaped as `outcome.matrix`.
    gains : dict of str to float
        The squared error that each column's splits removed, summed over the trees.
    """

    def __init__(
        self,
        features: Mapping[str, Feature],
        outcome: Outcome,
        *,
        rounds: int = 16,
        tries: int | None = None,
        shrinkage: float = 2.0,
        seed: int = 0,
    ) -> None:
        self._features = [features[name] for name in sorted(features)]
        self._outcome, self._shrinkage = outcome, shrinkage
        self._tries = tries or 2 + round(1.5 * len(features) ** 0.5)
        shape = len(features), len(outcome.values)
        self._bins = np.array([one.bins for one in self._features], np.uint8).reshape(shape)
        random = np.random.default_rng(seed)
        self._folds = random.integers(_FOLDS, size=(rounds, shape[1]), dtype=np.uint8)
        self._seeds = random.integers(2**32, size=(rounds, _FOLDS))
        self.held_out, gains = self._average(self._bins, fitted=True)
        self.gains = dict(zip(sorted(features), gains.tolist(), strict=True))

    def predict(self, rows: Ints) -> Floats:
        """Predictions for rows of the table that were not fitted, from one tree of each round."""
        bins = np.array([one.binned(one.values[rows]) for one in self._features], np.uint8)
        return self._average(bins.reshape(len(self._features), len(rows)), fitted=False)[0]

    def _average(self, bins: Bins, *, fitted: bool) -> tuple[Floats, Floats]:
        values, classes = self._outcome.values, self._outcome.class_count
        # Two classes are one number, the share of the second, and that is quicker to sum.
        slots = values.astype(np.uint32) if classes > 2 else np.zeros(len(values), np.uint32)
        centre = 0.0 if classes else values.mean()
        amounts = np.ones(len(values)) if classes > 2 else values - centre
        is_category = np.array([one.is_category for one in self._features], dtype=bool)

        def grow(rounds: slice) -> tuple[Floats, Floats]:
            sums = np.zeros((bins.shape[1], classes if classes > 2 else 1))
            gains = np.zeros(len(bins))
            path, (totals, left) = (np.zeros((n, sums.shape[1])) for n in (_MOST_DEPTH + 1, 2))
            stack = np.empty((_MOST_DEPTH + 2, 6), np.int64)
            for folds, seeds in zip(self._folds[rounds], self._seeds[rounds], strict=True):
                for fold in range(_FOLDS if fitted else 1):
                    bag = np.flatnonzero(folds != fold).astype(np.uint32)
                    asked = np.flatnonzero(folds == fold) if fitted else np.arange(len(sums))
                    _add_tree(
                        self._bins, is_category, slots, amounts, bag, self._tries,
                        self._shrinkage, seeds[fold], bins, asked.astype(np.uint32), sums, gains,
                        path, totals, left, stack,
                    )  # fmt: skip
            return sums, gains

        rounds = len(self._folds)
        sums, gains = zip(*in_threads(grow, blocks(rounds, _ROUNDS_A_THREAD)), strict=True)
        mean = np.sum(sums, axis=0) / rounds + centre
        if classes in (1, 2):
            mean = np.hstack([1 - mean, mean]).clip(0, 1)[:, :classes]
        return mean, np.sum(gains, axis=0)


@kernel(fastmath={"reassoc"})
def _add_tree(
    bins: Bins,
    is_category: Mask,
    slots: Rows,
    amounts: Floats,
    bag: Rows,
    tries: int,
    shrinkage: float,
    seed: int,
    asked_bins: Bins,
    asked: Rows,
    sums: Floats,
    gains: Floats,
    path: Floats,
    totals: Floats,
    left: Floats,
    stack: Ints,
) -> None:
    """Grow a tree on the rows `bag`, and add its predictions for the rows `asked` to `sums`.

    A row adds its amount to its slot of a node's totals. A split sends the bins from `low` to
    `low + span` left, which covers a threshold, one level, and gaps on either side.
    """
    width = sums.shape[1]
    zero = int(np.int64(0))  # a literal would compile each helper a second time
    waiting = _push(stack, zero, (zero, len(bag), zero, len(asked), zero, seed))
    while waiting:
        waiting -= 1
        start, stop, first, last, depth, state = stack[waiting]
        rows, size, mixed = bag[start:stop], stop - start, False
        any_row = rows[0] if size else np.uint32(0)  # one fold may hold all of a few rows
        one_slot, one_amount, total = slots[any_row], amounts[any_row], 0.0
        for row in rows:
            total += amounts[row]
            mixed |= (slots[row] != one_slot) | (amounts[row] != one_amount)
        for slot in range(width):
            totals[slot] = total if width == 1 else 0.0
        for row in rows[: size if width > 1 else 0]:
            totals[slots[row]] += amounts[row]
        prior = shrinkage if depth else 1e-9
        for slot in range(width):
            inherited = prior * path[depth - 1, slot] if depth else 0.0
            path[depth, slot] = (totals[slot] + inherited) / (size + prior)

        best, best_column, best_low, best_span = -1.0, zero, zero, zero
        tried = 0 if mixed and size > 2 * shrinkage and depth < _MOST_DEPTH and len(bins) else tries
        for _ in range(3 * tries):
            if tried == tries:
                break
            state, at = _draw(state, len(bins))
            column = bins[at]
            state, place = _draw(state, size)
            one = other = int(np.int64(column[rows[place]]))
            state, place = _draw(state, size)
            for _ in range(size):
                other = int(np.int64(column[rows[place]]))
                if other != one:
                    break
                place = place + 1 if place + 1 < size else 0
            if other == one:
                continue
            tried += 1
            low, span = one, zero
            if not is_category[at] and one:
                state, low = _draw(state, zero + 2)
                state, step = _draw(state, abs(one - other))
                span = max(min(one, other) + step - low, 0)

            count = 0
            if width == 1:
                total = 0.0
                for row in rows:
                    goes_left = bool(np.uint8(column[row] - low) <= span)
                    count += goes_left
                    total += goes_left * amounts[row]
                left[0] = total
            else:
                for slot in range(width):
                    left[slot] = 0.0
                for row in rows:
                    goes_left = bool(np.uint8(column[row] - low) <= span)
                    count += goes_left
                    left[slots[row]] += goes_left
            if 0 < count < size:
                inside = outside = 0.0
                for slot in range(width):
                    inside += left[slot] * left[slot]
                    right = totals[slot] - left[slot]
                    outside += right * right
                gain = inside / count + outside / (size - count)
                if gain > best:
                    best, best_column, best_low, best_span = gain, at, low, span

        if best < 0:
            for row in asked[first:last]:
                for slot in range(width):
                    sums[row, slot] += path[depth, slot]
            continue
        gains[best_column] += best
        for slot in range(width):
            gains[best_column] -= totals[slot] * totals[slot] / size
        cut = start + _partition(rows, bins[best_column], best_low, best_span)
        middle = first + _partition(asked[first:last], asked_bins[best_column], best_low, best_span)
        # Each node has a seed of its own, so a branch that no asked row takes need not be grown.
        if middle < last:
            waiting = _push(
                stack, waiting, (cut, stop, middle, last, depth + 1, state ^ 0x9E3779B9)
            )
        if first < middle:
            waiting = _push(stack, waiting, (start, cut, first, middle, depth + 1, state))


@kernel()
def _push(stack: Ints, waiting: int, node: tuple[int, ...]) -> int:
    for field in range(len(node)):
        stack[waiting, field] = node[field]
    return waiting + 1


@kernel()
def _draw(state: int, below: int) -> tuple[int, int]:
    """The next state of a linear congruential generator, and a number under `below`."""
    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
    return state, (state * below) >> 32


@kernel()
def _partition(rows: Rows, column: Bins, low: int, span: int) -> int:
    """Move the rows that go left to the front, without a branch to mispredict, and count them."""
    count = np.uint64(0)
    for at in range(len(rows)):
        row = rows[at]
        rows[at] = rows[count]
        rows[count] = row
        count += np.uint64(np.uint8(column[row] - low) <= span)
    return int(np.int64(count))
