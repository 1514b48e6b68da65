"""What the console and `templates/drift.html` show of a comparison with a reference."""

from collections.abc import Iterator
from typing import NamedTuple

from fitgate.core.results import Report
from fitgate.report.overview import measurement
from fitgate_expectations.wording import counted

_MOST_LISTED = 4


class SideBySide(NamedTuple):
    """A changed column: each group of its values, with its share in the reference and now."""

    name: str
    severity: str
    groups: list[tuple[str, float, float]]

    def width(self, share: float) -> float:
        """A bar's length, in per cent of the longest."""
        return round(100 * share / max(max(group[1:]) for group in self.groups), 1)


def changed_columns(report: Report) -> list[SideBySide]:
    """The columns that changed most, breaks first."""
    severities: dict[str, str] = {}
    for finding in report.findings:
        for name in finding.columns if finding.check == "drift" else ():
            severities.setdefault(name, finding.severity)
    shares = measurement(report, "drift").details.get("shares", {})
    return [SideBySide(name, severities.get(name, "info"), shares[name]) for name in shares]


def comparison_facts(report: Report) -> Iterator[tuple[str, str]]:
    """The reference, and which findings are new and gone since, each with a label."""
    if report.reference is None:
        return
    rows = measurement(report, "drift").details.get("reference_rows")
    alone = "; no other check ran" if report.gate_findings is None else ""
    size = f" ({counted(rows, 'row')})" if rows else ""
    yield "against", f"{report.reference}{size}{alone}"
    if report.earlier_findings is None:
        return
    for label, findings in (("new", report.new_findings), ("gone", report.gone_findings)):
        yield from ((label, f"{one.check}: {one.seen}") for one in findings[:_MOST_LISTED])
        if rest := len(findings[_MOST_LISTED:]):
            yield label, f"And {rest:,} more, in the HTML report."
    if not (report.new_findings or report.gone_findings):
        yield "new or gone", "None: the gate finds what it found in the reference."
