"""All of `fix` as scikit-learn steps, so that cross-validation fits it inside each fold."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fitgate.core.settings import Settings
from fitgate.gate.opening import open_table
from fitgate.remedies.base import Remedy, is_table, like_input
from fitgate.remedies.margins import spare_name
from fitgate.remedies.rebalance.rebalancer import Rebalancer
from fitgate.repair.loop import open_draft, run_steps
from fitgate_expectations import defaults
from fitgate_expectations.errors import FitgateError, require_choice


class Repair(TransformerMixin, Remedy):
    """The repair of `fitgate.fix` as a transformer, which neither checks nor logs.

    Parameters
    ----------
    ids, ignore, allow_leak, kinds, target_kind, positive_above
        The roles of columns, as in `fitgate.check`.
    method, correlation_threshold, vif_threshold, leakage_threshold
        The limits that decide what is dropped, as in `fitgate.check`.
    keep, clean, select, variant, impute, neighbors, lean, indicators, reselect
        As in `fitgate.fix`.
    rebalance, ratio
        As in `fitgate.fix`. One step cannot both transform and resample, so put `steps()` in an
        imbalanced-learn Pipeline.
    gaps, decimal, date_format
        How text is read, as in `fitgate.check`.
    output : {"table", "numeric"}, default="table"
        Whether columns keep their dtypes, or all become floats that any model takes.
    random_state : int, RandomState or None, default=0
        The `seed` of `fitgate.fix`.

    Attributes
    ----------
    recipe_ : Recipe
        The fitted repair.
    decisions_ : list of Decision
        Every choice that it made.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> X = pd.DataFrame({"age": [30, None, 50, 40], "country": "NZ"})
    >>> fitgate.Repair(impute="mean").fit_transform(X)
        age
    0  30.0
    1  40.0
    2  50.0
    3  40.0
    """

    def __init__(
        self,
        *,
        ids: Iterable[Any] = (),
        ignore: Iterable[Any] = (),
        allow_leak: Iterable[Any] = (),
        kinds: Mapping[Any, str] | None = None,
        target_kind: str | None = None,
        positive_above: float | None = None,
        method: str = Settings.method,
        correlation_threshold: float = defaults.CORRELATION,
        vif_threshold: float = defaults.VIF,
        leakage_threshold: float = defaults.LEAKAGE,
        keep: Iterable[Any] = (),
        clean: Iterable[str] = (),
        select: bool | str = Settings.select,
        variant: str = Settings.variant,
        impute: str | None = Settings.impute,
        neighbors: int = Settings.neighbors,
        lean: bool = Settings.lean,
        indicators: bool = Settings.indicators,
        reselect: bool = Settings.reselect,
        rebalance: str | None = None,
        ratio: float = Settings.ratio,
        gaps: Iterable[Any] = (),
        decimal: str | None = None,
        date_format: str | None = None,
        output: str = "table",
        random_state: Any = Settings.seed,
    ) -> None:
        self.ids = ids
        self.ignore = ignore
        self.allow_leak = allow_leak
        self.kinds = kinds
        self.target_kind = target_kind
        self.positive_above = positive_above
        self.method = method
        self.correlation_threshold = correlation_threshold
        self.vif_threshold = vif_threshold
        self.leakage_threshold = leakage_threshold
        self.keep = keep
        self.clean = clean
        self.select = select
        self.variant = variant
        self.impute = impute
        self.neighbors = neighbors
        self.lean = lean
        self.indicators = indicators
        self.reselect = reselect
        self.rebalance = rebalance
        self.ratio = ratio
        self.gaps = gaps
        self.decimal = decimal
        self.date_format = date_format
        self.output = output
        self.random_state = random_state

    def steps(self) -> list[tuple[str, Any]]:
        """Named steps for an imbalanced-learn Pipeline: `Pipeline([*repair.steps(), model])`."""
        columns = ("repair", RepairBeforeSampling(**self.get_params()))
        if self.rebalance is None:
            return [columns]
        sampler = Rebalancer(
            self.rebalance,
            ratio=self.ratio,
            random_state=self.random_state,
            target_kind=self.target_kind,
        )
        return [columns, ("rebalance", sampler)]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the repair. No output cell is ever computed from `y`."""
        if self.rebalance == "weights":
            raise FitgateError('A step cannot weight rows. Give the model class_weight="balanced".')
        if "labels" in self.clean:
            raise FitgateError(
                "A transformer cannot leave out rows, so it cannot clean labels. Fit on the rows "
                "that `fitgate.label_issues` does not flag."
            )
        frame = self._learn_columns(X)
        options = self.get_params()
        seed, output = options.pop("random_state"), options.pop("output")
        require_choice("output", output, ("table", "numeric"))
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        if len(frame) < 2:
            raise FitgateError("In one sample every column is constant. Fit on more rows.")
        target = None
        if y is not None:
            labels = _as_labels(y)
            if len(labels) != len(frame):
                raise FitgateError(
                    f"X has {len(frame):,} rows, but y has {len(labels):,}. Pass one label per row."
                )
            target = spare_name(str(labels.name), set(self.columns_in_))
            frame = pd.concat([frame, labels.rename(target).set_axis(frame.index)], axis=1)
        settings = Settings(target=target, seed=seed, track=False, **options)
        draft = open_draft(open_table(frame, settings), settings)
        draft.numeric = output == "numeric"
        self.recipe_ = run_steps(draft)
        self.decisions_ = list(self.recipe_.decisions)
        return self

    def transform(self, X: Any) -> Any:
        """`X` with the fitted columns and fills, and every one of its rows."""
        check_is_fitted(self, "recipe_")
        outputs = self._outputs()
        frame, positions = self._find_columns(X, set(outputs).intersection(self.columns_in_))
        frame = frame.take(list(positions.values()), axis=1)
        if not (self._by_name and is_table(X)):
            frame = frame.set_axis(self.columns_in_, axis=1)
        repaired = self.recipe_.transform(frame)
        if repaired.columns.inferred_type == "mixed-integer":  # which the next step would refuse
            repaired = repaired.rename(columns=str)
        return like_input(X, repaired)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit, then transform."""
        if self.rebalance and not isinstance(self, RepairBeforeSampling):
            raise FitgateError(
                "A transformer cannot change rows, so `rebalance` would do nothing here. "
                "Use `imblearn.pipeline.Pipeline([*repair.steps(), ('model', model)])`."
            )
        return self.fit(X, y).transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self, "recipe_")
        given = dict(zip(self.columns_in_, self._input_names(input_features), strict=True))
        return np.array([given.get(name, name) for name in self._outputs()], dtype=object)

    def _outputs(self) -> list[str]:
        return [name for name in self.recipe_.outputs if name != self.recipe_.settings.target]


class RepairBeforeSampling(Repair):
    """The first of `Repair.steps()`, which leaves the resampling to the step after it."""

    def set_params(self, **params: Any) -> Self:
        """Set parameters, as a search does, but not those that the next step has its own of."""
        for own, theirs in (("rebalance", "rebalance__method"), ("ratio", "rebalance__ratio")):
            if params.get(own, getattr(self, own)) != getattr(self, own):
                raise FitgateError(
                    f"This step does not resample, so changing its {own} would do nothing. "
                    f"Set {theirs} on the Pipeline."
                )
        super().set_params(**params)
        return self


def _as_labels(y: Any) -> pd.Series:
    if isinstance(y, pd.Series):
        return y
    columns = y if isinstance(y, pd.DataFrame) else pd.DataFrame(np.asarray(y))
    if columns.shape[1] != 1:
        raise FitgateError(
            f"y has {columns.shape[1]} columns, and leaks can be looked for in only one. "
            "Pass one target, or none."
        )
    return columns.iloc[:, 0].rename("y")
