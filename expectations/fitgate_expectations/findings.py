"""Immutable records of what a check found, and of what it could not assess."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    import pandas as pd

Severity = Literal["critical", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")


@dataclass(frozen=True)
class Finding:
    """One problem, as data. Programs read `check` and `code`; people read `message`.

    Parameters
    ----------
    check : str
        The check that raised it, such as "vif".
    code : str
        Which of that check's problems it is, such as "exact_dependence".
    columns : tuple of str
        The columns at fault.
    seen : str
        What was seen. It names columns, class labels and figures, and never quotes a cell.
    advice : str
        The next step.
    value, threshold : float, optional
        The figure that was measured, and its limit.
    severity : {"critical", "warning", "info"}
        A check leaves this at critical for a failure, which the gate then grades, and lowers it
        for a remark.
    quote : str
        A sentence that shows cells. It is recorded only where rows may be.
    accepted : str, optional
        If `accept` made this a remark, the reason given, which may be empty.
    cases : DataFrame, optional
        The rows or cells at fault: each one's `row` as a position, and for a cell its `column`
        and `value`. They too are recorded only where rows may be.

    Examples
    --------
    >>> from fitgate import Finding
    >>> Finding("vif", "inflated", ("age",), "'age' has a VIF of 7.", "Drop it.").message
    "'age' has a VIF of 7. Drop it."
    """

    check: str
    code: str
    columns: tuple[str, ...]
    seen: str
    advice: str = ""
    value: float | None = None
    threshold: float | None = None
    severity: Severity = "critical"
    quote: str = ""
    accepted: str | None = None
    cases: pd.DataFrame | None = field(default=None, compare=False, repr=False)
    message: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        message = " ".join(filter(None, (self.seen, self.quote, self.advice)))
        object.__setattr__(self, "message", message)

    def to_dict(self) -> dict[str, Any]:
        """Every field but `cases`."""
        return {name: value for name, value in _fields(self).items() if name != "cases"}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The finding that `to_dict` gave."""
        given = {**stored, "columns": tuple(stored["columns"])}
        del given["message"]
        return cls(**given)


@dataclass(frozen=True)
class NotAssessed:
    """Columns that a check left out.

    Parameters
    ----------
    check : str
        The check's name.
    columns : tuple of str
        What it left out.
    reason : str
        Why, as a sentence.
    cause : {"not_applicable", "thin_evidence", "error"}
        Thin evidence is a warning, and an error never passes.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> table = pd.DataFrame({"size": [3.5, 1.0, 2.5], "price": [9.5, 2.25, 7.0]})
    >>> report = fitgate.check(table, "price", track=False)
    >>> [item.cause for item in report.not_assessed if item.check == "imbalance"]
    ['not_applicable']
    """

    check: str
    columns: tuple[str, ...]
    reason: str
    cause: Literal["not_applicable", "thin_evidence", "error"] = "not_applicable"

    def to_dict(self) -> dict[str, Any]:
        """Every field."""
        return _fields(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        """The record that `to_dict` gave."""
        return cls(**{**stored, "columns": tuple(stored["columns"])})


@dataclass(frozen=True)
class Verdict:
    """What one check concluded, worst finding first.

    `observed` is the worst value, or None where nothing was assessed. `details` holds plain JSON
    values that grow no faster than the number of columns, and never a user's rows.
    """

    observed: float | None
    findings: tuple[Finding, ...] = ()
    not_assessed: tuple[NotAssessed, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_thin(self) -> bool:
        """Whether anything was left out for want of evidence."""
        return any(skipped.cause == "thin_evidence" for skipped in self.not_assessed)


def _fields(record: Finding | NotAssessed) -> dict[str, Any]:
    return {**vars(record), "columns": list(record.columns)}
