"""Reads a checkpoint's result: each validation's suite, verdict and rows."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import pandas as pd
from great_expectations.checkpoint.checkpoint import CheckpointResult
from great_expectations.core.expectation_suite import ExpectationSuite
from great_expectations.validator.metric_configuration import MetricConfiguration
from great_expectations.validator.metrics_calculator import MetricsCalculator

from fitgate.core.results import Report
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.gate.gx.results import read_results
from fitgate.gate.gx.suite_options import suite_options
from fitgate.gate.opening import open_table
from fitgate.gate.verdicts import Verdicts
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Finding
from fitgate_expectations.gx.runner import validate

_FILE_ARGUMENTS = ("filepath_or_buffer", "path", "path_or_buf", "io")


@dataclass(frozen=True)
class Validation:
    """One validation definition of a checkpoint, and its result."""

    checkpoint: str
    definition: Any
    result: Any
    has_figures: bool = True

    @property
    def name(self) -> str:
        return str(self.definition.name)

    @property
    def tags(self) -> dict[str, str]:
        """Names alone: a batch's spec may hold a query, a signed URL or a password."""
        return {
            "gx.checkpoint": self.checkpoint,
            "gx.validation": self.name,
            "gx.suite": self.result.suite_name,
            "gx.batch": self.result.batch_id,
        }

    @property
    def suite(self) -> ExpectationSuite:
        """The suite as it ran, with its parameters filled in."""
        ran = [result.expectation_config.to_domain_obj() for result in self.result.results]
        expectations = [one.copy(update={"id": None, "batch_id": None}) for one in ran]
        return ExpectationSuite(
            self.result.suite_name, expectations, meta=self.definition.suite.meta
        )

    @cached_property
    def _results(self) -> Any:
        """GX drops every figure from a BOOLEAN_ONLY result, so that batch is validated again."""
        if self.has_figures:
            return self.result.results
        return validate(self._engine, [one.expectation_config for one in self.result.results])

    def verdicts(self) -> Verdicts:
        """What its Expectations found."""
        verdicts = read_results(self._results)
        if not self.result.results:
            seen = "The suite is empty, so it cannot fail."
            verdicts.findings.append(Finding("suite", "empty", (), seen, "Add Expectations."))
        return verdicts

    def report(self, fail_on: str) -> Report:
        """The findings, in a report that knows nothing of the table."""
        return self.verdicts().report(self.definition.asset.name, fail_on)

    def open(self, **options: Any) -> tuple[Table, Settings]:
        """The very rows that were validated, and the suite's settings under `options`."""
        held = self._engine.batch_manager.batch_data_cache.get(self.result.batch_id)
        frame = getattr(held, "dataframe", None)
        if not isinstance(frame, pd.DataFrame):
            raise FitgateError(
                f"RepairAction needs a pandas batch, and {self.name!r} has another kind. "
                "Read its rows, and pass them to `fitgate.fix`."
            )
        settings = Settings(**suite_options(self.suite, list(map(str, frame.columns)), options))
        table = open_table(frame, settings)
        name = self.definition.asset.name
        return replace(table, name=name, path=self._file, tags=self.tags), settings

    def shape(self) -> tuple[int, list[str]]:
        """The batch's number of rows and its columns, from the engine that holds it."""
        calculator, domain = MetricsCalculator(self._engine), {"batch_id": self.result.batch_id}
        wanted = [MetricConfiguration(f"table.{what}", domain) for what in ("row_count", "columns")]
        found, _ = calculator.compute_metrics(wanted)  # a broken query gives neither
        rows, names = (found.get(metric.id) for metric in wanted)
        return cast(int, rows or 0), list(map(str, cast(list[Any], names or [])))

    @property
    def _file(self) -> str | None:
        """The batch's local file: one of a folder, or the first argument of a pandas reader."""
        named = [getattr(self.definition.asset, name, None) for name in _FILE_ARGUMENTS]
        paths = [self.result.meta["batch_spec"].get("path"), *named]
        return next(
            (str(Path(path).absolute()) for path in paths if path and "://" not in str(path)), None
        )

    @property
    def _engine(self) -> Any:
        return self.definition.data_source.get_execution_engine()


def validations(checkpoint_result: CheckpointResult) -> Iterator[Validation]:
    """Each validation that has a result."""
    results = {r.meta["validation_id"]: r for r in checkpoint_result.run_results.values()}
    chosen = checkpoint_result.checkpoint_config.result_format
    has_figures = (
        chosen["result_format"] if isinstance(chosen, dict) else chosen
    ) != "BOOLEAN_ONLY"
    for definition in checkpoint_result.checkpoint_config.validation_definitions:
        if definition.id in results:
            yield Validation(
                checkpoint_result.name, definition, results[definition.id], has_figures
            )
        else:
            logging.getLogger("fitgate").warning(
                "GX kept no result of the validation %r, since a later one has the same suite and "
                "batch. Give it a suite or an asset of its own.",
                definition.name,
            )
