"""What `check` returns. The console, the HTML report and MLflow only render it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pkgutil import resolve_name
from typing import Any

import pandas as pd

from fitgate.core.json_values import jsonable
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.findings import SEVERITIES, Finding, NotAssessed, Severity

#: The module that draws results. It is found by name when first needed, so that a result depends
#: on no way of showing it.
_VIEWS = "fitgate.report.views"
#: The checks that compare a table with a reference.
REFERENCE_CHECKS = ("drift", "overlap")


@dataclass(frozen=True)
class Measurement:
    """What one check saw, whether or not it failed.

    Parameters
    ----------
    check : str
        The check's name.
    observed, threshold : float or None
        Its worst value, and its limit.
    details : mapping
        The check's own figures, such as each column's VIF.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> report = fitgate.check(pd.DataFrame({"age": [31, None, 45, 52]}), track=False)
    >>> [one.observed for one in report.measurements if one.check == "missingness"]
    [0.25]
    """

    check: str
    observed: float | None
    threshold: float | None
    details: Mapping[str, Any] = field(default_factory=dict, repr=False)


class Shown:
    """A result that has an HTML report, and a short text form."""

    recording_error: str | None

    def to_html(self, path: str | PathLike[str] | None = None) -> str:
        """The self-contained report, which is also written to `path` if one is given."""
        return str(resolve_name(_VIEWS).html(self, path))

    def _repr_html_(self) -> str:
        return str(resolve_name(_VIEWS).notebook(self))

    def __repr__(self) -> str:
        return str(resolve_name(_VIEWS).text(self))


@dataclass(frozen=True, repr=False)
class Report(Shown):
    """The gate's verdict on one table. It is true if the table passed.

    Parameters
    ----------
    findings : tuple of Finding
        Worst first.
    not_assessed : tuple of NotAssessed
        What each check left out, and why.
    measurements : tuple of Measurement
        What each check saw.
    source, rows
        The table's name and its number of rows.
    kinds : mapping
        Every column's kind, or "target", "id" or "ignored".
    target, target_kind : str or None
        The target, and whether it is "binary", "multiclass", a "count" or "continuous".
    fail_on : str
        The mildest severity that fails.
    notes : tuple of str
        What to know of how the file was read.
    correlations : DataFrame or None
        The matrix that the correlation check judged.
    run_id, recording_error : str or None
        The MLflow run, or why a run that should have been recorded was not.
    run_url : str or None
        The run's page, where the store has a UI.
    summary : Summary or None
        Counts of the table, without rows, for a later table to be compared with.
    reference : str or None
        The name of what `against` compared the table with.
    earlier_findings : tuple of Finding or None
        What the gate found in that reference, if both tables went through the whole gate.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> report = fitgate.check(pd.DataFrame({"age": [31, None, 45, 52]}), track=False)
    >>> report.passed, report.findings[0].code
    (False, 'too_many_gaps')
    """

    findings: tuple[Finding, ...]
    not_assessed: tuple[NotAssessed, ...]
    measurements: tuple[Measurement, ...]
    source: str
    rows: int
    kinds: Mapping[str, str]
    target: str | None = None
    target_kind: str | None = None
    fail_on: str = "critical"
    notes: tuple[str, ...] = ()
    correlations: pd.DataFrame | None = field(default=None, compare=False)
    run_id: str | None = None
    recording_error: str | None = None
    run_url: str | None = None
    summary: Summary | None = field(default=None, compare=False)
    reference: str | None = None
    earlier_findings: tuple[Finding, ...] | None = None

    def fails(self, severity: Severity) -> bool:
        """Whether a finding of this severity fails the gate."""
        return SEVERITIES.index(severity) <= SEVERITIES.index(self.fail_on)

    @property
    def passed(self) -> bool:
        """Whether no finding is as severe as `fail_on`."""
        return not any(self.fails(finding.severity) for finding in self.findings)

    def __bool__(self) -> bool:
        return self.passed

    @property
    def cases(self) -> pd.DataFrame:
        """The rows and cells at fault, each with the `check` and `code` of its finding."""
        found = [
            finding.cases.assign(check=finding.check, code=finding.code)
            for finding in self.findings
            if finding.cases is not None
        ]
        none = pd.DataFrame(columns=["row", "column", "value", "check", "code"])
        return pd.concat(found, ignore_index=True) if found else none

    @property
    def gate_findings(self) -> tuple[Finding, ...] | None:
        """The findings about the table itself, unless it was only compared with a reference."""
        if all(one.check in REFERENCE_CHECKS for one in self.measurements):
            return None
        return tuple(one for one in self.findings if one.check not in REFERENCE_CHECKS)

    @property
    def new_findings(self) -> tuple[Finding, ...]:
        """The gate's findings that the reference did not have, or not for all their columns."""
        if self.earlier_findings is None:
            return ()
        known = _faults(self.earlier_findings)
        return tuple(one for one in self.gate_findings or () if not _faults([one]) <= known)

    @property
    def gone_findings(self) -> tuple[Finding, ...]:
        """The reference's findings that this table has for none of their columns."""
        ran = {one.check for one in self.measurements}
        left, earlier = _faults(self.findings), self.earlier_findings or ()
        return tuple(one for one in earlier if one.check in ran and left.isdisjoint(_faults([one])))

    def to_dict(self) -> dict[str, Any]:
        """The report as strict JSON values."""
        hidden = ("correlations", "summary", "earlier_findings")
        shown = {name: value for name, value in vars(self).items() if name not in hidden}
        if self.earlier_findings is not None:
            shown |= {"new_findings": self.new_findings, "gone_findings": self.gone_findings}
        return {"passed": self.passed, "run_id": self.run_id, **jsonable(shown)}


def _faults(findings: Iterable[Finding]) -> set[tuple[str, str, str]]:
    return {(one.check, one.code, name) for one in findings for name in one.columns or ("",)}
