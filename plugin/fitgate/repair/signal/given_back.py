"""Writes and reads the decisions that tie an added column to the one that it gives back."""

from collections.abc import Iterable

from fitgate.core.decisions import Decision
from fitgate.repair.signal.search import LEAST_LOSS
from fitgate_expectations.checks.signal import SIGNAL


def giving_back(
    step: str, name: str, source: str, meaning: str, loss: float, metric: str
) -> list[Decision]:
    """The decisions for one added column. `loss` is what a model loses with none of its kind."""
    added = (
        f"Added {name!r}, which is {meaning}. Without such columns, a model lost {loss:.3f} of "
        f"held-out {metric}."
    )
    note = f"What a model would miss of {source!r} is given back as {name!r}."
    return [
        Decision(step, "add_column", name, added, SIGNAL.name, loss, LEAST_LOSS),
        Decision(step, "note", source, note, represented_by=name),
    ]


def sources_of(decisions: Iterable[Decision]) -> dict[str, str]:
    """The column that each residual or gap indicator gives back."""
    notes = (one for one in decisions if one.action == "note")
    return {one.represented_by: str(one.column) for one in notes if one.represented_by}
