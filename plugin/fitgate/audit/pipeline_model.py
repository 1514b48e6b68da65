"""A whole fitted Pipeline as an MLflow model. Stored models name this module, so it must not move.

The fitgate steps at its head are a stored repair, and skops holds the rest without pickle.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import packages_distributions
from itertools import takewhile
from pathlib import Path
from typing import Any

import pandas as pd
import skops.io
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from fitgate.audit.fitted import recipe_of, record_fitted
from fitgate.audit.model import MODEL, ServedRepair, log_recipe
from fitgate.audit.runs import Run
from fitgate.repair.storage import open_recipe
from fitgate_expectations.errors import FitgateError

_ESTIMATOR, _TYPES = "estimator.skops", "estimator_types.json"
# Where scikit-learn's neighbour, kernel and Gaussian-process models keep their training rows.
_ROWS = ("_fit_X", "support_vectors_", "X_train_", "X_fit_", "components_indices_", "basis_")


def log_model(pipeline: Any, *, experiment: str | None = None, log_data: bool = False) -> str:
    """Record a fitted Pipeline, its model included, as one MLflow model.

    `runs:/RUN/model` takes raw rows, gaps included. It gives class probabilities, in the order of
    the model's `classes_`, or else predictions.

    Parameters
    ----------
    pipeline : Pipeline
        It starts with `Repair`, a loaded repair or other fitgate steps, and ends in a model. A
        search stands for its best estimator.
    experiment : str, optional
        The MLflow experiment to record in.
    log_data : bool, default=False
        Let a model that keeps training rows, as kNN does, go to a store on another machine.

    Returns
    -------
    str
        The run's id.

    Examples
    --------
    >>> import fitgate, mlflow
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.pipeline import make_pipeline
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> pipeline = make_pipeline(fitgate.Repair(output="numeric"), GaussianNB()).fit(X, y)
    >>> run_id = fitgate.log_model(pipeline)
    >>> mlflow.pyfunc.load_model(f"runs:/{run_id}/model").predict(X[:2]).shape
    (2, 3)
    """
    pipeline = getattr(pipeline, "best_estimator_", pipeline)
    steps = _prediction_steps(pipeline)
    head = list(takewhile(lambda step: recipe_of(step[1]) is not None, steps[:-1]))
    if not head or (recipe := recipe_of(Pipeline(head))) is None:
        raise FitgateError(
            "This Pipeline does not start with a fitgate repair that can be stored. "
            'Make `fitgate.Repair(output="numeric")` its first step.'
        )
    rest = Pipeline(steps[len(head) :])
    stored, types = _serialised(rest)

    def log_whole(run: Run) -> None:
        distributions = packages_distributions()
        packages = {one for name in types for one in distributions.get(name.split(".")[0], ())}
        log_recipe(run, recipe, loader=__name__, packages=sorted(packages - {"fitgate"}))
        run.path(f"{MODEL}/{_ESTIMATOR}").write_bytes(stored)
        run.stored(f"{MODEL}/{_TYPES}", types)

    holds_rows = recipe.holds_rows or any(
        vars(one).keys() & _ROWS for one in _estimators(rest, set())
    )
    return record_fitted(pipeline, experiment, log_data, log_whole, holds_rows)


def _prediction_steps(pipeline: Any) -> list[tuple[str, Any]]:
    """The steps that new rows pass through, which a sampler is not."""
    if not isinstance(pipeline, Pipeline) or not hasattr(pipeline, "predict"):
        raise FitgateError(
            f"This {type(pipeline).__name__} is no Pipeline that ends in a model. "
            "Pass one that does, or record a repair alone with `fitgate.log`."
        )
    try:
        check_is_fitted(pipeline)
    except NotFittedError:
        raise FitgateError("This Pipeline is not fitted. Fit it, then log it.") from None
    return [
        (name, step)
        for name, step in pipeline.steps
        if step not in (None, "passthrough") and not hasattr(step, "fit_resample")
    ]


def _serialised(estimator: Pipeline) -> tuple[bytes, list[str]]:
    """The skops file, once it is known to load, and the types in it that skops must be told of."""
    try:
        stored = skops.io.dumps(estimator)
        types = skops.io.get_untrusted_types(data=stored)
        if local := [name for name in types if name.startswith("__main__.") or "<" in name]:
            raise ValueError(f"a server cannot import {local[0]}")
        skops.io.loads(stored, trusted=types)
    except Exception as error:
        raise FitgateError(
            f"This Pipeline cannot be stored without pickle: {error}. Replace that step, or define "
            "it in a module that is installed where the model is served."
        ) from error
    return stored, types


def _estimators(held: Any, seen: set[int]) -> Iterator[Any]:
    """The estimators within one, at any depth."""
    if id(held) in seen:
        return
    seen.add(id(held))
    if type(held).__module__.startswith("sklearn.") and hasattr(held, "__dict__"):
        yield held
        held = list(vars(held).values())
    for item in held if isinstance(held, list | tuple) else ():
        yield from _estimators(item, seen)


@dataclass(frozen=True)
class ServedPipeline:
    """What `mlflow.pyfunc` calls."""

    repair: ServedRepair
    estimator: Pipeline

    def predict(self, model_input: Any) -> Any:
        """Class probabilities, or else predictions."""
        rows, recipe = pd.DataFrame(model_input), self.repair.recipe
        if isinstance(rows.columns, pd.RangeIndex):  # an array, matched by position
            rows = rows.set_axis([n for n in recipe.inputs if n != recipe.settings.target], axis=1)
        rows = self.repair.predict(rows)
        if not hasattr(self.estimator, "feature_names_in_"):
            rows = rows.to_numpy()
        return getattr(self.estimator, "predict_proba", self.estimator.predict)(rows)


def _load_pyfunc(path: str) -> ServedPipeline:
    folder = Path(path).parent
    types = json.loads((folder / _TYPES).read_text("utf-8"))
    estimator = skops.io.load(folder / _ESTIMATOR, trusted=types)
    return ServedPipeline(ServedRepair(open_recipe(Path(path))), estimator)
