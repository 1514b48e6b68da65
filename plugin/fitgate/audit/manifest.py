"""`record.json`: what a run was given and what it gave, in the form that `verify` compares."""

from __future__ import annotations

import json
import warnings
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from mlflow.entities import Dataset, DatasetInput, InputTag

from fitgate.audit.digests import digest_table, digest_values
from fitgate.audit.environment import environment
from fitgate.audit.mlflow_internals import DATASET_CONTEXT_TAG
from fitgate.audit.privacy import OBSERVE_A_CELL
from fitgate.audit.runs import Run
from fitgate.audit.text import safe_value
from fitgate.core.json_values import jsonable
from fitgate.core.results import Report
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.repair.result import FixResult
from fitgate.repair.versions import versioned
from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.table.frames import is_spark_frame
from fitgate_expectations.threads import in_threads

if TYPE_CHECKING:
    from fitgate.repair.recipe import Recipe

MANIFEST = "record.json"
SUITE = "suite.json"
#: The tags of a run that `verify` can replay.
INPUT_DIGEST, OUTPUT_DIGEST = "fitgate.input_digest", "fitgate.output_digest"
_LONGEST_SCHEMA = 60_000
# A run keeps the summary of its reference, so this check cannot be replayed.
_NEEDS_OTHER_ROWS = "overlap"


def log_manifest(
    run: Run, command: str, table: Table, settings: Settings, result: Report | FixResult, suite: Any
) -> None:
    """Log `record.json`, and the tables' digests as tags and datasets. `suite` is JSON values."""
    first = result.before if isinstance(result, FixResult) else result
    shared = run.shareable(result)
    entries = {"input": table_entry(table.given, first.rows), "output": output_entry(shared)}
    run.dataset(lineage(table.name, entries["input"], first.kinds, table.path, "input"))
    if isinstance(result, FixResult):
        after = result.after
        run.dataset(lineage(after.source, entries["output"], after.kinds, None, "output"))
        if (real := _real_rows(result, table)) is not None:
            entries["real_rows"] = repaired_entry(real)
    if table.path:  # MLflow's datasets keep only the first source of a name and digest
        run.tags({"fitgate.input_path": table.path})
    if suite is not None:
        run.stored(SUITE, suite)
    run.tags({INPUT_DIGEST: entries["input"]["digest"], OUTPUT_DIGEST: entries["output"]["digest"]})
    hidden = () if run.takes_rows else {*settings.ids, *settings.ignore}
    run.stored(
        MANIFEST,
        {
            **versioned(),
            "command": command,
            "settings": vars(settings),
            "own_suite": suite is not None,
            "environment": environment(),
            **{name: _without(entry, hidden) for name, entry in entries.items()},
        },
    )


def table_entry(table: Any, rows: int) -> dict[str, Any]:
    """A table's size and digests."""
    digest = digest_table(table)
    return {"digest": digest.table, "rows": rows, "columns": digest.columns}


def repaired_entry(table: Any, rows: int | None = None) -> dict[str, Any]:
    """`table_entry`, with the `figures` that stand in for a digest where rounding may differ."""
    entry = table_entry(table, len(table) if rows is None else rows)
    if is_spark_frame(table):
        return {**entry, "figures": {}}
    waves = np.cos(np.arange(len(table)))
    moments = in_threads(lambda item: _moments(item[1], waves), table.items())
    figures = {name: its for name, its in zip(entry["columns"], moments, strict=True) if its}
    return {**entry, "figures": jsonable(figures)}


def output_entry(result: Report | FixResult) -> dict[str, Any]:
    """A result's digest and figures."""
    if isinstance(result, FixResult):
        return repaired_entry(result.data, result.after.rows)
    observed: dict[str, list[Any]] = {}
    for measured in result.measurements:
        if measured.check not in (*OBSERVE_A_CELL, _NEEDS_OTHER_ROWS):
            observed.setdefault(measured.check, []).append(jsonable(measured.observed))
    findings = findings_digest(map(vars, result.findings))
    digest = digest_values([result.passed, findings, sorted(observed.items())])
    return {"digest": digest, "findings": findings, "figures": observed}


def findings_digest(findings: Iterable[Mapping[str, Any]]) -> str:
    """The digest of each finding's check, severity and columns."""
    replayable = (f for f in findings if f["check"] != _NEEDS_OTHER_ROWS)
    return digest_values(sorted([f["check"], f["severity"], *f["columns"]] for f in replayable))


def transformed(recipe: Recipe, table: Any) -> Any:
    """What a repair makes of its own training table, which holds no news to warn of."""
    with warnings.catch_warnings(action="ignore"):
        return recipe.transform(table)


def lineage(
    name: str, entry: Mapping[str, Any], kinds: Mapping[str, str], uri: str | None, context: str
) -> DatasetInput:
    """A table as an MLflow dataset: its name, digest, size and kinds, and none of its cells."""
    columns = [{"name": column, "type": kind} for column, kind in kinds.items()]
    schema = json.dumps({"mlflow_colspec": columns})
    dataset = Dataset(
        safe_value(name)[:250],
        entry["digest"],
        "code" if not uri else uri.partition("://")[0] if "://" in uri else "local",
        json.dumps({"uri": uri} if uri else {"tags": {}}),
        schema if len(schema) <= _LONGEST_SCHEMA else None,
        json.dumps({"num_rows": entry["rows"], "num_elements": entry["rows"] * len(kinds)}),
    )
    return DatasetInput(dataset, [InputTag(DATASET_CONTEXT_TAG, context)])


def _real_rows(result: FixResult, table: Table) -> pd.DataFrame | None:
    """What the stored repair makes of the rows that were kept, unless that is the output itself."""
    if is_spark_frame(result.data):
        return None
    real = (result.row_origin["origin"] == "original").to_numpy()
    rows = result.row_origin["parent"][real].to_numpy(int)
    if result.changes is not None:  # new data is not cleaned
        return transformed(result.recipe, table.given).take(np.sort(rows))
    in_order = real.all() and (np.diff(rows) > 0).all()
    return None if in_order else result.data.take(np.flatnonzero(real)[np.argsort(rows)])


def _without(entry: Mapping[str, Any], hidden: Collection[str]) -> Mapping[str, Any]:
    """A table's entry with nothing but the names of some columns."""
    if "columns" not in entry:
        return entry
    columns = {name: None if name in hidden else its for name, its in entry["columns"].items()}
    figures = {name: its for name, its in entry.get("figures", {}).items() if name not in hidden}
    return {**entry, "columns": columns, "figures": figures}


def _moments(series: pd.Series, waves: Any) -> list[float]:
    """A float column's mean, its spread, and a mean that changes if rows change places."""
    if series.dtype.kind != "f":
        return []
    values = series.to_numpy(float, na_value=np.nan)
    finite = np.isfinite(values)
    if not finite.all():
        values, waves = values[finite], waves[finite]
    if len(values) < FEWEST_SHARING_ROWS:
        return []
    with np.errstate(all="ignore"):
        deviations = values - (mean := values.mean())
        sums = np.einsum("i,i", deviations, deviations), np.einsum("i,i", deviations, waves)
        return [mean, np.sqrt(sums[0] / len(values)), sums[1] / len(values)]
