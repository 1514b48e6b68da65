"""Which way of selecting columns removes collinearity, and what it costs."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fitgate.compare.baselines import chi_squared, eliminate
from fitgate.compare.comparison import METHOD_NAMES, Comparison, Recommendation
from fitgate.compare.contest import Contest
from fitgate.compare.folds import CrossValidation, Fold, Rows, autospearman_columns
from fitgate.compare.stability import coefficient_signs, selection_stability, sign_stability
from fitgate.compare.subject import Subject
from fitgate.core.settings import Settings
from fitgate.core.study_options import StudyOptions
from fitgate.remedies.select.estimators import StepwiseVIF
from fitgate_expectations.checks.correlation import judge_correlation
from fitgate_expectations.checks.vif import judge_vif
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.progress import announce
from fitgate_expectations.stats.arrays import reaches

# Of methods with the same AUC, the one that leaves least collinearity wins, and then the simplest.
_PREFERENCE = ("autospearman", "vif", "all", "chi2", "rfe")

Selections = Mapping[str, Sequence[str]]


def experiment(subject: Subject, settings: Settings, options: StudyOptions) -> Comparison:
    """The comparison, on a prepared table."""
    validation = CrossValidation(subject, settings, options)
    trials = pd.DataFrame(
        {"method": method, "fold": number, **_trial(validation, fold, names, settings)}
        for number, fold in enumerate(validation.folds())
        for method, names in _select(fold, settings, options).items()
    )
    announce("Selecting from all rows")
    whole, methods = validation.whole(), trials.groupby("method", sort=False)
    results = pd.DataFrame(
        {
            "columns": methods["columns"].mean(),
            "worst_correlation": methods["worst_correlation"].max(),
            "worst_vif": methods["worst_vif"].max(),
            **validation.summary(trials, ["auc"]),
            "selection_stability": methods["kept"].agg(lambda its: selection_stability([*its])),
            "sign_stability": methods["signs"].agg(lambda its: sign_stability([*its])),
            "kept": pd.Series(_select(whole, settings, options)),
        }
    )
    contest = validation.contest(trials, "auc", _PREFERENCE)
    return Comparison(
        "selectors",
        subject.source,
        settings.target,
        len(validation.subject.features),
        validation.subject.features.shape[1],
        design=(
            f"{validation.design} Correlation and VIF are the worst in any fold. A stability of 1 "
            "means the same columns, or the same signs of their coefficients, in every fold."
        ),
        results=results.rename_axis("method").reset_index(),
        scores=trials.drop(columns=["kept", "signs"]),
        details={"columns": _by_column(whole, trials)},
        recommendation=_recommend(contest, results, settings),
        remarks=(),
        notes=validation.subject.notes,
    )


def _select(fold: Fold, settings: Settings, options: StudyOptions) -> Selections:
    """Each method's columns, in the table's order."""
    observed, keep = fold.observed, [name for name in settings.keep if name in fold.observed]
    uncorrelated = autospearman_columns(observed, settings)
    count = options.top_k or len(uncorrelated)
    stepwise = StepwiseVIF(settings.vif_threshold, keep=keep).fit(observed)
    chosen = {
        "all": list(observed),
        "chi2": [*chi_squared(fold.training).index[:count], *keep],
        "rfe": [*eliminate(fold.training, count, settings.seed), *keep],
        "vif": list(stepwise.get_feature_names_out()) or uncorrelated,
        "autospearman": uncorrelated,
    }
    return {method: [name for name in observed if name in its] for method, its in chosen.items()}


def _trial(
    validation: CrossValidation, fold: Fold, names: Sequence[str], settings: Settings
) -> dict[str, Any]:
    profile = FrameProfile(fold.observed[names], screen=False)
    verdicts = {
        "worst_correlation": judge_correlation(
            profile, names, settings.correlation_threshold, settings.method
        ),
        "worst_vif": judge_vif(profile, names, settings.vif_threshold),
    }
    training = Rows(fold.training.features[names], fold.training.classes)
    return {
        "columns": len(names),
        **pd.Series({name: verdict.observed for name, verdict in verdicts.items()}, dtype=float),
        "auc": validation.score(training, fold.held_out)["auc"],
        "kept": names,
        "signs": coefficient_signs(training),
    }


def _by_column(whole: Fold, trials: pd.DataFrame) -> pd.DataFrame:
    """Each column's chi-squared score on all rows, and the share of folds in which it was kept."""
    table = chi_squared(whole.training).to_frame("chi2_score")
    for method, selections in trials.groupby("method", sort=False)["kept"]:
        table[method] = selections.explode().value_counts() / len(selections)
    return table.fillna(0.0).drop(columns="all").rename_axis("column").reset_index()


def _recommend(contest: Contest, results: pd.DataFrame, settings: Settings) -> Recommendation:
    choice = contest.choice
    chosen, everything, ours = (results.loc[method] for method in (choice, "all", "autospearman"))
    if choice == "autospearman":
        kept, total = len(ours.kept), len(everything.kept)
        advice = (
            f"Use AutoSpearman: it keeps {kept:,} of {total:,} columns, for an AUC of "
            f"{ours.auc:.3f} against {everything.auc:.3f} with all of them."
            if kept < total
            else f"Leave AutoSpearman on: it finds nothing to drop, and the AUC is {ours.auc:.3f}."
        )
        return contest.recommend("--select", "AUC", advice)
    dropped = [name for name in everything.kept if name not in chosen.kept]
    option = shlex.join(["--no-select", *(word for name in dropped for word in ("--ignore", name))])
    sentences = [
        f"For prediction, prefer {METHOD_NAMES[choice]}: its AUC is {chosen.auc:.3f}, against "
        f"{ours.auc:.3f} for AutoSpearman."
    ]
    if reaches(chosen.worst_correlation, settings.correlation_threshold) or reaches(
        chosen.worst_vif, settings.vif_threshold
    ):
        sentences.append(
            "It leaves collinear columns, which fail the gate. To interpret the model, stay with "
            "AutoSpearman (`--select`)."
        )
    return contest.recommend(option, "AUC", *sentences)
