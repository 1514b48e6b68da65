"""The stored repair: a `Recipe` as versioned JSON and NumPy arrays, with no pickle."""

import hashlib
import json
import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from fitgate.core.decisions import Decision
from fitgate.core.json_values import jsonable
from fitgate.core.settings import Settings
from fitgate.repair import format_1
from fitgate.repair.recipe import Recipe
from fitgate.repair.steps.base import Step
from fitgate.repair.steps.catalog import STEPS
from fitgate.repair.versions import require_known_format, versioned
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.table.columns import Column

RECIPE_FILE, ARRAYS_FILE = "recipe.json", "arrays.npz"


def save_recipe(recipe: Recipe, folder: Path) -> str:
    """Write the two files of a stored repair into a folder, and give their digest."""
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
    encoded["digest"] = digest = _digest(encoded, arrays)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / RECIPE_FILE).write_text(json.dumps(encoded, allow_nan=False), "utf-8")
    np.savez(folder / ARRAYS_FILE, **arrays)
    return digest


def open_recipe(folder: Path, digest: str | None = None) -> Recipe:
    """The repair that `save_recipe` stored in a folder, in this or an earlier format.

    It must have the digest that it holds itself, or `digest` if that was kept elsewhere.
    """
    try:
        stored = json.loads((folder / RECIPE_FILE).read_text("utf-8"))
        require_known_format(stored)
        with np.load(folder / ARRAYS_FILE, allow_pickle=False) as packed:
            arrays = dict(packed)
        own = stored.pop("digest", None)
        if (digest or stored["format"] > 1) and _digest(stored, arrays) != (digest or own):
            raise FitgateError(
                f"The stored repair is damaged: {RECIPE_FILE} or {ARRAYS_FILE} was altered after "
                "it was recorded. Restore both files, or repair the table again."
            )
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


def _digest(encoded: Mapping[str, Any], arrays: Mapping[str, Any]) -> str:
    """It follows the values, so that a copy with other line ends or compression keeps it."""
    digest = hashlib.sha256(json.dumps(encoded).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()[:32]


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
