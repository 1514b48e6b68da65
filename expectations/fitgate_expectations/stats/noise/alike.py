"""Finds the rows that are like a given one in the columns that predict a cell.

The reference rows are sorted by their prediction and dealt into `NEIGHBORS` hands. A row's
neighbours are the nearest of each hand, among those with a prediction close to its own. That takes
no tree and no sorting, and is many times as fast as an exact search.
"""

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.kernels import kernel
from fitgate_expectations.stats.noise.prediction import Predictor
from fitgate_expectations.stats.normal.scores import Scores

NEIGHBORS = 16
#: So many neighbours that stray as a cell does show it to be a kind of row, and not a mistake.
FEWEST_ALIKE = 3

# A power of two: a place in the window is kept in the lowest bits of its distance.
_WINDOW = 512
_TIE_BREAK = 1e-9
_GOLDEN_RATIO = 0.6180339887498949


class Alike:
    """Gives each of some rows `NEIGHBORS` other rows, out of `reference`."""

    def __init__(
        self, scores: Scores, predictor: Predictor, predicted: Scores, reference: Ints
    ) -> None:
        self._scores, self._predictor, self._predicted = scores, predictor, predicted
        self._reference = reference
        self._sorted: tuple[Floats, Ints, Scores] | None = None

    def __call__(self, rows: Ints) -> Ints:
        found = np.empty((len(rows), NEIGHBORS), np.intp)
        if not len(rows):
            return found
        keys, ordered, points = self._sorted = self._sorted or self._sort()
        width = min(_WINDOW, len(keys))
        starts = np.clip(keys.searchsorted(self._keys(rows)) - width // 2, 0, len(keys) - width)
        queries = _points(self._predictor.known(self._scores, rows), rows)
        weights = np.append(np.abs(self._predictor.weights[0]), _TIE_BREAK).astype(np.float32)
        distances = np.empty(_WINDOW, np.float32)
        bits = distances.view(np.int32)
        _search(queries, rows.copy(), starts, points, ordered, weights, distances, bits, found)
        return ordered[found]

    def _sort(self) -> tuple[Floats, Ints, Scores]:
        keys = self._keys(self._reference)
        order = keys.argsort()
        rows = self._reference[order]
        return keys[order], rows, _points(self._predictor.completed(self._scores, rows), rows)

    def _keys(self, rows: Ints) -> Floats:
        return self._predicted[rows] + _TIE_BREAK * _lots(rows)


def how_many(holds: Mask) -> Ints:
    """For each row, the number of its neighbours of which something `holds`."""
    eights = np.bitwise_count(holds.view(np.uint64))  # several times as fast as `holds.sum`
    return np.asarray(sum(eights.T))


def _lots(rows: Ints) -> Floats:
    """Rows that tie must not all get the same neighbours, or a few cells would decide for all."""
    return np.asarray((turns := rows * _GOLDEN_RATIO) - np.floor(turns))


def _points(related: Floats | Scores, rows: Ints) -> Scores:
    return np.ascontiguousarray(np.vstack([related.T, _lots(rows)], dtype=np.float32))


@kernel(fastmath={"contract"})
def _search(
    queries: Scores,
    rows: Ints,
    starts: Ints,
    points: Scores,
    reference: Ints,
    weights: Scores,
    distances: Scores,
    bits: Ints,
    found: Ints,
) -> None:
    """`bits` is `distances` as integers, which compare as positive floats do."""
    width = min(_WINDOW, len(reference))
    for query in range(len(rows)):
        start, row = starts[query], rows[query]
        others = reference[start : start + width]
        for place in range(width):
            distances[place] = np.inf if others[place] == row else 0.0
        for place in range(width, _WINDOW):
            distances[place] = np.inf
        for column in range(len(weights)):
            own, weight = queries[column, query], weights[column]
            if not np.isnan(own):
                values = points[column, start : start + width]
                for place in range(width):
                    step = values[place] - own
                    distances[place] += weight * step * step
        for place in range(_WINDOW):
            bits[place] = (bits[place] & -_WINDOW) | place
        half = _WINDOW // 2
        while half >= NEIGHBORS:
            upper = bits[half:]
            for place in range(half):
                bits[place] = min(bits[place], upper[place])
            half //= 2
        for hand in range(NEIGHBORS):
            found[query, hand] = start + (bits[hand] & (_WINDOW - 1))
