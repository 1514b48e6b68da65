"""AutoSpearman and stepwise VIF as scikit-learn selectors."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fitgate.remedies.base import Remedy, like_input, named_columns
from fitgate.remedies.select.autospearman import Selection, autospearman, stepwise_vif
from fitgate_expectations.defaults import CORRELATION, VIF
from fitgate_expectations.engines.frame import FrameProfile


class _ColumnSelector(TransformerMixin, Remedy, ABC):
    keep: Sequence[Hashable]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the columns. `y` is ignored: the target never evicts a feature."""
        profile = FrameProfile(self._learn_columns(X), screen=False)
        keep = named_columns(self.keep, profile.names, "a column to keep")
        selection = self._select(profile, keep)
        kept = set(selection.kept)
        self.support_ = np.array([name in kept for name in profile.names])
        self.decisions_ = list(selection.decisions)
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns of `X`, in the fitted order. A table need not have the others."""
        kept = self.get_feature_names_out().tolist()
        frame, positions = self._find_columns(X, kept)
        return like_input(X, frame.iloc[:, [positions[name] for name in kept]])

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """A mask of the chosen columns, or their positions."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_.copy()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the chosen columns."""
        return self._input_names(input_features).compress(self.get_support())

    @abstractmethod
    def _select(self, profile: FrameProfile, keep: Sequence[str]) -> Selection: ...


class AutoSpearman(_ColumnSelector):
    """Drop one of each correlated pair of columns, and then the highest VIFs.

    Gaps are allowed. Categories and text pass through; constant and empty columns are dropped.

    Parameters
    ----------
    correlation_threshold : float, default=0.7
        A pair whose correlation reaches this magnitude loses a member.
    vif_threshold : float, default=5.0
        Columns go until no VIF reaches this.
    method : {"spearman", "pearson", "kendall"}, default="spearman"
    variant : {"default", "rnalytica"}, default="default"
        The default ignores column order. "rnalytica" selects as the R package of that name does.
    keep : sequence of labels, default=()
        Columns that are never dropped.

    Attributes
    ----------
    support_ : ndarray of bool
        Which columns were chosen.
    decisions_ : list of Decision
        Why each of the others went, in order, and the failures that `keep` left standing.

    Examples
    --------
    >>> import fitgate
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True).data
    >>> fitgate.AutoSpearman().fit(iris).get_feature_names_out().tolist()
    ['sepal length (cm)', 'sepal width (cm)']
    """

    def __init__(
        self,
        correlation_threshold: float = CORRELATION,
        vif_threshold: float = VIF,
        *,
        method: str = "spearman",
        variant: str = "default",
        keep: Sequence[Hashable] = (),
    ) -> None:
        self.correlation_threshold = correlation_threshold
        self.vif_threshold = vif_threshold
        self.method = method
        self.variant = variant
        self.keep = keep

    def _select(self, profile: FrameProfile, keep: Sequence[str]) -> Selection:
        return autospearman(
            profile,
            profile.names,
            correlation_threshold=self.correlation_threshold,
            vif_threshold=self.vif_threshold,
            method=self.method,
            variant=self.variant,
            keep=keep,
        )


class StepwiseVIF(_ColumnSelector):
    """Drop the column with the highest variance inflation factor until none fails.

    With too few rows to judge a VIF, only exact dependence is broken.

    Parameters
    ----------
    threshold : float, default=5.0
        Columns go until no VIF reaches this.
    keep : sequence of labels, default=()
        Columns that are never dropped.

    Attributes
    ----------
    support_, decisions_
        As in `AutoSpearman`.

    Examples
    --------
    >>> import fitgate, numpy as np, pandas as pd
    >>> parts = pd.DataFrame(np.random.default_rng(0).random((50, 3)), columns=["a", "b", "c"])
    >>> table = parts.assign(total=parts.sum(axis=1))
    >>> fitgate.StepwiseVIF().fit(table).get_feature_names_out().tolist()
    ['a', 'b', 'c']
    """

    def __init__(self, threshold: float = VIF, *, keep: Sequence[Hashable] = ()) -> None:
        self.threshold = threshold
        self.keep = keep

    def _select(self, profile: FrameProfile, keep: Sequence[str]) -> Selection:
        return stepwise_vif(profile, profile.names, threshold=self.threshold, keep=keep)
