"""The default gate as a GX suite, and users' own suites."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from great_expectations.core.expectation_suite import ExpectationSuite
from great_expectations.exceptions.exceptions import GreatExpectationsError
from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

from fitgate.core.settings import Settings
from fitgate.gate.plan import plan
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.gx import EXPECTATIONS
from fitgate_expectations.gx.metric import READING_KEYS

#: The key, in a suite's `meta`, of the columns to ignore.
IGNORED = "fitgate_ignore"


def gate_suite(settings: Settings, name: str) -> ExpectationSuite:
    """The default gate, as a suite."""
    classes = {one.check.name: one for one in EXPECTATIONS}
    reading: dict[str, Any] = {name: getattr(settings, name) or None for name in READING_KEYS}
    expectations = []
    for one in plan(settings):
        expectation = classes[one.check.name]
        fields = expectation.fields_for(one.exclude, one.options)
        fields |= {expectation.limit_key: one.threshold, "severity": one.severity}
        expectations.append(expectation(**reading, **fields))
    # An Expectation excludes ids and ignored columns alike, but a repair carries only the ids.
    meta = {IGNORED: list(settings.ignore)} if settings.ignore else None
    return ExpectationSuite(name, expectations, meta=meta)


def open_suite(suite: ExpectationSuite | str | PathLike[str]) -> ExpectationSuite:
    """A suite, or the JSON file of one. GX would skip an Expectation it cannot load; this fails."""
    if not isinstance(suite, ExpectationSuite):
        try:
            stored = json.loads(Path(suite).read_text("utf-8-sig"))
            expectations = [
                ExpectationConfiguration(**configuration | {"id": None}).to_domain_obj()
                for configuration in stored["expectations"]
            ]
            suite = ExpectationSuite(stored["name"], expectations, stored.get("suite_parameters"))
        except (OSError, ValueError, LookupError, TypeError, GreatExpectationsError) as error:
            raise FitgateError(
                f"Cannot load the suite {suite}: {error}. Pass a suite's JSON file as GX stores it."
            ) from error
    if not suite.expectations:
        raise FitgateError(
            f"The suite {suite.name!r} is empty, so it cannot fail. Add Expectations."
        )
    return suite
