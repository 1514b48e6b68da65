"""The input handling that every remedy shares: tables or arrays in, the same sort out."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from fitgate_expectations.defaults import COLUMN_KINDS
from fitgate_expectations.errors import FitgateError, require_choice
from fitgate_expectations.table.cells import with_gaps as with_gaps
from fitgate_expectations.table.columns import Kind
from fitgate_expectations.table.frames import as_frame, column_names, require_columns
from fitgate_expectations.wording import listed


def is_table(X: Any) -> bool:
    """Whether the input names its columns, as a pandas, Polars or Arrow table does."""
    return hasattr(X, "columns")


def to_frame(X: Any) -> pd.DataFrame:
    """A table as a pandas frame, or an array as one with the columns `x0`, `x1` and so on."""
    if is_table(X):
        return as_frame(X)
    try:
        array = check_array(X, dtype=None, ensure_all_finite=False)
    except (TypeError, ValueError) as error:
        raise FitgateError(str(error)) from error
    if array.dtype.kind in "US":  # in a list with any text, NumPy spells out numbers and gaps
        array = np.array(X, dtype=object)
    names = [f"x{position}" for position in range(array.shape[1])]
    return as_frame(pd.DataFrame(array, columns=names, dtype=array.dtype, copy=False))


def like_input(X: Any, frame: pd.DataFrame) -> Any:
    """A pandas frame if `X` was a table, and otherwise a new array."""
    return frame if is_table(X) else frame.to_numpy(copy=True)


def assemble(cells: Iterable[Any], labels: pd.Index, index: pd.Index) -> pd.DataFrame:
    """A frame of arrays, or of series that have this very index, without copying them."""
    frame = pd.DataFrame(dict(enumerate(cells)), index=index, copy=False)
    frame.columns = labels
    return frame


def name_order(name: str) -> tuple[int, str]:
    """A sort key that frees a result from the table's column order, and puts `x2` before `x10`."""
    return len(name), name


def named_columns(labels: Any, names: Sequence[str], role: str) -> list[str]:
    """An option's column label, or labels, as names that the table has."""
    several = isinstance(labels, Iterable) and not isinstance(labels, str)
    wanted = [str(label) for label in (labels if several else [labels])]
    require_columns(wanted, names, role)
    return wanted


def declared_kinds(kinds: Mapping[Any, str] | None, names: Sequence[str]) -> dict[str, Kind]:
    """A `kinds` option, checked and keyed by name."""
    declared = {str(label): kind for label, kind in (kinds or {}).items()}
    require_columns(declared, names, "a key of kinds")
    for name, kind in declared.items():
        require_choice(f"The kind of {name!r}", kind, COLUMN_KINDS)
    return {name: Kind(kind) for name, kind in declared.items()}


def require_count(option: str, value: Any, least: int = 1) -> None:
    """Refuse an option that is not a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise FitgateError(f"{option} cannot be {value!r}. Use a whole number from {least} up.")


def random_source(random_state: Any) -> np.random.RandomState:
    """The generator that a `random_state` option stands for."""
    if isinstance(random_state, np.random.Generator):
        return np.random.RandomState(random_state.bit_generator)
    try:
        source: np.random.RandomState = check_random_state(random_state)
    except ValueError as error:
        raise FitgateError(
            f"random_state cannot be {random_state!r}. Use a whole number from 0 to 2**32 - 1."
        ) from error
    return source


class Remedy(BaseEstimator):
    """An estimator that learns its columns by name and finds them again in new data.

    A transformer lists `TransformerMixin` before this class. It calls `_learn_columns` in `fit`,
    `_find_columns` in `transform`, and returns `like_input(X, frame)`.

    Attributes
    ----------
    columns_in_ : list of str
        The fitted columns' labels as text; `x0`, `x1` and so on for an array.
    n_features_in_ : int
        Their number.
    feature_names_in_ : ndarray of str
        Their labels, if all of them are strings.
    """

    def _learn_columns(self, X: Any) -> pd.DataFrame:
        """Record the training table's columns, and return it as a frame."""
        frame = to_frame(X)
        if frame.empty:
            lacking = "columns" if len(frame) else "rows"
            raise FitgateError(f"The table has no {lacking}. Fit on a table that has some.")
        by_name = is_table(X)
        all_text = by_name and all(isinstance(label, str) for label in frame.columns)
        self._restore_columns(
            {"names": column_names(frame), "by_name": by_name, "all_text": all_text}
        )
        return frame

    def _find_columns(
        self, X: Any, needed: Iterable[str] | None = None
    ) -> tuple[pd.DataFrame, dict[str, int]]:
        """New data as a frame, and the position in it of each fitted column that it has.

        Tables are matched by name, and must have the `needed` columns (by default, all). If either
        side is an array, columns are matched by position.
        """
        check_is_fitted(self, "columns_in_")
        frame = to_frame(X)
        if not (self._by_name and is_table(X)):
            if frame.shape[1] != self.n_features_in_:
                raise FitgateError(
                    f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input. Pass the columns it was fitted on."
                )
            return frame, {name: position for position, name in enumerate(self.columns_in_)}
        found = {name: position for position, name in enumerate(column_names(frame))}
        needed = self.columns_in_ if needed is None else needed
        if absent := [name for name in needed if name not in found]:
            raise FitgateError(
                f"The table lacks {listed(absent)}, which {type(self).__name__} was fitted with. "
                "Add what is absent, or fit again without it."
            )
        return frame, {name: found[name] for name in self.columns_in_ if name in found}

    def _input_names(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names that `get_feature_names_out` starts from, checked as scikit-learn does."""
        checked = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        return np.array(self.columns_in_ if input_features is None else checked, dtype=object)

    def _columns_state(self) -> dict[str, Any]:
        """What `_learn_columns` recorded, as JSON values for `_restore_columns`."""
        all_text = hasattr(self, "feature_names_in_")
        return {"names": self.columns_in_, "by_name": self._by_name, "all_text": all_text}

    def _restore_columns(self, state: Mapping[str, Any]) -> None:
        self.columns_in_: list[str] = list(state["names"])
        self.n_features_in_ = len(self.columns_in_)
        self._by_name: bool = state["by_name"]
        if state["all_text"]:
            self.feature_names_in_ = np.array(self.columns_in_, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        if tags.transformer_tags:
            tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
