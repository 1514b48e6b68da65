"""Judges the held-out score that a repair lost."""

from collections.abc import Iterator, Mapping
from typing import Any

from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.findings import Finding, Severity
from fitgate_expectations.stats.arrays import reaches

_WARNING, _CRITICAL = 0.02, 0.05
_MODELS = {"linear": "a linear model", "trees": "a tree model"}


def judge_loss(
    details: Mapping[str, Any], columns: tuple[str, ...], advice: str, *, was_chosen: bool
) -> Iterator[Finding]:
    """The finding on a repair's scores, if any. A selection that `was_chosen` never fails."""
    scores = details[details["model"]]
    if not reaches(loss := scores["before"] - scores["after"], _WARNING):
        return
    seen = (
        f"The repair costs {_MODELS[details['model']]} {loss:.3f} of held-out {details['metric']} "
        f"({scores['before']:.3f} to {scores['after']:.3f}, on {details['rows']:,} rows)"
    )
    if not details["beyond_noise"]:
        seen += ", which is within the noise."
        yield Finding(SIGNAL.name, "within_noise", (), seen, "", loss, _WARNING, "info")
        return
    fails = reaches(loss, _CRITICAL) and not was_chosen
    severity: Severity = "critical" if fails else "warning"
    limit = _CRITICAL if fails else _WARNING
    yield Finding(SIGNAL.name, "signal_lost", columns, f"{seen}.", advice, loss, limit, severity)


SIGNAL = Check(
    name="signal",
    title="Signal",
    judge=None,
    limit=Limit(_WARNING),
    severity="warning",
    critical_limit=Limit(_CRITICAL),
)
