"""Finds the cells that the rest of their row, or the rest of their column, contradicts.

`strays` needs other columns that predict a cell, and `far_values` does not.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.noise.alike import NEIGHBORS, Alike
from fitgate_expectations.stats.noise.far_values import far_values
from fitgate_expectations.stats.noise.prediction import Predictor
from fitgate_expectations.stats.noise.strays import LEAST_EXPLAINED, Oddness, strays
from fitgate_expectations.stats.normal.em import NormalEstimate
from fitgate_expectations.stats.normal.scores import Scores, sampled_rows, shuffled_rows
from fitgate_expectations.threads import in_threads

_FEWEST_CELLS = 50
_NEAREST_SHOWN = 9
#: A value that holds this share of a column says nothing of the size of the others.
_HEAP = 0.3
#: One cell among a handful is no share to speak of, so the others count as at least so many.
_FEWEST_OTHERS = 100


class Unassessed(Enum):
    """Why no cell of a column can be contradicted."""

    FEW_CELLS = auto()
    TWO_VALUES = auto()
    FEW_OTHERS = auto()


class Contradictions(NamedTuple):
    """A column's contradicted rows, the row with the value expected in each, and their share.

    `gross_rows` are those that chance does not explain: far values, and cells that stray far past
    their limit. `of_others` says that the share is that of the far values among the cells without
    the commonest value, which was higher. Unless it is `predicted`, only far values were sought.
    """

    rows: Ints
    expected_rows: Ints
    gross_rows: Ints
    share: float
    of_others: bool
    predicted: bool


def contradictions(
    columns: Sequence[Floats], scores: Scores, estimate: NormalEstimate
) -> list[Contradictions | Unassessed]:
    """The contradicted cells of each column, given all their normal scores and a model of those."""
    with serial_blas():
        search = _Search(columns, scores, estimate)
        searched = in_threads(search.column, range(len(columns)), rows=len(scores))
    return [one if isinstance(one, Unassessed) else one.settled(searched) for one in searched]


class _Suspects(NamedTuple):
    """What one column's own search found: rows above the rows that hold their expected values."""

    astray: Ints
    far: Ints
    gross_rows: Ints
    #: The best predictor, if the column is predicted.
    partner: int | None
    cells: int
    others: int

    def settled(self, columns: Sequence["_Suspects | Unassessed"]) -> Contradictions:
        """A far value also misleads the prediction of its partner, which is not to blame."""
        kept = self.astray
        if self.partner is not None and isinstance(partner := columns[self.partner], _Suspects):
            kept = kept[:, ~np.isin(kept[0], partner.far[0], kind="table")]
        rows, expected = np.hstack([kept, self.far])
        rows, first = np.unique(rows, return_index=True)
        share = len(rows) / self.cells
        of_others = self.far.shape[1] / max(self.others, min(_FEWEST_OTHERS, self.cells))
        predicted = self.partner is not None
        return Contradictions(
            rows,
            expected[first],
            rows[np.isin(rows, self.gross_rows, kind="table")],
            max(share, of_others),
            of_others > share,
            predicted,
        )


class _Search:
    def __init__(self, columns: Sequence[Floats], scores: Scores, estimate: NormalEstimate) -> None:
        self._columns, self._scores, self._estimate = columns, scores, estimate
        self._counts = len(scores) - np.array([np.count_nonzero(np.isnan(c)) for c in scores.T])
        self._shuffled = shuffled_rows(len(scores))
        self._oddness = Oddness.of(scores, estimate)

    def column(self, position: int) -> _Suspects | Unassessed:
        values, own = self._columns[position], self._scores[:, position]
        if (count := int(self._counts[position])) < _FEWEST_CELLS:
            return Unassessed.FEW_CELLS
        judged = ~np.isnan(own)
        reference = sampled_rows(judged, self._shuffled)
        distinct, ties = np.unique(values[reference], return_counts=True)
        if len(distinct) < 3 and not ((own > np.nanmin(own)) & (own < np.nanmax(own))).any():
            return Unassessed.TWO_VALUES

        predictor = Predictor.of(position, self._estimate, self._counts, len(own))
        predicted, variances = predictor.predict(self._scores)
        alike = partial(Alike, self._scores, predictor, predicted)
        none: Ints = np.empty((2, 0), np.intp)
        astray, far, gross_rows = none, none, none[0]
        partner = int(predictor.related[0]) if predictor.explained >= LEAST_EXPLAINED else None
        search = alike(reference)
        if partner is not None:
            rows, neighbors, gross = strays(
                own, reference, predictor, (predicted, variances), self._oddness, search
            )
            astray, gross_rows = _with_expected(rows, neighbors, own, predicted), rows[gross]

        if ties.max() >= _HEAP * len(reference):
            judged &= values != distinct[ties.argmax()]
            reference = sampled_rows(judged, self._shuffled)
            search = alike(reference)
        if len(reference) > NEIGHBORS:
            found = far_values(values, judged, reference, predicted, search)
            far = _with_expected(*found, own, predicted)
        elif partner is None:
            return Unassessed.FEW_OTHERS
        gross_rows = np.append(gross_rows, far[0])
        return _Suspects(astray, far, gross_rows, partner, count, int(np.count_nonzero(judged)))


def _with_expected(rows: Ints, neighbors: Ints, own: Scores, predicted: Scores) -> Ints:
    """The rows, and under each the one with the middle value among its nearest neighbours."""
    # Positive floats compare as their bits do, which leaves room for each neighbour's place.
    keys = np.abs(predicted[neighbors] - predicted[rows, None]).view(np.int32).astype(np.int64)
    keys = np.sort(keys * NEIGHBORS + np.arange(NEIGHBORS))[:, :_NEAREST_SHOWN]
    each = np.arange(len(rows))
    nearest = neighbors[each[:, None], keys & (NEIGHBORS - 1)]
    scores = own[nearest]
    is_middle = scores == np.sort(scores)[:, _NEAREST_SHOWN // 2, None]
    return np.array([rows, nearest[each, is_middle.argmax(axis=1)]])
