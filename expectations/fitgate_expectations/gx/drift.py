"""The Expectation on columns that have changed since a reference."""

from dataclasses import replace
from os import PathLike, fspath
from pkgutil import resolve_name
from typing import Any, ClassVar, Literal

from great_expectations.compatibility import pydantic
from great_expectations.core.suite_parameters import is_suite_parameter

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.drift import DRIFT, judge_drift
from fitgate_expectations.checks.overlap import OVERLAP, judge_overlap
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.engines.reference import Reference
from fitgate_expectations.findings import Verdict
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field

#: Reading a run or a file is the plugin's work, so it is found by name when first needed.
_OPEN_REFERENCE = "fitgate.against:open_reference"


def _judge(
    profile: Profile, names: Any, threshold: float, reference: Reference, fail_on: str, **_: Any
) -> Verdict:
    verdict = judge_drift(profile, names, threshold, reference)
    shared = judge_overlap(profile, names, OVERLAP.limit.default, reference)
    findings = (*verdict.findings, *shared.findings)
    if fail_on == "warning":
        findings = tuple(
            f if f.severity == "info" else replace(f, severity="critical") for f in findings
        )
    skipped = (*verdict.not_assessed, *(shared.not_assessed if reference.rows else ()))
    return replace(verdict, findings=findings, not_assessed=skipped)


class ExpectColumnsToMatchReference(TableExpectation):
    """Expect no break since a reference: no column absent, of another kind or unit, or gone blank.

    Lesser changes are listed in the result. The observed value is the number of changed columns.

    Parameters
    ----------
    reference : Report, FixResult, Summary, DataFrame, run id or path
        A stored suite carries the summary of a result or a frame. It only names a run or a file,
        which is read at each validation. A file's rows and ids are also looked for in the batch.
    target : str, optional
        The column to predict, which a batch need not have. A result or a run knows its own.
    fail_on : {"critical", "warning"}, default="critical"
        Whether only a break fails, or any change.
    threshold : float, default=1
        The number of changed columns from which the lesser changes count.

    Examples
    --------
    >>> import fitgate, great_expectations as gx, pandas as pd
    >>> from fitgate.expectations import ExpectColumnsToMatchReference
    >>> dollars = pd.DataFrame({"price": [9.5 + n / 4 for n in range(200)]})
    >>> suite = gx.ExpectationSuite("next", [ExpectColumnsToMatchReference(reference=dollars)])
    >>> fitgate.check(dollars * 100, suite=suite, track=False).findings[0].seen
    "'price' seems to be in other units: its values are like the reference's times 100."
    """

    reference: dict[str, Any] | str
    target: str | None = None
    fail_on: Literal["critical", "warning"] = "critical"
    threshold: Limit = limit_field(DRIFT)

    check: ClassVar[Check] = replace(DRIFT, judge=_judge)
    sentence: ClassVar[str] = "The columns must match those of $reference."

    @pydantic.root_validator(pre=True)
    def _carry_or_name(cls, fields: dict[str, Any]) -> dict[str, Any]:
        given = fields.get("reference")
        if given is None or isinstance(given, str) or is_suite_parameter(given):
            return fields
        if isinstance(given, PathLike):
            return {**fields, "reference": fspath(given)}
        reference = resolve_name(_OPEN_REFERENCE)(given, fields.get("target"))
        return {**fields, "reference": reference.summary.to_dict()}

    def scope(self, profile: Profile) -> tuple[str, ...]:
        # A column that is named but absent is a finding here, and no mistake.
        unwanted = set(self.exclude or ())
        wanted = set(profile.names if self.columns is None else self.columns) - unwanted
        return tuple(name for name in profile.names if name in wanted)

    def options(self, profile: Profile) -> dict[str, Any]:
        reference = resolve_name(_OPEN_REFERENCE)(self.reference, self.target)
        summary = reference.summary
        wanted = set(summary.columns if self.columns is None else self.columns)
        summary = summary.narrowed(wanted.difference(self.exclude or ()))
        summary = replace(summary, target=self.target or summary.target)
        if summary.options.get("positive_above") is not None:  # GX's batch has the raw target
            summary = summary.narrowed(summary.columns.keys() - {summary.target})
        reference = replace(reference, summary=summary, is_for_scoring=True)
        return {"reference": reference, "fail_on": self.fail_on}

    @classmethod
    def _field_text(cls, name: str, value: Any) -> str:
        if name == "reference" and isinstance(value, dict) and not is_suite_parameter(value):
            return f"a table of {value['rows']:,} rows"
        return super()._field_text(name, value)
