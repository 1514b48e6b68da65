"""Gathers the verdicts of many checks, and grades their findings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from fitgate.core.accepting import BROKEN
from fitgate.core.results import Measurement, Report
from fitgate_expectations.checks.catalog import CHECKS
from fitgate_expectations.findings import SEVERITIES, Finding, NotAssessed, Severity, Verdict


@dataclass
class Verdicts:
    """What some checks found, whether they ran directly or through GX."""

    findings: list[Finding] = field(default_factory=list)
    not_assessed: list[NotAssessed] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)

    def add(
        self, check: str, verdict: Verdict, threshold: float | None, severity: Severity
    ) -> None:
        """Take a verdict, none of whose findings is worse than `severity`."""
        thin = [
            Finding(
                skipped.check, skipped.cause, skipped.columns, skipped.reason, severity="warning"
            )
            for skipped in verdict.not_assessed
            if skipped.cause == "thin_evidence"
        ]
        for finding in (*verdict.findings, *thin):
            milder = max(finding.severity, severity, key=SEVERITIES.index)
            self.findings.append(replace(finding, severity=milder))
        self.not_assessed += verdict.not_assessed
        observed = None if verdict.observed is None else float(verdict.observed)
        self.measurements.append(Measurement(check, observed, threshold, verdict.details))

    def add_error(
        self, check: str, error: str, threshold: float | None, columns: tuple[str, ...] = ()
    ) -> None:
        """Take a check that broke, which fails the gate however mild that check is."""
        seen = "The check could not run."
        self.not_assessed.append(NotAssessed(check, columns, seen, "error"))
        self.findings.append(
            Finding(check, BROKEN, columns, seen, threshold=threshold, quote=error)
        )

    def report(self, source: str, fail_on: str) -> Report:
        """A report of these verdicts, which as yet says nothing of the table."""
        measurements: dict[tuple[str, str], Measurement] = {}
        for one in sorted(self.measurements, key=lambda m: (_rank(m.check), m.threshold or 0)):
            measurements.setdefault((one.check, repr(one.details)), one)
        return Report(
            worst_first(self.findings),
            tuple(sorted(dict.fromkeys(self.not_assessed), key=lambda one: _rank(one.check))),
            tuple(measurements.values()),
            source,
            rows=0,
            kinds={},
            fail_on=fail_on,
        )


def worst_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Findings by severity and check. One that is raised at two limits stays once, at its worst."""
    unique: dict[tuple[str, tuple[str, ...], str], Finding] = {}
    for finding in sorted(findings, key=lambda f: (SEVERITIES.index(f.severity), _rank(f.check))):
        unique.setdefault((finding.check, finding.columns, finding.seen), finding)
    return tuple(unique.values())


def _rank(name: str) -> int:
    return next((at for at, check in enumerate(CHECKS) if check.name == name), len(CHECKS))
