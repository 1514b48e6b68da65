"""Evidently's drift preset with its defaults. This runs in Evidently's own environment."""

import json
import sys

import pandas as pd

from benchmarks.timing import timed


def drifted(reference: pd.DataFrame, batch: pd.DataFrame) -> list[str] | None:
    """The columns whose drift test fails, or None if Evidently raises an error."""
    from evidently import Report
    from evidently.presets import DataDriftPreset

    try:
        tests = (
            Report([DataDriftPreset()], include_tests=True).run(batch, reference).dict()["tests"]
        )
    except Exception:
        return None
    failed = (test["metric_config"]["params"] for test in tests if test["status"] == "FAIL")
    return sorted(params["column"] for params in failed if "column" in params)


if __name__ == "__main__":
    tables = map(pd.read_parquet, sys.argv[2:])
    pairs = zip(tables, tables, strict=True)
    if sys.argv[1] == "time":
        (pair,) = pairs
        drifted(*(table.head(2_000) for table in pair))  # loads its modules
        print(f"\n{json.dumps(timed(lambda: drifted(*pair)))}")
    else:
        print(f"\n{json.dumps([drifted(*pair) for pair in pairs])}")
