"""Corrects the copula's best value by how far it missed on the nearest training rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitgate.remedies.impute.copula_model import CopulaModel
from fitgate.remedies.impute.score_scales import NumberScale
from fitgate_expectations.stats.arrays import Floats, Mask
from fitgate_expectations.stats.rows.neighbors import nearest_rows

MOST_DONORS = 20_000
_MOST_PREDICTORS = 16
#: What the prediction itself weighs in a distance, beside 1 for its predictors together.
_PREDICTION_WEIGHT = 0.5


@dataclass(frozen=True)
class ResidualCorrection:
    """A model, and `donors`: rows of its training matrix."""

    model: CopulaModel
    donors: Floats
    neighbors: int

    def fill(self, matrix: Floats, wanted: Mask, points: Floats) -> None:
        """Fill the gaps of numbers in place. `points` are the model's for these rows.

        The correction is of the single normal. If there are mixtures, they have an equal say.
        """
        model, layout = self.model, self.model.layout
        deviations = model.expected(points)
        mixed = model.mixtures.completed(points) - model.normal.mean if model.mixtures else None
        for j, rows in layout.gaps(matrix, wanted):
            observed = ~np.isnan(self.donors[:, j])
            if isinstance(layout.scales[j], NumberScale) and observed.any():
                at = layout.spans[j].start
                best = deviations[rows, at] + self._correction(at, deviations[rows], observed)
                best = best if mixed is None else (best + mixed[rows, at]) / 2
                matrix[rows, j] = model.values_at(j, best)

    @cached_property
    def _known(self) -> tuple[Floats, Floats]:
        """The donors' deviations, and how far each lies from what the rest of its row predicts."""
        deviations = self.model.expected(self.model.layout.points(self.donors))
        precision = self.model.normal.precision
        return deviations, deviations @ precision / precision.diagonal()

    def _correction(self, at: int, queries: Floats, observed: Mask) -> Floats:
        """The mean residual of model column `at`, with nearer donors weighing more."""
        normal, (deviations, all_residuals) = self.model.normal, self._known
        residuals = all_residuals[observed, at]
        # Rows are near when they agree on the columns that predict this one.
        spread = np.sqrt(normal.covariance.diagonal())
        influence = np.abs(normal.precision[at]) * spread
        influence[at] = 0
        used = np.argsort(-influence, kind="stable")[:_MOST_PREDICTORS]
        weights = influence[used] / (np.linalg.norm(influence[used]) or 1.0)
        columns = np.append(used, at)
        weights = np.append(weights, _PREDICTION_WEIGHT) / spread[columns]

        reference = deviations[np.ix_(observed, columns)]
        reference[:, -1] -= residuals
        count = min(self.neighbors, len(reference))
        rows, distances = nearest_rows(queries[:, columns] * weights, reference * weights, count)
        closeness = 1 / (distances + 0.02 * distances.mean(axis=1, keepdims=True) + 1e-9)
        return np.asarray(np.average(residuals[rows], axis=1, weights=closeness))
