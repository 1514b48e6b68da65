"""Cross-validation for the comparisons of selectors and rebalancers."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fitgate.compare.contest import Contest, margin
from fitgate.compare.subject import Subject
from fitgate.core.settings import Settings
from fitgate.core.study_options import StudyOptions
from fitgate.remedies.impute.bayesian import BayesianImputer
from fitgate.remedies.rebalance.classes import read_classes
from fitgate.remedies.select.estimators import AutoSpearman
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.targets import target_kind
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.wording import counted, listed

_MOST_LEVELS = 20
# Two of these are in every training set, which is the least that SMOTE needs.
_FEWEST_IN_CLASS = 4
_MODELS = {"logistic": "A logistic regression", "forest": "A random forest"}


class Rows(NamedTuple):
    """Features without gaps, and classes numbered from the commonest."""

    features: pd.DataFrame
    classes: Ints


@dataclass(frozen=True)
class Fold:
    """One split. `observed` is the training rows' features before their gaps were filled."""

    observed: pd.DataFrame
    training: Rows
    held_out: Rows


class CrossValidation:
    """Repeated stratified folds of a subject. Whatever it fits, it fits on training rows."""

    def __init__(self, subject: Subject, settings: Settings, options: StudyOptions) -> None:
        self.subject = _with_common_classes(subject, settings, options)
        self._options, self._seed = options, settings.seed
        classes = read_classes(self.subject.labels, "class")
        commonest = np.argsort(-np.bincount(classes.codes), kind="stable")
        self.labels = [str(classes.labels[code]) for code in commonest]
        self._classes = np.argsort(commonest)[classes.codes]
        self._overlap = 1 / (options.folds - 1)

    @property
    def design(self) -> str:
        """The experiment in a sentence."""
        folds, repeats = self._options.folds, counted(self._options.repeats, "repeat")
        return f"{_MODELS[self._options.model]} was scored in {repeats} of {folds} folds."

    def folds(self) -> Iterator[Fold]:
        """Each split in turn."""
        splitter = RepeatedStratifiedKFold(
            n_splits=self._options.folds, n_repeats=self._options.repeats, random_state=self._seed
        )
        for number, rows in enumerate(splitter.split(self._classes, self._classes), 1):
            announce(f"Fold {number} of {splitter.get_n_splits()}")
            yield self._fold(*rows)

    def whole(self) -> Fold:
        """All rows as training rows, for a description that is never scored."""
        rows = np.arange(len(self._classes))
        return self._fold(rows, rows[:0])

    def score(
        self, training: Rows, held_out: Rows, weights: Mapping[Any, float] | None = None
    ) -> dict[str, float]:
        """Fit the model on the training rows, and score it on the same columns of the others."""
        if self._options.model == "forest":
            model = RandomForestClassifier(class_weight=weights, random_state=self._seed)
        else:
            model = LogisticRegression(class_weight=weights, max_iter=1000)
        pipeline = make_pipeline(encoder(training.features), model)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            pipeline.fit(*training)
        chances = pipeline.predict_proba(held_out.features[training.features.columns])
        return _scores(held_out.classes, chances)

    def summary(self, scores: pd.DataFrame, measures: Sequence[str]) -> pd.DataFrame:
        """Each method's mean of some measures over the folds, and the margin of each mean."""
        methods, columns = scores.groupby("method", sort=False), {}
        for measure in measures:
            columns[measure] = methods[measure].mean()
            columns[f"{measure}_margin"] = methods[measure].agg(margin, self._overlap)
        return pd.DataFrame(columns)

    def contest(self, scores: pd.DataFrame, measure: str, methods: Sequence[str]) -> Contest:
        """The methods, in order of preference, on one measure."""
        return Contest(scores.pivot_table(measure, "fold", "method")[list(methods)], self._overlap)

    def _fold(self, training: Ints, held_out: Ints) -> Fold:
        features = self.subject.features
        observed = features.iloc[training].dropna(axis=1, how="all")
        parts = [observed, features.iloc[held_out][observed.columns]]
        if any(part.isna().any(axis=None) for part in parts):
            kinds = {name: self.subject.kinds[name] for name in observed}
            imputer = BayesianImputer(kinds=kinds).fit(observed)
            parts = [imputer.transform(part) if len(part) else part for part in parts]
        classes = self._classes[training], self._classes[held_out]
        return Fold(observed, *map(Rows, parts, classes))


def autospearman_columns(observed: pd.DataFrame, settings: Settings) -> list[str]:
    """What `fix` would select from these rows."""
    selector = AutoSpearman(
        settings.correlation_threshold,
        settings.vif_threshold,
        method=settings.method,
        variant=settings.variant,
        keep=[name for name in settings.keep if name in observed],
    )
    # With every column constant in these rows, a model still needs one to be fitted on.
    return list(selector.fit(observed).get_feature_names_out()) or list(observed)


def encoder(features: pd.DataFrame) -> ColumnTransformer:
    """Standardises the numbers, and puts indicators of the categories' levels after them."""
    is_category = (features.dtypes == "category").to_numpy()
    levels = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_MOST_LEVELS)
    parts = [("numbers", StandardScaler(), ~is_category), ("levels", levels, is_category)]
    return ColumnTransformer(parts, sparse_threshold=0)


def _scores(classes: Ints, chances: Floats) -> dict[str, float]:
    """Of two classes the rarer one is scored. Of more, each counts the same."""
    is_binary = chances.shape[1] == 2
    precision, recall, *_ = metrics.precision_recall_fscore_support(
        classes, chances.argmax(axis=1), average="binary" if is_binary else "macro", zero_division=0
    )
    chances = chances[:, 1] if is_binary else chances
    return {
        "auc": metrics.roc_auc_score(classes, chances, multi_class="ovr"),
        "recall": recall,
        "precision": precision,
        "brier": metrics.brier_score_loss(classes, chances),
    }


def _with_common_classes(subject: Subject, settings: Settings, options: StudyOptions) -> Subject:
    """The subject without the classes that are too small to stand in every fold."""
    target = settings.target
    if target is None or subject.labels is None:
        raise FitgateError("This comparison scores a classifier. Name its target with `--target`.")
    profile = FrameProfile(subject.labels.to_frame(target), settings.kinds)
    if not (kind := target_kind(profile, target, settings.target_kind)).has_classes:
        raise FitgateError(
            f"This comparison scores a classifier, and {target!r} is a {kind} target. Pass "
            "`--positive-above` to make it yes/no, or `--target-kind class` if it holds classes."
        )
    classes = read_classes(subject.labels, "class")
    fewest, counts = max(options.folds, _FEWEST_IN_CLASS), np.bincount(classes.codes)
    small = [classes.labels[code] for code in np.flatnonzero(counts < fewest)]
    if not small:
        return subject
    too_few = f"{counted(len(small), 'class', 'classes')} of under {fewest} rows ({listed(small)})"
    if len(counts) - len(small) < 2:
        raise FitgateError(
            f"Every fold needs rows of two classes, and {target!r} has {too_few}. "
            "Merge classes or add rows, or lower `--folds`."
        )
    common = counts[classes.codes] >= fewest
    return subject.with_rows(common, f"Left out {counted((~common).sum(), 'row')} in {too_few}.")
