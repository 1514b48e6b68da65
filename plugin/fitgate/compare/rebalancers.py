"""Which way of handling class imbalance, if any, gives the best model."""

from collections.abc import Iterator

import pandas as pd

from fitgate.compare.comparison import METHOD_NAMES, Comparison, Recommendation
from fitgate.compare.folds import CrossValidation, Fold, Rows, repaired
from fitgate.compare.subject import Subject
from fitgate.core.settings import REBALANCERS, Settings
from fitgate.core.study_options import StudyOptions
from fitgate.remedies.rebalance.rebalancer import Rebalancer
from fitgate.remedies.rebalance.weights import class_weights
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import option

#: Those that invent no rows come first, and so win a tie.
METHODS = ("none", *REBALANCERS)
MEASURES = ("auc", "recall", "precision", "brier")


def experiment(subject: Subject, settings: Settings, options: StudyOptions) -> Comparison:
    """The comparison, on a prepared table."""
    validation = CrossValidation(subject, settings, options)
    if not validation.has_classes:
        raise FitgateError(
            f"Only classes can be rebalanced, and {settings.target!r} is a count or a continuous "
            f"target. Pass {option('positive_above')} to make it yes/no, or "
            f"{option('target_kind', 'class')} if it holds classes."
        )
    scores = pd.DataFrame(
        {"method": method, "fold": number, **measured}
        for number, fold in enumerate(validation.folds())
        for method, measured in _trials(validation, fold, settings)
    )
    results, labels = validation.summary(scores, MEASURES), validation.labels
    whose = f"those of class {labels[1]!r}" if len(labels) == 2 else "means over the classes"
    return Comparison(
        "rebalancers",
        subject.source,
        settings.target,
        len(validation.subject.features),
        validation.subject.features.shape[1],
        design=f"{validation.design} Recall and precision are {whose}. A lower Brier is better.",
        results=results.reset_index(),
        scores=scores,
        details={},
        recommendation=_recommend(validation, scores, results),
        remarks=(),
        notes=validation.subject.notes,
    )


def _trials(
    validation: CrossValidation, fold: Fold, settings: Settings
) -> Iterator[tuple[str, dict[str, float]]]:
    kinds = validation.subject.kinds
    fold, _ = repaired(fold, kinds, settings)
    training = fold.training
    weights = class_weights(training.target, target_kind="class")
    yield "none", validation.score(training, fold.held_out)
    yield "weights", validation.score(training, fold.held_out, weights)
    for method in METHODS[2:]:
        sampler = Rebalancer(
            method,
            ratio=settings.ratio,
            random_state=settings.seed,
            kinds={name: kinds[name] for name in training.features if name in kinds},
            target_kind="class",
        )
        yield method, validation.score(Rows(*sampler.fit_resample(*training)), fold.held_out)


def _recommend(
    validation: CrossValidation, scores: pd.DataFrame, results: pd.DataFrame
) -> Recommendation:
    """AUC decides, since a lower decision threshold raises recall without any rebalancing."""
    by_auc, by_recall = (validation.contest(scores, m, METHODS) for m in ("auc", "recall"))
    choice, auc = by_auc.choice, results["auc"]
    if choice != "none":
        advice = [
            f"Use {METHOD_NAMES[choice]}, for an AUC of {auc[choice]:.3f} against "
            f"{auc['none']:.3f} without. It takes {_trade(results, choice)}."
        ]
    else:
        advice = [f"Do not rebalance: no method clearly raises the AUC of {auc['none']:.3f}."]
        if helpful := [method for method in REBALANCERS if by_recall.beats(method, "none")]:
            advice.append(
                f"If recall matters most, lower the decision threshold, or pass "
                f"{option('rebalance', helpful[0])}, which takes {_trade(results, helpful[0])}."
            )
    return by_auc.recommend(f"--rebalance {choice}", "AUC", *advice)


def _trade(results: pd.DataFrame, method: str) -> str:
    before, after = results.loc["none"], results.loc[method]
    return (
        f"recall from {before.recall:.2f} to {after.recall:.2f}, precision from "
        f"{before.precision:.2f} to {after.precision:.2f} and the Brier score from "
        f"{before.brier:.3f} to {after.brier:.3f}"
    )
