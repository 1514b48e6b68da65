"""Mean imputation: the baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

from fitgate.core.decisions import Decision
from fitgate.remedies.impute.base import Imputer
from fitgate_expectations.stats.arrays import Floats, Mask


class MeanImputer(Imputer):
    """Fill each gap with its column's mean, rounded to a value that the column can hold.

    Parameters
    ----------
    categories : {"level", "predict"}, default="level"
        Whether a category's gaps become a level of their own, or its commonest level.
    add_indicator : bool, default=False
        Add a 0/1 column `NAME_was_missing` for each column that had gaps in `fit`.
    fill_columns : list of labels, default=None
        Fill only these columns.
    kinds : dict, default=None
        Column kinds to impose, such as ``{"zip": "category"}``.
    structural_gaps : list of labels, default=None
        Columns whose gaps mean "has none". Each gets one constant there, and an indicator.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> fitgate.MeanImputer().fit_transform(pd.DataFrame({"age": [30, None, 41, 52]}))["age"][1]
    np.float64(41.0)
    """

    _how = "with its mean or commonest value"

    # The base fills with the column's centre whatever a model leaves, so there is no model here.
    def _fit_matrix(self, matrix: Floats) -> Sequence[Decision]:
        return ()

    def _fill_matrix(self, matrix: Floats, wanted: Mask) -> None:
        pass

    def _model_state(self) -> dict[str, Any]:
        return {}

    def _restore_model(self, state: Mapping[str, Any]) -> None:
        pass
