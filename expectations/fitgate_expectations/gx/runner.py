"""Runs a GX suite on a table in hand, without a data context.

A context would replace the user's current one, mix up the batches of threads that share it, and
hash the whole frame twice.
"""

from typing import Any

from great_expectations.core.expectation_suite import ExpectationSuite
from great_expectations.core.expectation_validation_result import ExpectationValidationResult
from great_expectations.execution_engine.execution_engine import ExecutionEngine
from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine
from great_expectations.execution_engine.sparkdf_execution_engine import SparkDFExecutionEngine
from great_expectations.validator.validator import Validator

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.gx.metric import known_profiles


class _QuietValidator(Validator):
    def _determine_progress_bars(self) -> bool:
        return False


def run_suite(suite: ExpectationSuite, profile: Profile) -> list[ExpectationValidationResult]:
    """One result per Expectation, in no particular order. They reuse and fill `profile`."""
    engine = _engine_holding(profile)
    known_profiles[engine] = profile
    try:
        return validate(engine, suite.expectation_configurations, suite.suite_parameters)
    finally:
        # The engine is in a reference cycle, which would keep the table alive until a collection.
        del known_profiles[engine]
        engine.batch_manager.batch_data_cache.clear()


def validate(
    engine: ExecutionEngine[Any], configurations: list[Any], parameters: Any = None
) -> list[ExpectationValidationResult]:
    """One result per Expectation, with its figures, on a batch that the engine holds."""
    validator = _QuietValidator(engine)
    resolved = validator.process_expectations_for_validation(configurations, parameters)
    return validator.graph_validate(resolved, {"result_format": "BASIC"})


def _engine_holding(profile: Profile) -> ExecutionEngine[Any]:
    if isinstance(profile, FrameProfile):
        local = PandasExecutionEngine(caching=False)
        local.load_batch_data("table", profile.frame)
        return local
    from fitgate_expectations.engines.spark.profile import SparkProfile

    assert isinstance(profile, SparkProfile)
    frame = profile.rows.data
    # By default GX caches the frame, and never lets go of it.
    spark = SparkDFExecutionEngine(spark=frame.sparkSession, persist=False, caching=False)
    spark.load_batch_data("table", frame)
    return spark
