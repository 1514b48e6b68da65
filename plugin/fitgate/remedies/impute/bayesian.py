"""Bayesian imputation on a Gaussian copula: one best value to predict, several draws to infer."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from fitgate.core.decisions import Decision
from fitgate.remedies.base import like_input, require_count
from fitgate.remedies.impute.base import Imputer
from fitgate.remedies.impute.copula_model import CopulaModel, Layout
from fitgate.remedies.impute.neighbor_correction import MOST_DONORS, ResidualCorrection
from fitgate.remedies.impute.pooling import OutcomeWarning, mark_imputed
from fitgate_expectations.stats.arrays import Floats, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.normal.augmentation import MEMORY_LIMIT, Convergence, draw_normals
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.threads import blocks, in_threads
from fitgate_expectations.wording import counted, listed

_BLOCK_CELLS = 400_000
_MEMORY = "chain_memory"


class BayesianImputer(Imputer):
    """Fill gaps from a normal model of each column's ranks.

    `transform` gives each gap its one best value, for prediction: leave the target out.
    `sample` gives several completed tables, for `fitgate.pool`: the outcome must be a column.

    Parameters
    ----------
    n_imputations : int, default=5
        The number of tables that `sample` draws.
    random_state : int, RandomState or None, default=None
        Seeds `sample`. Nothing else is random.
    neighbors : int, default=0
        Correct each best value by the model's misses on this many of the nearest training rows.
        10 is a good choice. The fitted imputer then holds up to 20,000 of those rows.
    categories : {"level", "predict"}, default="level"
        Whether a category's gaps become a level of their own, or are predicted.
    add_indicator : bool, default=False
        Add a 0/1 column `NAME_was_missing` for each column that had gaps in `fit`.
    fill_columns : list of labels, default=None
        Fill only these columns. The others still help to predict them.
    kinds : dict, default=None
        Column kinds to impose, such as ``{"zip": "category"}``.

    Attributes
    ----------
    convergence_ : Convergence or None
        The `steps`, `autocorrelation`, `memory` and `converged` of the last `sample`, which also
        notes them in `decisions_`. None until a chain has run.
    """

    _how = "with its best value given the row's other columns, under a Gaussian copula"

    def __init__(
        self,
        n_imputations: int = 5,
        *,
        random_state: Any = None,
        neighbors: int = 0,
        categories: str = "level",
        add_indicator: bool = False,
        fill_columns: Iterable[Any] | None = None,
        kinds: Mapping[Any, str] | None = None,
    ) -> None:
        super().__init__(
            categories=categories,
            add_indicator=add_indicator,
            fill_columns=fill_columns,
            kinds=kinds,
        )
        self.n_imputations = n_imputations
        self.random_state = random_state
        self.neighbors = neighbors

    @property
    def holds_rows(self) -> bool:
        """Whether the fitted state contains rows of the training table."""
        return self.neighbors > 0

    def sample(self, X: Any) -> list[Any]:
        """Draw `n_imputations` completed copies of `X`, which must include the outcome.

        Analyse each copy alike, and pass the fits to `fitgate.pool`.
        """
        require_count("n_imputations", self.n_imputations)
        encoded = self._encode(X)
        self._warn_of_unfitted(encoded.frame, encoded.positions.values())
        names = [column.name for column in self.columns_]
        return [
            like_input(X, mark_imputed(self._completed(encoded, matrix), names))
            for matrix in self._draw(encoded.matrix)
        ]

    def _fit_matrix(self, matrix: Floats) -> Sequence[Decision]:
        require_count("n_imputations", self.n_imputations)
        require_count("neighbors", self.neighbors, least=0)
        layout = Layout.of(matrix, [column.kind is Kind.CATEGORY for column in self.columns_])
        model = CopulaModel.fit(layout, layout.points(matrix))
        if not self.neighbors:
            self._set_model(model, None)
            return ()
        kept = min(len(matrix), MOST_DONORS)
        # A fixed seed, so that the best value never depends on `random_state`.
        donors = np.random.default_rng(0).choice(len(matrix), kept, replace=False)
        self._set_model(model, matrix[np.sort(donors)])
        reason = (
            f"Kept {kept:,} of {counted(len(matrix), 'training row')}, to correct each fill by "
            f"the nearest {self.neighbors}."
        )
        return [Decision("impute", "note", None, reason, count=kept)]

    @serial_blas()
    def _fill_matrix(self, matrix: Floats, wanted: Mask) -> None:
        def fill(rows: slice) -> None:
            deviations = self._model.expected(matrix[rows])
            if self._correction:
                self._correction.fill(matrix[rows], wanted, deviations)
            self._model.fill_best(matrix[rows], wanted, deviations)

        in_threads(fill, blocks(len(matrix), max(1024, _BLOCK_CELLS // matrix.shape[1])))

    def _model_state(self) -> dict[str, Any]:
        donors = self._correction.donors if self._correction else None
        return {**self._model.to_state(), "donors": donors}

    def _restore_model(self, state: Mapping[str, Any]) -> None:
        self._set_model(CopulaModel.from_state(state), state["donors"])

    def _set_model(self, model: CopulaModel, donors: Floats | None) -> None:
        self._model = model
        self._correction = (
            None if donors is None else ResidualCorrection(model, donors, self.neighbors)
        )
        self.convergence_: Convergence | None = None

    @serial_blas()
    def _draw(self, matrix: Floats) -> list[Floats]:
        model = self._model
        self.convergence_ = None
        self.decisions_ = [past for past in self.decisions_ if past.statistic != _MEMORY]
        if not any(model.layout.gaps(matrix, self._predicted)):
            return [matrix] * self.n_imputations
        seed = check_random_state(self.random_state).randint(2**31, size=4)
        rngs = np.random.default_rng(seed).spawn(self.n_imputations)
        points = model.layout.points(matrix)
        normals, self.convergence_ = draw_normals(points, model.prior(len(points)), rngs)
        self.decisions_.append(_chain_note(self.convergence_, self.n_imputations))
        return in_threads(
            lambda chain: model.drawn(matrix, points, *chain), zip(normals, rngs, strict=True)
        )

    @staticmethod
    def _warn_of_unfitted(frame: pd.DataFrame, fitted: Iterable[int]) -> None:
        if len(unfitted := frame.columns.delete(list(fitted))):
            warnings.warn(
                f"The imputer was fitted without {listed(unfitted)}, so the draws ignore that. "
                "If the analysis uses it, above all as the outcome, fit again with it.",
                OutcomeWarning,
                stacklevel=3,
            )


def _chain_note(convergence: Convergence, chains: int) -> Decision:
    verdict = (
        "so they converged."
        if convergence.converged
        else "so they did not converge, and pooled intervals may be too narrow. Leave out the "
        "columns with the most gaps."
    )
    reason = (
        f"Drew {counted(chains, 'imputation')} from chains of {convergence.steps} steps. Their "
        f"last draws keep a correlation of {convergence.memory:.2g} with their start, {verdict}"
    )
    return Decision(
        "impute", "note", None, reason, _MEMORY, convergence.memory, MEMORY_LIMIT, count=chains
    )
