"""The one GX metric behind every Expectation: a batch's lazy profile.

GX resolves a metric once per batch, row condition and reading, so Expectations share whatever the
profile has computed. The work itself happens in `_validate`, where an error fails only its own
Expectation; an error inside a metric is retried three times and spoils the other metrics.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from great_expectations.execution_engine.execution_engine import ExecutionEngine
from great_expectations.execution_engine.pandas_execution_engine import PandasExecutionEngine
from great_expectations.execution_engine.sparkdf_execution_engine import SparkDFExecutionEngine
from great_expectations.execution_engine.sqlalchemy_execution_engine import (
    SqlAlchemyExecutionEngine,
)
from great_expectations.expectations.metrics.metric_provider import metric_value
from great_expectations.expectations.metrics.table_metric_provider import TableMetricProvider

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.table.conventions import Conventions
from fitgate_expectations.table.frames import as_frame

PROFILE_METRIC = "table.fitgate_profile"
#: The fields that say how a table is read.
READING_KEYS = ("kinds", "gaps", "decimal", "date_format")

#: Profiles that a caller already holds, for the whole of an engine's one batch.
known_profiles: WeakKeyDictionary[ExecutionEngine[Any], Profile] = WeakKeyDictionary()


class TableProfile(TableMetricProvider):
    """Gives a function that returns the batch's profile."""

    metric_name = PROFILE_METRIC
    value_keys = READING_KEYS

    @metric_value(engine=PandasExecutionEngine)
    def _pandas(cls, **call: Any) -> Callable[[], Profile]:
        return _deferred(lambda rows, kinds, how: FrameProfile(as_frame(rows), kinds, how), **call)

    @metric_value(engine=SparkDFExecutionEngine)
    def _spark(cls, **call: Any) -> Callable[[], Profile]:
        from fitgate_expectations.engines.spark.profile import SparkProfile
        from fitgate_expectations.engines.spark.rows import Rows

        return _deferred(
            lambda rows, kinds, how: SparkProfile(Rows.of(rows).keyed(0), kinds, 0, how), **call
        )

    @metric_value(engine=SqlAlchemyExecutionEngine)
    def _sqlalchemy(cls, **call: Any) -> Callable[[], Profile]:
        from fitgate_expectations.engines.sql.profile import SqlProfile

        connect = call["execution_engine"].get_connection
        return _deferred(lambda rows, kinds, how: SqlProfile(rows, connect, kinds, how), **call)


def _deferred(
    make: Callable[[Any, Mapping[str, str] | None, Conventions], Profile],
    execution_engine: ExecutionEngine[Any],
    metric_domain_kwargs: dict[str, Any],
    metric_value_kwargs: dict[str, Any],
    **_: Any,
) -> Callable[[], Profile]:
    kinds, gaps, decimal, date_format = map(metric_value_kwargs.get, READING_KEYS)
    how = Conventions(tuple(gaps or ()), decimal, date_format)
    known = known_profiles.get(execution_engine)
    whole_table = not metric_domain_kwargs.get("row_condition")
    if (
        known
        and whole_table
        and (kinds or {}).items() <= known.kinds.items()
        and known.conventions.covers(how)
    ):
        return lambda: known
    return cache(
        lambda: make(execution_engine.get_domain_records(metric_domain_kwargs), kinds, how)
    )
