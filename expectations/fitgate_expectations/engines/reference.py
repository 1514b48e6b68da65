"""What a table is compared with."""

from dataclasses import dataclass

from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.findings import Finding


@dataclass(frozen=True)
class Reference:
    """An earlier table: its summary, and its `rows` and the gate's `findings` where they are known.

    With `is_for_scoring`, the table that it is compared with is a batch for a model to score,
    which gets this comparison and no other check.
    """

    name: str
    summary: Summary
    rows: Profile | None = None
    findings: tuple[Finding, ...] | None = None
    is_for_scoring: bool = False
