"""Lifts a stored repair of format 1, which had one imputer and no steps, to format 2."""

from collections.abc import Mapping
from typing import Any

_STEPS = ("set_aside", "select", "impute", "rebalance", "reselect")


def upgraded(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The same repair, as format 2 holds it."""
    read = {name: stored["settings"][name] for name in ("target", "positive_above")}
    steps = [{"name": "read", "decisions": [], "state": read}]
    for name in _STEPS:
        decisions = [decision for decision in stored["decisions"] if decision["step"] == name]
        state = stored["imputer"] if name == "impute" else None
        if decisions or state:
            steps.append({"name": name, "decisions": decisions, "state": state or {}})
    return {**stored, "steps": steps}
