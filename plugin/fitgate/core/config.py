"""Reads `fitgate.toml`."""

import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

from fitgate.core.options import refuse_unknown
from fitgate.core.settings import CommandSettings, Settings
from fitgate.core.study_options import StudyOptions
from fitgate_expectations.errors import FitgateError

CONFIG_FILE = "fitgate.toml"


def read_config(path: str | PathLike[str]) -> dict[str, Any]:
    """The options of every command, those of the file's `compare` table included."""
    try:
        stored = tomllib.loads(Path(path).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise FitgateError(f"Cannot read {path}: {error}. Correct the file.") from error
    refuse_unknown(stored, [*Settings.rules(), *CommandSettings.rules(), "compare"], f" in {path}")
    if not isinstance(study := stored.pop("compare", {}), dict):
        raise FitgateError(f"compare cannot be {study!r}. Make it a `[compare]` table.")
    refuse_unknown(study, list(StudyOptions.rules()), " in [compare]")
    return stored | study
