"""The `accept` option: known findings that a team has chosen to live with."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Finding

#: The code of the finding that a check raises when it cannot run.
BROKEN = "could_not_run"


def accepted_entries(given: Any) -> dict[str, str]:
    """Each `CHECK` or `CHECK:COLUMN` with its reason, from a list of entries or from a mapping."""
    if isinstance(given, Mapping):
        given = [{"finding": entry, "reason": reason} for entry, reason in given.items()]
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return dict(map(_entry, given if several else [given]))


def as_accepted(finding: Finding, accept: Mapping[str, str]) -> Finding:
    """The finding as a remark, if its check is accepted, or every one of its columns is."""
    entries = [f"{finding.check}:{name}" for name in finding.columns]
    if finding.check in accept or not entries:
        entries = [finding.check]
    if finding.code == BROKEN or not accept.keys() >= set(entries):
        return finding
    reason = "; ".join(dict.fromkeys(filter(None, map(accept.get, entries))))
    advice = f"Accepted: {reason.rstrip('.')}." if reason else "Accepted."
    return replace(finding, severity="info", advice=advice, accepted=reason)


def _entry(given: Any) -> tuple[str, str]:
    table = dict(given) if isinstance(given, Mapping) else {"finding": given}
    entry, reason = table.pop("finding", None), table.pop("reason", None) or ""
    if table or not (isinstance(entry, str) and isinstance(reason, str)):
        raise FitgateError(
            f'accept cannot hold {given!r}. Give "CHECK", "CHECK:COLUMN", or '
            '{ finding = "CHECK:COLUMN", reason = "..." }.'
        )
    return entry, reason
