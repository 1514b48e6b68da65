"""Cross-validation for the comparisons of selectors and rebalancers."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fitgate.compare.contest import Contest, margin
from fitgate.compare.subject import Subject
from fitgate.core.settings import Settings
from fitgate.core.study_options import StudyOptions
from fitgate.remedies.impute.bayesian import BayesianImputer
from fitgate.remedies.rebalance.classes import read_classes
from fitgate.remedies.select.estimators import AutoSpearman
from fitgate.repair.estimator import Repair
from fitgate.repair.recipe import NewDataWarning
from fitgate.repair.signal.given_back import sources_of
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.targets import target_kind
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.wording import counted, listed, option

_MOST_LEVELS = 20
# Two of these are in every training set, which is the least that SMOTE needs.
_FEWEST_IN_CLASS = 4


class Rows(NamedTuple):
    """Features without gaps, and a target of floats, or of classes numbered from the commonest."""

    features: pd.DataFrame
    target: Ints | Floats

    @property
    def has_classes(self) -> bool:
        """Whether the target holds classes."""
        return self.target.dtype.kind != "f"


@dataclass(frozen=True)
class Fold:
    """One split. `observed` and `observed_held_out` are the features before gaps were filled."""

    observed: pd.DataFrame
    observed_held_out: pd.DataFrame
    training: Rows
    held_out: Rows

    def only(self, names: Sequence[str]) -> "Fold":
        """The split with some of its columns."""
        parts = (Rows(part.features[names], part.target) for part in (self.training, self.held_out))
        return Fold(self.observed[names], self.observed_held_out[names], *parts)


class CrossValidation:
    """Repeated folds, stratified by class. Whatever it fits, it fits on training rows."""

    def __init__(self, subject: Subject, settings: Settings, options: StudyOptions) -> None:
        self._options, self._seed = options, settings.seed
        self._overlap = 1 / (options.folds - 1)
        profile, target = _target_profile(subject, settings)
        self.has_classes = target_kind(profile, target, settings.target_kind).has_classes
        #: The measure that decides.
        self.measure = "auc" if self.has_classes else "r2"
        self._target: Ints | Floats
        if not self.has_classes:
            self.subject, self._target = subject, profile.values(target)
            return
        self.subject = _with_common_classes(subject, target, options)
        classes = read_classes(self.subject.labels, "class")
        commonest = np.argsort(-np.bincount(classes.codes), kind="stable")
        self.labels = [str(classes.labels[code]) for code in commonest]
        self._target = np.argsort(commonest)[classes.codes]

    @property
    def design(self) -> str:
        """The experiment in a sentence."""
        folds, repeats = self._options.folds, counted(self._options.repeats, "repeat")
        linear = "A logistic regression" if self.has_classes else "A ridge regression"
        model = "A random forest" if self._options.model == "forest" else linear
        return f"{model} was scored in {repeats} of {folds} folds."

    def folds(self) -> Iterator[Fold]:
        """Each split in turn."""
        splitter = (RepeatedStratifiedKFold if self.has_classes else RepeatedKFold)(
            n_splits=self._options.folds, n_repeats=self._options.repeats, random_state=self._seed
        )
        for number, rows in enumerate(splitter.split(self._target, self._target), 1):
            announce(f"Fold {number} of {splitter.get_n_splits()}")
            yield self._fold(*rows)

    def whole(self) -> Fold:
        """All rows as training rows, for a description that is never scored."""
        rows = np.arange(len(self._target))
        return self._fold(rows, rows[:0])

    def score(
        self, training: Rows, held_out: Rows, weights: Mapping[Any, float] | None = None
    ) -> dict[str, float]:
        """Fit the model on the training rows, and score it on the same columns of the others."""
        is_forest, features = (
            self._options.model == "forest",
            held_out.features[training.features.columns],
        )
        if not self.has_classes:
            model = (
                RandomForestRegressor(max_features=1 / 3, random_state=self._seed)
                if is_forest
                else Ridge()
            )
            pipeline = make_pipeline(encoder(training.features), model).fit(*training)
            return {"r2": pipeline.score(features, held_out.target)}
        if is_forest:
            model = RandomForestClassifier(class_weight=weights, random_state=self._seed)
        else:
            model = LogisticRegression(class_weight=weights, max_iter=1000)
        pipeline = make_pipeline(encoder(training.features), model)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            pipeline.fit(*training)
        return _scores(held_out.target, pipeline.predict_proba(features))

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
        parts = given = [observed, features.iloc[held_out][observed.columns]]
        if any(part.isna().any(axis=None) for part in parts):
            kinds = {name: self.subject.kinds[name] for name in observed}
            imputer = BayesianImputer(kinds=kinds).fit(observed)
            parts = [imputer.transform(part) if len(part) else part for part in parts]
        targets = self._target[training], self._target[held_out]
        return Fold(observed, given[1], *map(Rows, parts, targets))


def autospearman_columns(observed: pd.DataFrame, settings: Settings) -> list[str]:
    """What the published method selects from these rows."""
    selector = AutoSpearman(
        settings.correlation_threshold,
        settings.vif_threshold,
        method=settings.method,
        variant=settings.variant,
        keep=[name for name in settings.keep if name in observed],
    )
    # With every column constant in these rows, a model still needs one to be fitted on.
    return list(selector.fit(observed).get_feature_names_out()) or list(observed)


def repaired(fold: Fold, kinds: Mapping[str, str], settings: Settings) -> tuple[Fold, list[str]]:
    """The split as `fix` would leave it, and the columns that it keeps whole or as residuals."""
    observed = fold.observed
    if settings.select is not True or observed.nunique().max() < 2:
        names = autospearman_columns(observed, settings) if settings.select else [*observed]
        return fold.only(names), names
    repair = Repair(
        allow_leak=list(observed),
        kinds={name: kinds[name] for name in observed},
        target_kind="class" if fold.training.has_classes else "continuous",
        method=settings.method,
        correlation_threshold=settings.correlation_threshold,
        vif_threshold=settings.vif_threshold,
        keep=[name for name in settings.keep if name in observed],
        variant=settings.variant,
        random_state=settings.seed,
    ).fit(observed, fold.training.target)
    with warnings.catch_warnings(action="ignore", category=NewDataWarning):
        training = repair.transform(observed)
        unseen = fold.observed_held_out
        held_out = repair.transform(unseen) if len(unseen) else training[:0]
    given_back = sources_of(repair.decisions_).values()
    parts = Rows(training, fold.training.target), Rows(held_out, fold.held_out.target)
    used = [name for name in observed if name in training or name in given_back]
    return Fold(training, held_out, *parts), used


def encoder(features: pd.DataFrame) -> ColumnTransformer:
    """Standardises the numbers, and puts indicators of the categories' levels after them."""
    is_category = (features.dtypes == "category").to_numpy()
    levels = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_MOST_LEVELS)
    parts = [("numbers", StandardScaler(), ~is_category), ("levels", levels, is_category)]
    return ColumnTransformer(parts, sparse_threshold=0)


