"""The stored repair: a `Recipe` as versioned JSON and NumPy arrays, with no pickle."""

import json
import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from fitgate import __version__
from fitgate.core.decisions import Decision
from fitgate.core.json_values import jsonable
from fitgate.core.settings import Settings
from fitgate.repair import format_1
from fitgate.repair.recipe import Recipe
from fitgate.repair.steps.base import Step
from fitgate.repair.steps.catalog import STEPS
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.table.columns import Column

#: Rises only when an older fitgate would misread what is stored.
FORMAT = 2
RECIPE_FILE, ARRAYS_FILE = "recipe.json", "arrays.npz"


def save_recipe(recipe: Recipe, folder: Path) -> None:
    """Write the two files of a stored repair into a folder."""
    state = {
        **versioned(),
        "settings": vars(recipe.settings),
        "inputs": recipe.inputs,
        "needed": [column.to_state() for column in recipe.needed],
        "outputs": recipe.outputs,
        "steps": [
            {"name": step.name, "decisions": step.decisions, "state": step.state()}
            for step in recipe.steps
        ],
    }
    arrays: dict[str, Any] = {}
    encoded = jsonable(state, partial(_marked, arrays), lambda key: "$" * key.startswith("$") + key)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECIPE_FILE).write_text(json.dumps(encoded, allow_nan=False), "utf-8")
    np.savez(folder / ARRAYS_FILE, **arrays)


def open_recipe(folder: Path) -> Recipe:
    """The repair that `save_recipe` stored in a folder, in this or an earlier format."""
    try:
        stored = json.loads((folder / RECIPE_FILE).read_text("utf-8"))
        require_known_format(stored)
        with np.load(folder / ARRAYS_FILE, allow_pickle=False) as arrays:
            state = _decode(stored, arrays)
        if state["format"] == 1:
            state = format_1.upgraded(state)
        return Recipe(
            Settings.among(state["settings"]),
            tuple(state["inputs"]),
            tuple(map(Column.from_state, state["needed"])),
            tuple(state["outputs"]),
            tuple(map(_step, state["steps"])),
        )
    except FitgateError:
        raise
    except (OSError, EOFError, ValueError, LookupError, TypeError, BadZipFile) as error:
        raise FitgateError(
            f"The stored repair is damaged ({type(error).__name__}: {error}). Run `fix` again."
        ) from error


def versioned() -> dict[str, Any]:
    """The entries that every stored record starts with."""
    return {"format": FORMAT, "fitgate": __version__}


def require_known_format(stored: Mapping[str, Any]) -> None:
    """Refuse a record from a later version."""
    if stored["format"] > FORMAT:
        raise FitgateError(
            f"This record has format {stored['format']}, from fitgate {stored.get('fitgate')}, and "
            f"fitgate {__version__} reads up to format {FORMAT}. Upgrade fitgate."
        )


def _step(stored: Mapping[str, Any]) -> Step:
    known = {step.name: step for step in STEPS}
    if (name := stored["name"]) not in known:
        raise FitgateError(f"This repair has an unknown step, {name!r}. Upgrade fitgate.")
    decisions = tuple(map(Decision.from_dict, stored["decisions"]))
    return known[name].from_state(decisions, stored["state"])


def _marked(arrays: dict[str, Any], value: Any) -> Any:
    """`$array` and `$float` mark what strict JSON cannot hold. Other keys double a leading `$`."""
    if isinstance(value, np.ndarray):
        if value.dtype.hasobject:
            raise FitgateError("an array of objects cannot be stored without pickle")
        arrays[key := f"array_{len(arrays)}"] = value
        return {"$array": key}
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    return value


def _decode(value: Any, arrays: Mapping[str, Any]) -> Any:
    if isinstance(value, list):
        return [_decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    if "$float" in value:
        return float(value["$float"])
    return {key.removeprefix("$"): _decode(item, arrays) for key, item in value.items()}
