"""kNN imputation over mixed column types."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from fitgate.core.decisions import Decision
from fitgate.remedies.base import random_source, require_count
from fitgate.remedies.distance import Scaling, categorical
from fitgate.remedies.impute.base import Imputer
from fitgate_expectations.stats.arrays import Floats, Mask
from fitgate_expectations.stats.rows.neighbors import nearest_donors
from fitgate_expectations.threads import blocks

_CELLS_PER_BLOCK = 2_000_000


class NeighborImputer(Imputer):
    """Fill each gap from the nearest training rows that have that column.

    Distance is taken over the columns that two rows share, after standardising; a category counts
    as a match or a mismatch. A number gets the neighbours' mean, and a category their vote.

    Parameters
    ----------
    n_neighbors : int, default=5
        How many rows fill one gap.
    max_donors : int or None, default=25_000
        From a longer table, a seeded sample of this many rows serves as neighbours, and
        `decisions_` says so. None uses all rows, in time that grows with their square.
    random_state : int, RandomState or None, default=0
        Seeds that sample.
    categories, add_indicator, fill_columns, kinds, structural_gaps
        As for `MeanImputer`.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"rooms": [1, 2, 3, 6, 7], "floors": [1, 1, 1, 2, 2]})
    >>> new = pd.DataFrame({"rooms": [None], "floors": [1]})
    >>> fitgate.NeighborImputer(3).fit(table).transform(new)["rooms"].tolist()
    [2]
    """

    _how = "from the nearest rows"

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        max_donors: int | None = 25_000,
        random_state: Any = 0,
        categories: str = "level",
        add_indicator: bool = False,
        fill_columns: Iterable[Any] | None = None,
        kinds: Mapping[Any, str] | None = None,
        structural_gaps: Iterable[Any] | None = None,
    ) -> None:
        super().__init__(
            categories=categories,
            add_indicator=add_indicator,
            fill_columns=fill_columns,
            kinds=kinds,
            structural_gaps=structural_gaps,
        )
        self.n_neighbors = n_neighbors
        self.max_donors = max_donors
        self.random_state = random_state

    @property
    def holds_rows(self) -> bool:
        """True: the donors are rows of the training table."""
        return True

    def _fit_matrix(self, matrix: Floats) -> Sequence[Decision]:
        require_count("n_neighbors", self.n_neighbors)
        rows = len(matrix)
        most = rows if self.max_donors is None else self.max_donors
        require_count("max_donors", most)
        chosen = np.sort(random_source(self.random_state).permutation(rows)[:most])
        scaling = Scaling.measure(self.columns_, matrix.T)
        self._restore_model({"donors": matrix[chosen], **scaling._asdict()})
        if rows <= most:
            return ()
        reason = (
            f"Neighbours come from a random sample of {most:,} of the {rows:,} rows. "
            "Raise max_donors to search more of them."
        )
        return [Decision("impute", "note", None, reason, count=int(most))]

    def _fill_matrix(self, matrix: Floats, wanted: Mask) -> None:
        coded = categorical(self.columns_)
        k = min(self.n_neighbors, len(self._donors))
        for block in blocks(len(matrix), _CELLS_PER_BLOCK // len(coded)):
            cells = np.isnan(matrix[block]) & wanted
            asking = np.flatnonzero(cells.any(axis=1))
            cells, queries = cells[asking], self._scaling.apply(matrix[block][asking])
            donors = nearest_donors(queries, self._points, k, cells, categorical=coded).rows
            rows, columns = np.nonzero(cells)
            offered = np.where(donors < 0, np.nan, self._donors[donors, columns[:, None]])
            fills = _mean(offered)
            if (voting := coded[columns]).any():
                fills[voting] = _vote(offered[voting])
            matrix[block][asking[rows], columns] = fills

    def _model_state(self) -> dict[str, Any]:
        return {"donors": self._donors, **self._scaling._asdict()}

    def _restore_model(self, state: Mapping[str, Any]) -> None:
        self._donors: Floats = state["donors"]
        self._scaling = Scaling(state["centres"], state["spreads"])
        self._points = self._scaling.apply(self._donors)


def _mean(offered: Floats) -> Floats:
    """Each row's mean, or NaN where no donor was found."""
    with np.errstate(invalid="ignore"):
        means: Floats = np.nansum(offered, axis=1) / np.isfinite(offered).sum(axis=1)
    return means


def _vote(offered: Floats) -> Floats:
    """Each row's commonest code. The nearer donor wins a tie."""
    votes = np.column_stack([(offered == code[:, None]).sum(axis=1) for code in offered.T])
    winners: Floats = offered[np.arange(len(offered)), votes.argmax(axis=1)]
    return winners
