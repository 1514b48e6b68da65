"""Reads GX's results, for our Expectations and any others, into verdicts."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from great_expectations.core.expectation_suite import ExpectationSuite
from great_expectations.core.expectation_validation_result import ExpectationValidationResult
from great_expectations.expectations.registry import get_expectation_impl

from fitgate.gate.verdicts import Verdicts
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import SEVERITIES, Finding, NotAssessed, Verdict
from fitgate_expectations.gx.base import FitgateExpectation
from fitgate_expectations.gx.renderers import raised_errors
from fitgate_expectations.gx.runner import run_suite


def suite_verdicts(suite: ExpectationSuite, profile: Profile) -> Verdicts:
    """The verdicts of a suite on a table in hand."""
    return read_results(run_suite(suite, profile))


def read_results(results: Iterable[ExpectationValidationResult]) -> Verdicts:
    """The verdict of each result."""
    verdicts = Verdicts()
    for result in results:
        configuration = result.expectation_config
        assert configuration is not None
        expectation = get_expectation_impl(configuration.type)
        ours = expectation if issubclass(expectation, FitgateExpectation) else None
        check = ours.check.name if ours else configuration.type
        threshold = configuration.kwargs.get(ours.limit_key) if ours else None
        columns = _named_columns(configuration.kwargs)
        if error := next(raised_errors(result), None):
            verdicts.add_error(check, error, threshold, columns)
            continue
        details = dict(result.result.get("details") or {}) if ours else {}
        if "findings" in details:
            verdict = _own_verdict(result.result["observed_value"], details)
        else:
            verdict = _bare_verdict(result, check, columns, threshold)
        severity = SEVERITIES[SEVERITIES.index(configuration.severity.value)]
        verdicts.add(check, verdict, threshold, severity)
    return verdicts


def _own_verdict(observed: float | None, details: dict[str, Any]) -> Verdict:
    findings = tuple(map(Finding.from_dict, details.pop("findings")))
    not_assessed = tuple(map(NotAssessed.from_dict, details.pop("not_assessed")))
    del details["columns"]
    return Verdict(observed, findings, not_assessed, details)


def _bare_verdict(
    result: ExpectationValidationResult, check: str, columns: tuple[str, ...], limit: float | None
) -> Verdict:
    share = "unexpected_percent" in result.result
    observed = result.result.get("unexpected_percent" if share else "observed_value")
    # Any other observed value may be the user's own cells, which a record must not hold.
    value = float(observed) if isinstance(observed, Real) else None
    figure = "" if value is None else f": {value:.4g}{'% unexpected' if share else ' observed'}"
    subject = f" on {', '.join(map(repr, columns))}" if columns else ""
    advice = "Correct the data, or change the Expectation."
    failure = Finding(
        check, "unexpected", columns, f"Failed{subject}{figure}.", advice, value, limit
    )
    return Verdict(value, () if result.success else (failure,), details={"columns": columns})


def _named_columns(kwargs: Mapping[str, Any]) -> tuple[str, ...]:
    single = [kwargs.get(key) for key in ("column", "column_A", "column_B")]
    return tuple(
        str(name) for name in (*single, *kwargs.get("column_list", ())) if name is not None
    )
