"""What every fitgate Expectation shares: its fields, its metric and the shape of its result."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, cast

from great_expectations.compatibility import pydantic
from great_expectations.core.expectation_validation_result import ExpectationValidationResult
from great_expectations.core.suite_parameters import SuiteParameterDict, is_suite_parameter
from great_expectations.expectations.expectation import BatchExpectation
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.expectations.metadata_types import FailureSeverity
from great_expectations.expectations.model_field_types import ConditionParser
from great_expectations.expectations.row_conditions import RowConditionType

from fitgate_expectations import defaults
from fitgate_expectations.checks.base import Check
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.errors import FitgateError, require_choice
from fitgate_expectations.gx.metric import PROFILE_METRIC, READING_KEYS
from fitgate_expectations.gx.renderers import DataDocsRenderers
from fitgate_expectations.table.frames import require_columns

Limit = float | SuiteParameterDict  # type: ignore[type-arg]
Names = list[str] | SuiteParameterDict | None  # type: ignore[type-arg]


def limit_field(check: Check) -> Any:
    """The field for a check's limit, with its default and bounds."""
    limit = check.limit
    at_most = limit.at_most if math.isfinite(limit.at_most) else None
    return pydantic.Field(limit.default, gt=limit.above, le=at_most)


class FitgateExpectation(DataDocsRenderers, BatchExpectation):
    """An Expectation that runs one check on its batch.

    `kinds` overrides the inferred kind of columns, as in `{"zip": "category"}`. `gaps`, `decimal`
    and `date_format` say how text is read, as in `fitgate.check`.
    """

    kinds: dict[str, str] | None = None
    gaps: list[str] | None = None
    decimal: Literal[".", ","] | None = None
    date_format: str | None = None
    row_condition: RowConditionType = None
    condition_parser: ConditionParser | None = None

    #: The field that holds the limit.
    limit_key: ClassVar[str] = "threshold"
    domain_keys: ClassVar[tuple[str, ...]] = ("batch_id", "row_condition", "condition_parser")
    success_keys: ClassVar[tuple[str, ...]] = READING_KEYS
    metric_dependencies: ClassVar[tuple[str, ...]] = (PROFILE_METRIC,)

    @classmethod
    def fields_for(cls, exclude: Sequence[str], options: Mapping[str, Any]) -> dict[str, Any]:
        """The fields that make it judge as the gate does, given its check's options."""
        return {"exclude": list(exclude) or None, **options}

    def scope(self, profile: Profile) -> tuple[str, ...]:
        """The columns to judge."""
        return profile.names

    def options(self, profile: Profile) -> dict[str, Any]:
        """The keywords of its check's judge."""
        return {name: getattr(self, name) for name in self.check.options}

    @property
    def limit(self) -> float:
        """The limit, which GX has resolved by the time of validation."""
        return cast(float, getattr(self, self.limit_key))

    @property
    def configuration(self) -> ExpectationConfiguration:
        # GX leaves defaults out of a stored suite, so a later default would change its meaning.
        configuration = super().configuration
        for key in (self.limit_key, "method"):
            if key in self.__fields__:
                configuration.kwargs[key] = getattr(self, key)
        return configuration

    @pydantic.validator("threshold", "alpha", check_fields=False)
    def _refuse_loose_limit(cls, limit: Any) -> Any:
        if not is_suite_parameter(limit) and (isinstance(limit, dict) or math.isnan(limit)):
            raise ValueError("must be a number or a suite parameter")
        return limit

    @pydantic.validator("kinds")
    def _refuse_unknown_kind(cls, kinds: dict[str, str] | None) -> dict[str, str] | None:
        for name, kind in (kinds or {}).items():
            require_choice(f"The kind of {name!r}", kind, defaults.COLUMN_KINDS)
        return kinds

    def _validate(
        self,
        metrics: dict[str, Any],
        runtime_configuration: Any = None,
        execution_engine: Any = None,
    ) -> dict[str, Any]:
        profile = metrics[PROFILE_METRIC]()
        if not profile.row_count:
            raise FitgateError("The table has no rows to check. Look at its source and filters.")
        require_columns(self.kinds or (), profile.names, "a column of a given kind")
        options = self.options(profile)
        require_columns(filter(None, [options.get("target")]), profile.names, "the target")
        verdict = self.check.run(profile, self.scope(profile), self.limit, **options)
        failures = [finding for finding in verdict.findings if finding.severity == "critical"]
        details = {
            "columns": list(dict.fromkeys(name for found in failures for name in found.columns)),
            "findings": [finding.to_dict() for finding in verdict.findings],
            "not_assessed": [skipped.to_dict() for skipped in verdict.not_assessed],
            **verdict.details,
        }
        return {
            "success": not failures and not (verdict.is_thin and verdict.observed is None),
            "result": {"observed_value": verdict.observed, "details": details},
            "meta": {} if failures or not verdict.is_thin else {"thin_evidence": True},
        }

    def _build_evr(self, raw_response: Any, **kwargs: Any) -> ExpectationValidationResult:
        # Evidence too thin to assess anything is no pass, but no more than a warning either.
        result = super()._build_evr(raw_response, **kwargs)
        only_thin = not result.success and result.meta.get("thin_evidence")
        if only_thin and result.expectation_config and self.severity == FailureSeverity.CRITICAL:
            result.expectation_config.severity = FailureSeverity.WARNING
        return result


class TableExpectation(FitgateExpectation):
    """An Expectation on `columns` (by default, all of them) less `exclude`."""

    columns: Names = None
    exclude: Names = None

    @pydantic.validator("columns", "exclude", pre=True)
    def _accept_any_labels(cls, labels: Any) -> Any:
        if isinstance(labels, dict) and not is_suite_parameter(labels):
            raise ValueError("must be a list of column names or a suite parameter")
        if isinstance(labels, str):
            return [labels]
        is_list = isinstance(labels, Iterable) and not isinstance(labels, dict)
        return [str(label) for label in labels] if is_list else labels

    def scope(self, profile: Profile) -> tuple[str, ...]:
        """The columns to judge, in the table's order, so that equal scopes share statistics."""
        require_columns(self.columns or (), profile.names, "a column to check")
        require_columns(self.exclude or (), profile.names, "a column to exclude")
        wanted = set(profile.names if self.columns is None else self.columns)
        wanted.difference_update(self.exclude or ())
        return tuple(name for name in profile.names if name in wanted)
