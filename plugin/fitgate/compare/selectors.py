"""Which way of selecting columns removes collinearity, and what it costs."""

import shlex
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import pandas as pd

from fitgate.compare.baselines import eliminate, filter_scores
from fitgate.compare.comparison import METHOD_NAMES, Comparison, Recommendation
from fitgate.compare.contest import Contest
from fitgate.compare.folds import CrossValidation, Fold, autospearman_columns, repaired
from fitgate.compare.stability import coefficient_signs, selection_stability, sign_stability
from fitgate.compare.subject import Subject
from fitgate.core.settings import Settings
from fitgate.core.study_options import StudyOptions
from fitgate.remedies.select.estimators import StepwiseVIF
from fitgate_expectations.checks.correlation import judge_correlation
from fitgate_expectations.checks.vif import judge_vif
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.findings import Verdict
from fitgate_expectations.progress import announce

# Of methods that score alike, the one that leaves least collinearity wins, and then the simplest.
_PREFERENCE = ("signal", "autospearman", "vif", "all", "chi2", "f_test", "rfe")
_MEASURES = {"auc": "AUC", "r2": "R²"}


def experiment(subject: Subject, settings: Settings, options: StudyOptions) -> Comparison:
    """The comparison, on a prepared table."""
    validation, kinds = CrossValidation(subject, settings, options), subject.kinds
    trials = pd.DataFrame(
        {"method": method, "fold": number, **_trial(validation, its, settings), "used": used}
        for number, fold in enumerate(validation.folds())
        for method, (its, used) in _select(fold, kinds, settings, options).items()
    )
    announce("Selecting from all rows")
    whole, methods = validation.whole(), trials.groupby("method", sort=False)
    selected = {name: its for name, (its, _) in _select(whole, kinds, settings, options).items()}
    results = pd.DataFrame(
        {
            "columns": methods["columns"].mean(),
            "worst_correlation": methods["worst_correlation"].max(),
            "worst_vif": methods["worst_vif"].max(),
            **validation.summary(trials, [validation.measure]),
            "selection_stability": methods["used"].agg(lambda its: selection_stability([*its])),
            "sign_stability": methods["signs"].agg(lambda its: sign_stability([*its])),
            "kept": pd.Series({method: list(its.observed) for method, its in selected.items()}),
        }
    )
    contest = validation.contest(
        trials, validation.measure, [m for m in _PREFERENCE if m in selected]
    )
    failing = _failing_checks(selected[contest.choice], settings)
    return Comparison(
        "selectors",
        subject.source,
        settings.target,
        len(validation.subject.features),
        validation.subject.features.shape[1],
        design=(
            f"{validation.design} The method signal is the default selection. Correlation and VIF "
            "are the worst in any fold. A stability of 1 means the same columns, or the same signs "
            "of their coefficients, in every fold."
        ),
        results=results.rename_axis("method").reset_index(),
        scores=trials.drop(columns=["used", "signs"]),
        details={"columns": _by_column(whole, trials)},
        recommendation=_recommend(contest, results, validation.measure, failing),
        remarks=(),
        notes=validation.subject.notes,
    )


def _select(
    fold: Fold, kinds: Mapping[str, str], settings: Settings, options: StudyOptions
) -> dict[str, tuple[Fold, list[str]]]:
    """The split as each method leaves it, and which of the table's columns that draws on."""
    observed, keep = fold.observed, [name for name in settings.keep if name in fold.observed]
    uncorrelated = autospearman_columns(observed, settings)
    count = options.top_k or len(uncorrelated)
    stepwise = StepwiseVIF(settings.vif_threshold, keep=keep).fit(observed)
    top = [*filter_scores(fold.training).index[:count], *keep]
    chosen = {
        "all": list(observed),
        "chi2" if fold.training.has_classes else "f_test": top,
        "rfe": [*eliminate(fold.training, count, settings.seed), *keep],
        "vif": list(stepwise.get_feature_names_out()) or uncorrelated,
        "autospearman": uncorrelated,
    }
    chosen = {method: [name for name in observed if name in its] for method, its in chosen.items()}
    subsets = {method: (fold.only(names), names) for method, names in chosen.items()}
    return subsets | {"signal": repaired(fold, kinds, settings.replace(select=True))}


def _trial(validation: CrossValidation, fold: Fold, settings: Settings) -> dict[str, Any]:
    verdicts = _collinearity(fold.observed, settings)
    worst = {f"worst_{check}": verdict.observed for check, verdict in verdicts.items()}
    return {
        "columns": fold.observed.shape[1],
        **pd.Series(worst, dtype=float),
        validation.measure: validation.score(fold.training, fold.held_out)[validation.measure],
        "signs": coefficient_signs(fold.training),
    }


def _collinearity(features: pd.DataFrame, settings: Settings) -> dict[str, Verdict]:
    profile = FrameProfile(features, screen=False)
    limit, names = settings.correlation_threshold, profile.names
    return {
        "correlation": judge_correlation(profile, names, limit, settings.method),
        "vif": judge_vif(profile, names, settings.vif_threshold),
    }


def _failing_checks(whole: Fold, settings: Settings) -> list[str]:
    """Those that a selection fails, before or after its gaps are filled."""
    both = (_collinearity(one, settings) for one in (whole.observed, whole.training.features))
    return sorted({check for one in both for check, verdict in one.items() if verdict.findings})


def _by_column(whole: Fold, trials: pd.DataFrame) -> pd.DataFrame:
    """Each column's score on all rows, and the share of folds in which it was kept."""
    title = "chi2_score" if whole.training.has_classes else "f_score"
    table = filter_scores(whole.training).to_frame(title)
    for method, selections in trials.groupby("method", sort=False)["used"]:
        table[method] = selections.explode().value_counts() / len(selections)
    return table.fillna(0.0).drop(columns="all").rename_axis("column").reset_index()


def _recommend(
    contest: Contest, results: pd.DataFrame, measure: str, failing: Sequence[str]
) -> Recommendation:
    choice, title, scores, kept = contest.choice, _MEASURES[measure], results[measure], results.kept
    if choice == "signal":
        count, total = len(kept[choice]), len(kept["all"])
        advice = (
            f"Leave selection on: it drops nothing, and the {title} is {scores[choice]:.3f}."
            if kept[choice] == kept["all"]
            else f"Use the default selection: it leaves {count:,} of {total:,} columns, for an "
            f"{title} of {scores[choice]:.3f} against {scores['all']:.3f} with all of them."
        )
        return contest.recommend("--select", title, advice)
    advice = (
        f"For prediction, prefer {METHOD_NAMES[choice]}: its {title} is {scores[choice]:.3f}, "
        f"against {scores['signal']:.3f} for the default selection."
    )
    if choice == "autospearman":
        return contest.recommend("--select autospearman", title, advice)
    flags = [("--accept", check) for check in failing]
    flags += [("--ignore", name) for name in kept["all"] if name not in kept[choice]]
    caveat = (
        "It leaves collinear columns, which the gate must then accept. To interpret the model, "
        "stay with the default."
    )
    line = shlex.join(["--no-select", *chain.from_iterable(flags)])
    return contest.recommend(line, title, advice, *([caveat] if failing else []))
