"""`record.json`: what a run was given and what it gave, in the form that `verify` compares."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag
from mlflow.utils.mlflow_tags import MLFLOW_DATASET_CONTEXT

from fitgate.audit.digests import digest_table, digest_values
from fitgate.audit.text import safe_value
from fitgate.core.json_values import jsonable
from fitgate.core.results import Report
from fitgate.repair.result import FixResult
from fitgate_expectations.table.frames import is_spark_frame
from fitgate_expectations.threads import in_threads

MANIFEST = "record.json"
SUITE = "suite.json"
#: The tag of a run that `verify` can replay.
INPUT_DIGEST = "fitgate.input_digest"
_LONGEST_SCHEMA = 60_000


def table_entry(table: Any, rows: int) -> dict[str, Any]:
    """A table's size and digests."""
    digest = digest_table(table)
    return {"digest": digest.table, "rows": rows, "columns": digest.columns}


def output_entry(result: Report | FixResult) -> dict[str, Any]:
    """A result's digest, and the `figures` that stand in for it where rounding may differ."""
    if isinstance(result, FixResult):
        entry = table_entry(result.data, result.after.rows)
        if is_spark_frame(result.data):
            return {**entry, "figures": {}}
        waves = np.cos(np.arange(len(result.data)))
        moments = in_threads(lambda item: _moments(item[1], waves), result.data.items())
        figures = {name: its for name, its in zip(entry["columns"], moments, strict=True) if its}
        return {**entry, "figures": jsonable(figures)}
    findings = sorted([f.check, f.severity, *f.columns] for f in result.findings)
    observed: dict[str, list[Any]] = {}
    for measured in result.measurements:
        observed.setdefault(measured.check, []).append(jsonable(measured.observed))
    digest = digest_values([result.passed, findings, sorted(observed.items())])
    return {"digest": digest, "findings": digest_values(findings), "figures": observed}


def lineage(
    name: str, entry: Mapping[str, Any], kinds: Mapping[str, str], uri: str | None, context: str
) -> DatasetInput:
    """A table as an MLflow dataset: its name, digest, size and kinds, and none of its cells."""
    columns = [{"name": column, "type": kind} for column, kind in kinds.items()]
    schema = json.dumps({"mlflow_colspec": columns})
    dataset = Dataset(
        safe_value(name)[:250],
        entry["digest"],
        "local" if uri else "code",
        json.dumps({"uri": uri} if uri else {"tags": {}}),
        schema if len(schema) <= _LONGEST_SCHEMA else None,
        json.dumps({"num_rows": entry["rows"], "num_elements": entry["rows"] * len(kinds)}),
    )
    return DatasetInput(dataset, [InputTag(MLFLOW_DATASET_CONTEXT, context)])


def _moments(series: pd.Series, waves: Any) -> list[float]:
    """A float column's mean, its spread, and a mean that changes if rows change places."""
    if series.dtype.kind != "f":
        return []
    values = series.to_numpy(float, na_value=np.nan)
    finite = np.isfinite(values)
    if not finite.all():
        values, waves = values[finite], waves[finite]
    if not len(values):
        return []
    with np.errstate(all="ignore"):
        deviations = values - (mean := values.mean())
        sums = np.einsum("i,i", deviations, deviations), np.einsum("i,i", deviations, waves)
        return [mean, np.sqrt(sums[0] / len(values)), sums[1] / len(values)]
