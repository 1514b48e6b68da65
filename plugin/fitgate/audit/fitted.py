"""Records a fitted remedy or Pipeline. Estimators never log: a search fits them too often."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from fitgate.audit.cells import log_invented_rows
from fitgate.audit.model import log_recipe
from fitgate.audit.record import log_environment
from fitgate.audit.runs import Run, recording
from fitgate.audit.summaries import log_decisions
from fitgate.core.decisions import Decision
from fitgate.core.settings import Settings
from fitgate.remedies.base import Remedy
from fitgate.remedies.impute.base import Imputer
from fitgate.repair.estimator import Repair
from fitgate.repair.recipe import Recipe
from fitgate.repair.steps.impute import Impute
from fitgate.repair.steps.select import Select
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.table.columns import Column, Kind

_SECRET_NAME = re.compile(r"(password|secret|token|api_key)$", re.IGNORECASE)


def log(fitted: Any, *, experiment: str | None = None, log_data: bool = False) -> str:
    """Record a fitted remedy, `Repair` or Pipeline as an MLflow run.

    Parameters
    ----------
    fitted : estimator
        A Pipeline gets a child run for each fitgate step. A search stands for its best estimator.
    experiment : str, optional
        The MLflow experiment to record in.
    log_data : bool, default=False
        Let an imputer's donor rows go to a remote artifact store.

    Returns
    -------
    str
        The run's id. `fitgate.load` opens it for a `Repair`, an imputer or a selector, and for a
        Pipeline that has only those, and samplers, before its model.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> imputer = fitgate.MeanImputer().fit(pd.DataFrame({"age": [30.5, 42.0, 47.5]}))
    >>> repair = fitgate.load(fitgate.log(imputer))
    >>> repair.transform(pd.DataFrame({"age": [None, 35.0]}))["age"].tolist()
    [40.0, 35.0]
    """
    return record_fitted(getattr(fitted, "best_estimator_", fitted), experiment, log_data)


def record_fitted(
    fitted: Any,
    experiment: str | None,
    log_data: bool,
    log_whole: Callable[[Run], None] | None = None,
    holds_rows: bool = False,
) -> str:
    """`log`. In place of the repair, `log_whole` may store a model, which perhaps `holds_rows`."""
    steps = dict(_remedies(fitted, ""))
    if not steps:
        raise FitgateError(
            f"This {type(fitted).__name__} has no fitted fitgate step. Pass a fitted remedy, "
            "Repair, or Pipeline that holds one."
        )
    for step in steps.values():
        if isinstance(step, Remedy) and not hasattr(step, "decisions_"):
            raise FitgateError(f"This {type(step).__name__} is not fitted. Fit it, then log it.")
    recipes = {name: recipe_of(step) for name, step in steps.items()}
    opened = recording(
        "log",
        f"log {type(fitted).__name__}",
        experiment=experiment,
        log_data=log_data,
        needs_rows=holds_rows or any(recipe and recipe.holds_rows for recipe in recipes.values()),
        optional=False,
    )
    with opened as run, run.guarded():
        if not isinstance(fitted, Remedy | Recipe):
            for name, step in steps.items():
                with run.child(name) as child:
                    _log_estimator(child, step, recipes[name])
        _log_estimator(run, fitted, None if log_whole else recipe_of(fitted))
        if log_whole:
            log_whole(run)
        log_environment(run)
    if run.id is None:
        raise FitgateError(run.error)
    return run.id


def _remedies(estimator: Any, path: str) -> Iterator[tuple[str, Remedy | Recipe]]:
    """The fitgate steps at any depth, named as `set_params` names them."""
    if isinstance(estimator, Remedy | Recipe):
        yield path, estimator
    elif isinstance(estimator, Pipeline | ColumnTransformer):
        is_chain = isinstance(estimator, Pipeline)
        for name, step, *_ in (
            estimator.steps if is_chain else getattr(estimator, "transformers_", ())
        ):
            yield from _remedies(step, f"{path}__{name}" if path else name)


def _log_estimator(run: Run, fitted: Any, recipe: Recipe | None) -> None:
    own = fitted.settings.pick("Repair") if isinstance(fitted, Recipe) else fitted.get_params()
    params = {"estimator": type(fitted).__name__, **own}
    run.params({name: _param(name, value) for name, value in params.items()})
    log_decisions(run, _decisions(fitted))
    if isinstance(origin := getattr(fitted, "row_origin_", None), pd.DataFrame):
        log_invented_rows(run, origin)
    if recipe:
        log_recipe(run, recipe)


def _param(name: str, value: Any) -> Any:
    """A parameter, unless it may hold a secret or rows. An estimator's own are listed apart."""
    if _SECRET_NAME.search(name):
        return "***"
    if isinstance(value, list | tuple):
        return [_param("", item) for item in value]
    if isinstance(value, dict):
        return {str(key): _param(str(key), item) for key, item in value.items()}
    if isinstance(value, pd.Index):
        return value.tolist()
    return value if value is None or pd.api.types.is_scalar(value) else type(value).__name__


def recipe_of(fitted: Any) -> Recipe | None:
    """What the estimator does to new data, if a stored repair can do the same."""
    if isinstance(fitted, Recipe):
        return replace(fitted, outputs=tuple(fitted.get_feature_names_out()))
    if isinstance(fitted, Repair):
        return replace(fitted.recipe_, outputs=tuple(fitted.get_feature_names_out()))
    if isinstance(fitted, Pipeline):
        return _chained([step for _, step in fitted.steps if step not in (None, "passthrough")])
    if not (isinstance(fitted, Remedy) and hasattr(fitted, "transform")):
        return None
    inputs, outputs = tuple(fitted.columns_in_), tuple(fitted.get_feature_names_out())
    decisions = tuple(fitted.decisions_)
    if isinstance(fitted, Imputer):
        return Recipe(Settings(), inputs, fitted.columns_, outputs, (Impute(decisions, fitted),))
    # A selector passes its columns on unread, as a repair does with text.
    needed = tuple(Column(name, Kind.TEXT) for name in outputs)
    return Recipe(Settings(), inputs, needed, outputs, (Select(decisions),))


def _chained(steps: list[Any]) -> Recipe | None:
    """One repair for a Pipeline's steps, which works if they are ours and at most one fills."""
    if hasattr(steps[-1], "predict") and not isinstance(steps[-1], Pipeline):
        steps = steps[:-1]
    found = [recipe_of(step) for step in steps if not hasattr(step, "fit_resample")]
    recipes = [recipe for recipe in found if recipe]
    filling = [one for one in recipes if any(isinstance(step, Impute) for step in one.steps)]
    if not recipes or len(recipes) < len(found) or len(filling) > 1:
        return None
    first, last = recipes[0], recipes[-1]
    if not all(set(b.inputs) - {b.settings.target} <= set(a.outputs) for a, b in pairwise(recipes)):
        return None
    needed = {c.name: c for recipe in (last, *filling) for c in recipe.needed}
    return replace(
        first,
        needed=tuple(column for name, column in needed.items() if name in first.inputs),
        outputs=last.outputs,
        steps=tuple(step for recipe in recipes for step in recipe.steps),
    )


def _decisions(step: Any) -> list[Decision]:
    held = (remedy for _, remedy in _remedies(step, ""))
    return [
        d for one in held for d in (one.decisions if isinstance(one, Recipe) else one.decisions_)
    ]
