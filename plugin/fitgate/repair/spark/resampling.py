"""Over- and under-sampling that meets each class's quota exactly, all on the executors."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from pyspark.sql import functions

from fitgate_expectations.engines.spark.rows import KEY, Rows

#: The column that is 0 for a real row, and counts its copies from 1.
COPY = "copy"
# A class is put in order in this many parts, so that no one task has to sort it.
_PARTS = 1024


def resampled(
    rows: Rows, labelled: Rows, target: str, quotas: Collection[int], ids: Sequence[str]
) -> Rows:
    """The rows, with each class brought within the range of `quotas`. A copy has no `ids`.

    A class's rows stand in the order of their keys, and its quota is spread evenly along them.
    `labelled` has the same keys and labels as `rows`, but is cheaper to read.
    """
    placing = (f"{rows.measurable(target)} AS label", f"pmod({KEY}, {_PARTS}) AS part")
    parts = labelled.frame.selectExpr(*placing).groupBy("label", "part").count()
    starts = parts.selectExpr(
        "label",
        "part",
        "sum(`count`) OVER (PARTITION BY label ORDER BY part) - `count` AS start",
        "sum(`count`) OVER (PARTITION BY label) AS size",
    )
    placed = rows.frame.selectExpr("*", *placing).join(starts, ["label", "part"])
    place = f"start + row_number() OVER (PARTITION BY label, part ORDER BY {KEY})"
    quota = f"greatest({min(quotas)}L, least({max(quotas)}L, size))"
    placed = placed.selectExpr("*", f"{place} AS place", f"{quota} AS quota")
    picked = placed.selectExpr(
        "*", "place * quota DIV size - (place - 1) * quota DIV size AS times"
    )
    repeated = picked.where("times > 0").selectExpr(
        *rows.frame.columns, f"explode(sequence(0, times - 1)) AS {COPY}"
    )
    changes = {alias: f"IF({COPY} = 0, {alias}, NULL)" for alias in map(rows.aliases.get, ids)}
    changes[KEY] = f"IF({COPY} = 0, {KEY}, xxhash64({KEY}, {COPY}))"
    frame = repeated.withColumns({str(at): functions.expr(sql) for at, sql in changes.items()})
    return replace(rows, frame=frame)
