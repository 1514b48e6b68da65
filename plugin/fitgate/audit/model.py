"""The stored repair as an MLflow model. Stored models name this module, so it must not move."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import mlflow
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, Schema, TensorSpec
from mlflow.types.schema import AnyType

from fitgate.audit.environment import environment
from fitgate.audit.mlflow_internals import BAD_REQUEST
from fitgate.audit.runs import Run
from fitgate.repair.recipe import Recipe
from fitgate.repair.storage import ARRAYS_FILE, RECIPE_FILE, open_recipe, save_recipe
from fitgate_expectations.errors import FitgateError

MODEL = "model"
REPAIR = "repair"
REPAIR_FILES = tuple(f"{MODEL}/{REPAIR}/{name}" for name in (RECIPE_FILE, ARRAYS_FILE))
#: The tag of a run that holds a stored repair.
HAS_REPAIR = "fitgate.has_repair"
_REPAIR_DIGEST = "fitgate.repair_digest"


def log_recipe(
    run: Run, recipe: Recipe, loader: str = __name__, packages: Sequence[str] = ()
) -> None:
    """Store a repair in a run, for `fitgate.load` and `mlflow.pyfunc.load_model` alike.

    Another `loader` module makes predictions of the repaired rows, with the help of `packages`.
    """
    folder, python = run.path(MODEL), environment()["python"]
    recipe = run.shareable(recipe)
    digest = save_recipe(recipe, folder / REPAIR)
    model = Model(artifact_path=MODEL, run_id=run.id)
    model.metadata = {"needed_columns": [column.name for column in recipe.needed]}
    model.signature = _signature(recipe, predicts=loader != __name__)
    model.add_flavor(
        "python_function",
        loader_module=loader,
        data=REPAIR,
        python_version=python,
        env={"virtualenv": "python_env.yaml"},
    )
    model.save(str(folder / "MLmodel"))
    pinned = (f"{name}=={version(name)}\n" for name in dict.fromkeys([*_dependencies(), *packages]))
    needs = {"python": python, "build_dependencies": [], "dependencies": ["-r requirements.txt"]}
    (folder / "python_env.yaml").write_text(json.dumps(needs), "utf-8")
    (folder / "requirements.txt").write_text("".join(pinned), "utf-8")
    run.tags({HAS_REPAIR: "true", _REPAIR_DIGEST: digest})


def open_logged(folder: Path, tags: Mapping[str, str]) -> Recipe:
    """The repair in a copy of `REPAIR_FILES`, if it is the one that the run's tags name."""
    return open_recipe(folder, tags.get(_REPAIR_DIGEST))


def _signature(recipe: Recipe, predicts: bool) -> ModelSignature | None:
    """Columns of any type, since MLflow's `long` refuses a gap and its `double` refuses an int64.

    To enforce a signature, MLflow copies each cell, which loses dtypes and columns without names.
    So a model that would suffer from that has one only where Unity Catalog demands it.
    """
    features = set(recipe.inputs) - {recipe.settings.target}
    has_names = not all(re.fullmatch(r"x?\d+", name) for name in features)
    if not (
        (predicts and has_names) or mlflow.get_registry_uri().startswith(("databricks", "uc:"))
    ):
        return None
    needed = {column.name for column in recipe.needed}

    def columns(names: Iterable[str]) -> Schema:
        return Schema([ColSpec(AnyType(), name, required=name in needed) for name in names])

    used = needed.union(recipe.outputs)
    inputs = columns(name for name in recipe.inputs if name in used)
    predictions = Schema([TensorSpec(np.dtype(float), (-1, -1))])
    return ModelSignature(inputs, predictions if predicts else columns(recipe.outputs))


def _dependencies() -> list[str]:
    """What fitgate needs, without fitgate itself: that name on PyPI is not ours."""
    always = (line for line in requires("fitgate") or () if ";" not in line)
    return [re.split(r"[^\w.-]", line, maxsplit=1)[0] for line in always]


class RefusedRequestError(MlflowException, FitgateError):
    """A server shows its client the message of MLflow's own errors alone."""


@dataclass(frozen=True)
class ServedRepair:
    """What `mlflow.pyfunc` calls."""

    recipe: Recipe

    def predict(self, model_input: Any) -> Any:
        """The repaired rows. A request's text is never taken for the path of a file."""
        try:
            return self.recipe.transform(pd.DataFrame(model_input))
        except FitgateError as error:
            raise RefusedRequestError(str(error), BAD_REQUEST) from None


def _load_pyfunc(path: str) -> ServedRepair:
    return ServedRepair(open_recipe(Path(path)))
