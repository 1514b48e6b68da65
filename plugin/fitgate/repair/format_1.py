"""Lifts a stored repair of format 1, which had one imputer and no steps, to format 2."""

from collections.abc import Mapping
from typing import Any

from fitgate_expectations.table.columns import FEATURES
from fitgate_expectations.table.gaps import declared_for

_STEPS = ("set_aside", "select", "impute", "rebalance", "reselect")


def upgraded(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The same repair, as format 2 holds it."""
    steps = [{"name": "read", "decisions": [], "state": _reading(stored)}]
    for name in _STEPS:
        decisions = [decision for decision in stored["decisions"] if decision["step"] == name]
        state = stored["imputer"] if name == "impute" else None
        if decisions or state:
            steps.append({"name": name, "decisions": decisions, "state": state or {}})
    return {**stored, "steps": steps}


def _reading(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 knows kinds, levels and declared gaps, but not how values were spelled."""
    settings = stored["settings"]
    target, positive_above = settings["target"], settings["positive_above"]
    columns = [column for column in stored["needed"] if column["kind"] in FEATURES]
    if positive_above is not None:
        columns.append({"name": target, "kind": "number", "levels": []})
    return {
        "target": target,
        "positive_above": positive_above,
        "columns": [
            {**column, "style": {"gaps": declared_for(column["name"], settings["gaps"])}}
            for column in columns
        ],
        "lenient": [],
        "knows_styles": False,
    }
