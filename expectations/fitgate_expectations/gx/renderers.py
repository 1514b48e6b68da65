"""How Data Docs show a fitgate Expectation and its result.

GX escapes nothing but a string template's `params`, so every text that is not ours goes there.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

from great_expectations.core.expectation_validation_result import ExpectationValidationResult
from great_expectations.core.suite_parameters import get_suite_parameter_key, is_suite_parameter
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration
from great_expectations.expectations.row_conditions import deserialize_row_condition
from great_expectations.render.components import (
    LegacyDiagnosticRendererType,
    LegacyRendererType,
    RenderedStringTemplateContent,
    RenderedTableContent,
)
from great_expectations.render.renderer.renderer import renderer

from fitgate_expectations.checks.base import Check
from fitgate_expectations.wording import listed

_MOST_ROWS = 20
_MOST_NAMES = 12
# Added to a sentence for each of these fields that is set, unless the sentence names it already.
_CLAUSES = {
    "target": "The target is $target.",
    "target_kind": "The target is taken as $target_kind.",
    "columns": "Judged on $columns.",
    "exclude": "Leaves out $exclude.",
    "kinds": "Takes $kinds.",
    "row_condition": "Only rows where $row_condition count.",
}


class DataDocsRenderers:
    """The sentence, the observed value and the table of findings of an Expectation."""

    #: What is expected, with `$field` for each field's value.
    sentence: ClassVar[str]
    check: ClassVar[Check]

    @classmethod
    @renderer(renderer_type=LegacyRendererType.PRESCRIPTIVE)
    def _prescriptive_renderer(
        cls,
        configuration: ExpectationConfiguration | None = None,
        result: ExpectationValidationResult | None = None,
        runtime_configuration: dict[str, Any] | None = None,
    ) -> list[RenderedStringTemplateContent]:
        configuration = configuration or (result.expectation_config if result else None)
        assert configuration is not None
        fields = {
            name: value
            for name, value in vars(configuration.to_domain_obj()).items()
            if value and (name in _CLAUSES or f"${name}" in cls.sentence)
        }
        clauses = [
            clause
            for name, clause in _CLAUSES.items()
            if name in fields and f"${name}" not in cls.sentence
        ]
        params = {name: cls._field_text(name, value) for name, value in fields.items()}
        # GX's badges would not wrap a list of names.
        styling = {"default": {"tag": "strong"}}
        return [_text(" ".join([cls.sentence, *clauses]), params, styling)]

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.OBSERVED_VALUE)
    def _diagnostic_observed_value_renderer(
        cls,
        configuration: ExpectationConfiguration | None = None,
        result: ExpectationValidationResult | None = None,
        runtime_configuration: dict[str, Any] | None = None,
    ) -> str:
        # The tersest result format leaves the value out, which is not the same as having none.
        if result is None or "observed_value" not in result.result:
            return "--"
        observed = result.result["observed_value"]
        return "not assessed" if observed is None else cls._number(observed)

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.UNEXPECTED_STATEMENT)
    def _diagnostic_unexpected_statement_renderer(
        cls,
        configuration: ExpectationConfiguration | None = None,
        result: ExpectationValidationResult | None = None,
        runtime_configuration: dict[str, Any] | None = None,
    ) -> list[Any]:
        # GX's own prints the traceback unescaped, and our errors quote column names.
        assert result is not None
        return [
            _text(
                "\nThe check could not run: $error", {"error": error}, {"classes": ["text-danger"]}
            )
            for error in raised_errors(result)
        ]

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.UNEXPECTED_TABLE)
    def _diagnostic_unexpected_table_renderer(
        cls,
        configuration: ExpectationConfiguration | None = None,
        result: ExpectationValidationResult | None = None,
        runtime_configuration: dict[str, Any] | None = None,
    ) -> list[Any] | None:
        assert result is not None
        details = result.result.get("details") or {}
        return [
            _table(heading, records, key)
            for heading, records, key in (
                ("Finding", details.get("findings"), "message"),
                ("Not assessed", details.get("not_assessed"), "reason"),
            )
            if records
        ]

    @classmethod
    def _field_text(cls, name: str, value: Any) -> str:
        if is_suite_parameter(value):
            return f"the suite parameter {get_suite_parameter_key(value)!r}"
        if name == "row_condition":
            condition = deserialize_row_condition(value)
            return str(getattr(condition, "pass_through_filter", None) or _spelled(condition))
        if name == "kinds":
            return ", ".join(f"{column!r} as {kind}" for column, kind in value.items())
        if name == "method":
            return str(value).capitalize()
        if isinstance(value, list):
            return listed(value, _MOST_NAMES)
        return value if isinstance(value, str) else cls._number(value)

    @classmethod
    def _number(cls, value: float) -> str:
        if math.isinf(value):
            return "infinite"
        if cls.check.unit == "share":
            return f"{value * 100:.4g}%"
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def raised_errors(result: ExpectationValidationResult) -> Iterator[str]:
    """The message of each error that kept an Expectation from running."""
    # Flat for an error in an Expectation, but keyed by metric for an error in a metric.
    flat = "raised_exception" in result.exception_info
    for info in [result.exception_info] if flat else result.exception_info.values():
        if info["raised_exception"]:
            yield str(info["exception_message"])


def _spelled(condition: object) -> str:
    return condition if isinstance(condition, str) else repr(condition)


def _text(
    template: str, params: Mapping[str, str], styling: Mapping[str, Any] | None = None
) -> RenderedStringTemplateContent:
    content = {"template": template, "params": dict(params), "styling": dict(styling or {})}
    return RenderedStringTemplateContent(string_template=content)


def _table(heading: str, records: Sequence[Mapping[str, Any]], key: str) -> RenderedTableContent:
    rows = [
        (record[key], listed(record["columns"], _MOST_NAMES)) for record in records[:_MOST_ROWS]
    ]
    if rest := len(records[_MOST_ROWS:]):
        rows.append((f"And {rest:,} more, in the result's details.", ""))
    return RenderedTableContent(
        header_row=[heading, "Columns"],
        table=[[_text("$text", {"text": cell}) for cell in row] for row in rows],
        styling={"body": {"classes": ["table-bordered", "table-sm", "mt-3", "w-100"]}},
    )
