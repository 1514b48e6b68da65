"""The default imputer: one best value to predict, several draws to infer."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from fitgate.core.decisions import Decision
from fitgate.remedies.base import like_input, random_source, require_count
from fitgate.remedies.distance import categorical
from fitgate.remedies.impute.base import Encoded, Imputer
from fitgate.remedies.impute.copula_model import MOST_ROWS, CopulaModel
from fitgate.remedies.impute.multiple import Imputation, draw_imputations
from fitgate.remedies.impute.neighbor_correction import MOST_DONORS, ResidualCorrection
from fitgate.remedies.impute.pooling import OutcomeWarning, mark_imputed
from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.missing.chains import MEMORY_LIMIT, Convergence
from fitgate_expectations.stats.normal.model_choice import SAMPLE_ROWS, fixed_sample
from fitgate_expectations.threads import blocks, in_threads
from fitgate_expectations.wording import counted, listed

_BLOCK_CELLS = 400_000


class BayesianImputer(Imputer):
    """Fill gaps from the row's other columns.

    `transform` gives each gap its one best value under a mixture of normals, for prediction: leave
    the target out. `sample` gives several tables completed by chained predictive mean matching,
    for `fitgate.pool`: the outcome must be a column.

    Parameters
    ----------
    n_imputations : int, default=5
        The number of tables that `sample` draws.
    random_state : int, RandomState or None, default=None
        Seeds `sample`. Nothing else is random.
    neighbors : int, default=0
        Correct each best value by the model's misses on this many of the nearest training rows.
        10 gains a little. The fitted imputer then holds up to 20,000 of those rows.
    categories : {"level", "predict"}, default="level"
        Whether a category's gaps become a level of their own, or are predicted.
    add_indicator : bool, default=False
        Add a 0/1 column `NAME_was_missing` for each column that had gaps in `fit`.
    fill_columns : list of labels, default=None
        Fill only these columns. The others still help to predict them.
    kinds : dict, default=None
        Column kinds to impose, such as ``{"zip": "category"}``.
    structural_gaps : list of labels, default=None
        Columns whose gaps mean "has none". Each gets one constant there, and an indicator.

    Attributes
    ----------
    convergence_ : Convergence or None
        The `steps`, `autocorrelation`, `memory` and `converged` of the last `sample`. None until
        a chain has run.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"rooms": [1, 2, 3, 4] * 10, "rent": [400, 650, 800, 990] * 10})
    >>> table.loc[2, "rent"] = None
    >>> imputer = fitgate.BayesianImputer(3, random_state=0).fit(table)
    >>> float(imputer.transform(table).loc[2, "rent"])
    800.0
    >>> len(imputer.sample(table))
    3
    """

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
        structural_gaps: Iterable[Any] | None = None,
    ) -> None:
        super().__init__(
            categories=categories,
            add_indicator=add_indicator,
            fill_columns=fill_columns,
            kinds=kinds,
            structural_gaps=structural_gaps,
        )
        self.n_imputations = n_imputations
        self.random_state = random_state
        self.neighbors = neighbors

    @property
    def holds_rows(self) -> bool:
        """Whether the fitted state contains rows of the training table."""
        return bool(self.neighbors)

    def sample(self, X: Any) -> list[Any]:
        """Draw `n_imputations` completed copies of `X`, which must include the outcome.

        Analyse each copy alike, and pass the fits to `fitgate.pool`.
        """
        require_count("n_imputations", self.n_imputations)
        encoded = self._encode(X)
        self._warn_of_unfitted(encoded.frame, encoded.positions.values())
        names = [column.name for column in self.columns_]
        return [
            like_input(X, mark_imputed(self._drawn_table(encoded, imputation), names))
            for imputation in self._draw(encoded.matrix)
        ]

    @property
    def _how(self) -> str:
        model, how = self._model, "with its best value given the row's other columns"
        if not model.mixtures:
            sample = f" fitted on {MOST_ROWS:,} rows" if model.rows > MOST_ROWS else ""
            return f"{how}, under a Gaussian copula{sample}"
        sample = f" fitted on {SAMPLE_ROWS:,} rows" if model.rows > SAMPLE_ROWS else ""
        return f"{how}, under mixtures of {model.mixtures.sizes.max()} normals{sample}"

    def _fit_matrix(self, matrix: Floats) -> Sequence[Decision]:
        require_count("n_imputations", self.n_imputations)
        require_count("neighbors", self.neighbors, least=0)
        model = CopulaModel.fit(matrix, categorical(self.columns_).tolist())
        if not self.neighbors:
            self._set_model(model, None)
            return ()
        kept = min(len(matrix), MOST_DONORS)
        self._set_model(model, fixed_sample(matrix, kept))
        reason = (
            f"Kept {kept:,} of {counted(len(matrix), 'training row')}, to correct each fill by "
            f"the nearest {self.neighbors}."
        )
        return [Decision("impute", "note", None, reason, count=kept)]

    @serial_blas()
    def _fill_matrix(self, matrix: Floats, wanted: Mask) -> None:
        as_chances = np.zeros(len(wanted), bool)
        as_chances[list(self._rules.in_one_hots)] = True

        def fill(rows: slice) -> None:
            points = self._model.layout.points(matrix[rows])
            if self._correction:
                self._correction.fill(matrix[rows], wanted, points)
            self._model.fill_best(matrix[rows], wanted, points, as_chances)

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

    def _draw(self, matrix: Floats) -> list[Imputation]:
        self.convergence_ = None
        if not (np.isnan(matrix).any(axis=0) & self._predicted).any():
            return [Imputation(matrix, {})] * self.n_imputations
        seed = random_source(self.random_state).randint(2**31, size=4)
        rngs = np.random.default_rng(seed).spawn(self.n_imputations)
        imputations, chains = draw_imputations(matrix, self._model, self._rules, rngs)
        self.convergence_ = chains if chains.steps else None
        if not chains.converged and chains.steps:
            warnings.warn(chain_note(chains, len(rngs)).reason, ConvergenceWarning, stacklevel=3)
        return imputations

    def _drawn_table(self, encoded: Encoded, imputation: Imputation) -> pd.DataFrame:
        """A gap takes its donor's very cell, even a rare level, unless its value has changed."""
        matrix, series, unwritten = imputation.matrix, list(encoded.series), encoded.gaps.copy("F")
        self._keep_rules(matrix, encoded.gaps, drawn=True)
        for j, donors in imputation.donors.items():
            if self._predicted[j] and not self._structural[j]:
                rows, at = np.flatnonzero(unwritten[:, j]), encoded.positions[self.columns_[j].name]
                unwritten[rows, j] = matrix[rows, j] != encoded.matrix[donors, j]
                cells = series[at].array.take(_replaced(len(matrix), rows, donors))
                series[at] = pd.Series(cells, encoded.frame.index, series[at].dtype, copy=False)
        beyond_range = self._rules.computed.union(imputation.donors)
        return self._completed(replace(encoded, series=series), matrix, unwritten, beyond_range)

    @staticmethod
    def _warn_of_unfitted(frame: pd.DataFrame, fitted: Iterable[int]) -> None:
        if len(unfitted := frame.columns.delete(list(fitted))):
            warnings.warn(
                f"The imputer was fitted without {listed(unfitted)}, so the draws ignore that. "
                "If the analysis uses it, above all as the outcome, fit again with it.",
                OutcomeWarning,
                stacklevel=3,
            )


def _replaced(length: int, rows: Ints, donors: Ints) -> Ints:
    positions = np.arange(length)
    positions[rows] = donors
    return positions


def chain_note(convergence: Convergence, chains: int) -> Decision:
    """How long the chains of a multiple imputation ran, and whether they converged."""
    verdict = (
        "so they converged."
        if convergence.converged
        else "so they did not converge, and pooled intervals may be too narrow. Leave out the "
        "columns with the most gaps, and those that others determine."
    )
    reason = (
        f"Drew {counted(chains, 'imputation')} from chains of {counted(convergence.steps, 'step')}."
        f" Their last draws keep a correlation of {convergence.memory:.2g} with their start, "
        f"{verdict}"
    )
    measured = ("chain_memory", convergence.memory, MEMORY_LIMIT)
    return Decision("impute", "note", None, reason, *measured, count=chains)
