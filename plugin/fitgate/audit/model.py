"""The stored repair as an MLflow model. Stored models name this module, so it must not move."""

import json
import re
from dataclasses import dataclass
from importlib.metadata import requires, version
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import Model

from fitgate.audit.environment import environment
from fitgate.audit.runs import Run
from fitgate.repair.recipe import Recipe
from fitgate.repair.storage import open_recipe, save_recipe

MODEL = "model"
REPAIR = "repair"
#: The tag of a run that holds a stored repair.
HAS_REPAIR = "fitgate.has_repair"


def log_recipe(run: Run, recipe: Recipe) -> None:
    """Store a repair in a run, for `fitgate.load` and `mlflow.pyfunc.load_model` alike."""
    folder, python = run.path(MODEL), environment()["python"]
    save_recipe(recipe, folder / REPAIR)
    # It has no signature: MLflow's `long` refuses a gap, and its `double` refuses an int64.
    model = Model(artifact_path=MODEL, run_id=run.id)
    model.metadata = {"needed_columns": [column.name for column in recipe.needed]}
    model.add_flavor(
        "python_function",
        loader_module=__name__,
        data=REPAIR,
        python_version=python,
        env={"virtualenv": "python_env.yaml"},
    )
    model.save(str(folder / "MLmodel"))
    packages = {"python": python, "build_dependencies": [], "dependencies": ["-r requirements.txt"]}
    run.text(f"{MODEL}/python_env.yaml", json.dumps(packages))
    run.text(f"{MODEL}/requirements.txt", "".join(f"{n}=={version(n)}\n" for n in _dependencies()))
    run.tags({HAS_REPAIR: "true"})


def _dependencies() -> list[str]:
    """What fitgate needs, without fitgate itself: that name on PyPI is not ours."""
    always = (line for line in requires("fitgate") or () if ";" not in line)
    return [re.split(r"[^\w.-]", line, maxsplit=1)[0] for line in always]


@dataclass(frozen=True)
class ServedRepair:
    """What `mlflow.pyfunc` calls."""

    recipe: Recipe

    def predict(self, model_input: Any) -> Any:
        """The repaired rows. A request's text is never taken for the path of a file."""
        return self.recipe.transform(pd.DataFrame(model_input))


def _load_pyfunc(path: str) -> ServedRepair:
    return ServedRepair(open_recipe(Path(path)))
