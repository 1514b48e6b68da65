"""Class rebalancing that keeps real rows as they are, and says where each new row came from."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from numpy.typing import NDArray
from sklearn.utils import Tags

from fitgate.core.decisions import Decision
from fitgate.remedies.base import (
    Remedy,
    declared_kinds,
    like_input,
    named_columns,
    random_source,
    require_count,
)
from fitgate.remedies.rebalance.classes import Classes, read_classes, take_labels
from fitgate.remedies.rebalance.imblearn_samplers import plan_foreign, plan_random
from fitgate.remedies.rebalance.plan import Features, Plan
from fitgate.remedies.rebalance.quotas import class_decisions, class_quotas
from fitgate.remedies.rebalance.smote import plan_smote
from fitgate_expectations.errors import FitgateError, require_choice
from fitgate_expectations.wording import counted

METHOD_NAMES = {"smote": "SMOTE", "over": "Random over-sampling", "under": "Random under-sampling"}


class Rebalancer(Remedy):
    """Even out the classes of a training table. Never use it on rows that are held out.

    Real rows keep their cells, dtypes and order, and invented rows follow them.

    Parameters
    ----------
    method : {"smote", "over", "under"} or an imbalanced-learn sampler, default="smote"
        A sampler runs with its own options, in place of `ratio` and `k_neighbors`.
    ratio : float, default=1.0
        The smallest class over the largest, afterwards.
    k_neighbors : int, default=5
        From how many of a row's nearest classmates SMOTE picks the second parent.
    random_state : int, RandomState or None, default=0
        Seeds every draw, and a sampler that has no seed of its own.
    kinds : dict, default=None
        Column kinds to impose, such as ``{"zip": "category"}``.
    passengers : list of labels, default=()
        Columns that never feed a distance. An invented row has its first parent's cell there.
    target_kind : {"class"}, default=None
        Treat as classes what looks like a count.

    Attributes
    ----------
    row_origin_ : DataFrame
        For each output row, `origin` ("original", "copy" or "synthetic"), and the input positions
        `parent` and `second_parent`. An original row is its own parent.
    decisions_ : list of Decision
        Each class's rows before and after, and the share of them that is invented.
    sampling_strategy_ : dict
        Each class's number of rows afterwards, by its label as text.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> X, y = pd.DataFrame({"size": range(0, 80, 10)}), ["clean"] * 5 + ["buggy"] * 3
    >>> rebalancer = fitgate.Rebalancer("smote", k_neighbors=2)
    >>> rows, labels = rebalancer.fit_resample(X, y)
    >>> rebalancer.sampling_strategy_
    {'buggy': 5, 'clean': 5}
    """

    def __init__(
        self,
        method: Any = "smote",
        *,
        ratio: float = 1.0,
        k_neighbors: int = 5,
        random_state: Any = 0,
        kinds: Mapping[Any, str] | None = None,
        passengers: Iterable[Any] = (),
        target_kind: str | None = None,
    ) -> None:
        self.method = method
        self.ratio = ratio
        self.k_neighbors = k_neighbors
        self.random_state = random_state
        self.kinds = kinds
        self.passengers = passengers
        self.target_kind = target_kind

    def fit(self, X: Any, y: Any) -> Self:
        """Set the attributes that `fit_resample` would, and discard the rows."""
        self.fit_resample(X, y)
        return self

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, Any]:
        """The rebalanced features and labels, each of the sort that came in."""
        frame = self._learn_columns(X)
        classes = read_classes(y, self.target_kind)
        if len(classes.codes) != len(frame):
            raise FitgateError(
                f"The table has {counted(len(frame), 'row')}, but the target has "
                f"{counted(len(classes.codes), 'label')}. Pass one label for each row."
            )
        plan = self._plan(frame, classes)
        resampled = plan.build(frame)
        self.row_origin_ = plan.origins(resampled.index)
        self.decisions_ = [*self._decide(plan, classes), *plan.notes]
        after = classes.counts(plan.rows)
        self.sampling_strategy_ = {str(label): rows for label, rows in after.items()}
        table = like_input(X, resampled)
        labels = take_labels(y, plan.rows, resampled.index)
        return table.tolist() if isinstance(X, list) else table, labels

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The input's names: rebalancing changes no column."""
        return self._input_names(input_features)

    def _plan(self, frame: pd.DataFrame, classes: Classes) -> Plan:
        random = random_source(self.random_state)
        kinds = declared_kinds(self.kinds, self.columns_in_)
        passengers = named_columns(self.passengers, self.columns_in_, "a passenger")
        if hasattr(self.method, "fit_resample") and not isinstance(self.method, type):
            features = Features(frame, kinds, passengers)
            return plan_foreign(self.method, features, frame.columns, classes, random)
        require_choice("method", self.method, tuple(METHOD_NAMES))
        quotas = class_quotas(classes.counts(), self.method, self.ratio)
        if self.method != "smote":
            return plan_random(self.method, classes, quotas, random)
        require_count("k_neighbors", self.k_neighbors)
        features = Features(frame, kinds, passengers)
        return plan_smote(features, classes, quotas, self.k_neighbors, random)

    def _decide(self, plan: Plan, classes: Classes) -> Iterator[Decision]:
        method = self.method
        how = METHOD_NAMES[method] if isinstance(method, str) else type(method).__name__
        kept, invented = classes.counts(plan.kept), classes.counts(plan.templates)
        for label, before in classes.counts().items():
            yield from class_decisions(
                how, classes.name, label, before, kept[label], invented[label]
            )

    def __sklearn_tags__(self) -> Tags:
        tags = RandomOverSampler().__sklearn_tags__()  # the public way to a sampler's tags
        tags.input_tags.sparse = False
        tags.sampler_tags.sample_indices = False
        return tags
