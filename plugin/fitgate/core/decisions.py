"""The immutable record of one choice that a remedy made."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

Action = Literal[
    "drop_column", "keep_column", "add_column", "fill", "drop_rows", "add_rows", "weight", "note"
]


@dataclass(frozen=True)
class Decision:
    """What was done, to which column, and why.

    Parameters
    ----------
    step : str
        The step of the repair that decided, such as "select".
    action : str
        "drop_column", "keep_column", "add_column", "fill", "drop_rows", "add_rows", "weight" or
        "note".
    column : str or None
        The column that it concerns.
    reason : str
        A whole sentence that stands alone.
    statistic, value, threshold : optional
        The measure that it rests on, its figure, and its limit.
    rival, represented_by : str, optional
        The column that a dropped one lost to, and the surviving column that stands for it.
    count : int, optional
        The number of cells or rows involved.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"age": [31.0, None, 45.0]})
    >>> decision = fitgate.MeanImputer().fit(table).decisions_[0]
    >>> decision.action, decision.column, decision.count
    ('fill', 'age', 1)
    """

    step: str
    action: Action
    column: str | None
    reason: str
    statistic: str | None = None
    value: float | None = None
    threshold: float | None = None
    rival: str | None = None
    represented_by: str | None = None
    count: int | None = None

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """A stored decision, without any field that a later version added."""
        return cls(**{one.name: stored[one.name] for one in fields(cls) if one.name in stored})


def surviving(names: Iterable[str], decisions: Iterable[Decision]) -> list[str]:
    """Those of `names` that no decision dropped."""
    dropped = {decision.column for decision in decisions if decision.action == "drop_column"}
    return [name for name in names if name not in dropped]
