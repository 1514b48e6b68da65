"""Lets a repair that is fitted already stand in a scikit-learn Pipeline."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

from fitgate.core.settings import Settings


class FrozenTransformer:
    """What scikit-learn asks of a step, besides `transform`. Fitting and cloning change nothing."""

    settings: Settings
    outputs: tuple[str, ...]

    def fit(self, X: Any, y: Any = None) -> Self:
        """The repair itself, which learns nothing more."""
        return self

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The columns that `transform` gives for a table without the target."""
        carried = {self.settings.target, *self.settings.ids}
        absent = carried.difference(() if input_features is None else input_features)
        return np.array([name for name in self.outputs if name not in absent], dtype=object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """The repair itself, which always gives a frame."""
        return self

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        inputs = InputTags(allow_nan=True, string=True)
        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=inputs)
