"""Reads back from a GX suite the options of `check` and `fix` that it stands for."""

from collections.abc import Mapping, Sequence
from typing import Any

from great_expectations.core.expectation_suite import ExpectationSuite
from great_expectations.expectations.metadata_types import FailureSeverity

from fitgate.gate.gx.suites import IGNORED
from fitgate_expectations.gx.base import FitgateExpectation, TableExpectation

_SHARED = ("target", "target_kind", "method", "gaps", "decimal", "date_format")


def suite_options(
    suite: ExpectationSuite, names: Sequence[str], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The suite's target, kinds, strictest limits and unjudged columns, overruled by `given`.

    `names` are the table's columns. Suite parameters must have been filled in.
    """
    ours = [one for one in suite.expectations if isinstance(one, FitgateExpectation)]
    options: dict[str, Any] = {"kinds": {}}
    for one in sorted(ours, key=lambda one: -one.limit):
        options["kinds"] |= one.kinds or {}
        fields = {"target": getattr(one, "column", None), **vars(one)}
        options |= {name: fields[name] for name in _SHARED if fields.get(name)}
        critical = one.severity == FailureSeverity.CRITICAL and one.check.critical_limit
        for limit in (one.check.limit, critical):
            if limit and limit.option:
                options[limit.option] = one.limit
    ignored = [name for name in suite.meta.get(IGNORED, ()) if name in names]
    claimed = {*given.get("ids", ()), *given.get("keep", ())}
    options = {**options, "ignore": [name for name in ignored if name not in claimed], **given}

    tables = [one for one in ours if isinstance(one, TableExpectation)]
    selecting = [one for one in tables if one.check.name in ("correlation", "vif")]
    settled = {options.get("target"), *options["ignore"]}
    features = [name for name in names if name not in settled]
    unjudged = _outside(selecting or tables, features)
    allowed = _outside([one for one in tables if one.check.name == "leakage"], features)
    ids = list(dict.fromkeys((*given.get("ids", ()), *unjudged)))
    return {"allow_leak": [name for name in allowed if name not in ids], **options, "ids": ids}


def _outside(expectations: Sequence[TableExpectation], names: Sequence[str]) -> list[str]:
    """The columns that none of these Expectations looks at, if there are any Expectations."""
    judged: set[str] = set()
    for one in expectations:
        judged |= set(names if one.columns is None else one.columns) - set(one.exclude or ())
    return [name for name in names if name not in judged] if expectations else []