def _scores(classes: Ints | Floats, chances: Floats) -> dict[str, float]:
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


def _target_profile(subject: Subject, settings: Settings) -> tuple[FrameProfile, str]:
    if settings.target is None or subject.labels is None:
        raise FitgateError(
            f"This comparison scores a model. Name its target with {option('target')}."
        )
    return FrameProfile(subject.labels.to_frame(settings.target), settings.kinds), settings.target


def _with_common_classes(subject: Subject, target: str, options: StudyOptions) -> Subject:
    """The subject without the classes that are too small to stand in every fold."""
    classes = read_classes(subject.labels, "class")
    fewest, counts = max(options.folds, _FEWEST_IN_CLASS), np.bincount(classes.codes)
    small = [classes.labels[code] for code in np.flatnonzero(counts < fewest)]
    if not small:
        return subject
    too_few = f"{counted(len(small), 'class', 'classes')} of under {fewest} rows ({listed(small)})"
    if len(counts) - len(small) < 2:
        raise FitgateError(
            f"Every fold needs rows of two classes, and {target!r} has {too_few}. "
            f"Merge classes or add rows, or lower {option('folds')}."
        )
    common = counts[classes.codes] >= fewest
    return subject.with_rows(common, f"Left out {counted((~common).sum(), 'row')} in {too_few}.")
