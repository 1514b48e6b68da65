"""Logs the cells that were faulted, cleaned or filled, and the rows invented or left out."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fitgate.audit.runs import Run
from fitgate.audit.text import storable
from fitgate.core.results import Report
from fitgate.files import write_table
from fitgate.repair.result import FixResult
from fitgate_expectations.table.frames import column_names
from fitgate_expectations.threads import in_threads

#: The UI loads a table whole. A longer one is cut here, and is complete in a Parquet file.
SHOWN_ROWS = 10_000
INVENTED, LEFT_OUT, REPAIRED = "invented_rows", "left_out_rows", "repaired.parquet"


def log_cells(run: Run, result: FixResult) -> None:
    """The row-level artifacts of a repair. Rows are positions from 0."""
    origin = result.row_origin
    real = (origin["origin"] == "original").to_numpy()
    output_rows = np.full(result.before.rows, -1)
    output_rows[origin["parent"].to_numpy(int, na_value=-1)[real]] = np.flatnonzero(real)
    _log_long(run, "filled_cells", _filled_cells(result, output_rows, run.takes_rows))
    log_invented_rows(run, origin)
    _log_long(run, LEFT_OUT, [pa.table({"input_row": np.flatnonzero(output_rows < 0)})])
    if result.changes is not None:
        _log_cells_of(run, "cleaned_cells", run.shareable(result).changes, "old")
    if run.takes_rows:
        write_table(result.data, run.path(REPAIRED))


def log_cases(run: Run, report: Report) -> None:
    """The rows and cells at fault, if the store may have rows."""
    _log_cells_of(run, "cases", run.shareable(report).cases, "value")


def log_invented_rows(run: Run, origin: pd.DataFrame) -> None:
    """Each copied or synthetic row's position in the output, and its parents' in the input."""
    rows = origin.reset_index(drop=True).rename_axis("output_row")
    invented = rows[rows["origin"] != "original"].reset_index()
    _log_long(run, INVENTED, [pa.Table.from_pandas(invented, preserve_index=False)])


def _filled_cells(result: FixResult, output_rows: Any, with_values: bool) -> list[Any]:
    positions = {name: position for position, name in enumerate(column_names(result.data))}

    def of_column(name: str, rows: Any) -> Any:
        kept = output_rows[rows]
        cells = {
            "column": pa.repeat(storable(name), len(rows)),
            "input_row": pa.array(rows, pa.int64()),
            "output_row": pa.array(kept, mask=kept < 0),
        }
        if with_values:
            fills = _as_text(result.data.iloc[:, positions[name]].take(kept.clip(0)))
            cells["value"] = fills.take(pa.array(np.arange(len(kept)), mask=kept < 0))
        return pa.table(cells)

    return in_threads(of_column, result.filled, result.filled.values())


def _as_text(series: pd.Series) -> Any:
    is_plain = isinstance(series.dtype, np.dtype) and series.dtype.kind == "f"
    return pa.array(series if is_plain else _spelled(series)).cast(pa.large_string())


def _spelled(series: pd.Series) -> pd.Series:
    """Bytes need not be text, so they are spelled as Python does."""
    is_bytes = pd.api.types.infer_dtype(series.head(1).to_numpy(object)) == "bytes"
    return series.astype(object).map(str, "ignore") if is_bytes else series.astype(str)


def _log_cells_of(run: Run, name: str, listing: pd.DataFrame, cells: str) -> None:
    """A list whose column `cells`, if it has that, holds values of any type."""
    if len(listing):
        texts = [one for one in (cells, "column") if one in listing]
        spelled = {one: listing[one].map(lambda v: storable(str(v)), "ignore") for one in texts}
        _log_long(
            run, name, [pa.Table.from_pandas(listing.assign(**spelled), preserve_index=False)]
        )


def _log_long(run: Run, name: str, parts: Iterable[Any]) -> None:
    if tables := list(parts):
        table = pa.concat_tables(tables)
        run.table(f"{name}.json", table.slice(0, SHOWN_ROWS).to_pylist())
        if len(table) > SHOWN_ROWS:
            pq.write_table(table, run.path(f"{name}.parquet"), use_dictionary=["column", "origin"])
