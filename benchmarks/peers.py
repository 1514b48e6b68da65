"""Runs Deepchecks, Evidently or ydata-profiling in an environment of its own.

They need older libraries. Each is installed on first use, under FITGATE_PEERS or ~/.cache.
"""

import json
import os
import subprocess
import sys
import venv
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import Timing, timed

REQUIREMENTS = {
    "deepchecks": "deepchecks==0.19.1 scikit-learn<1.6 numpy<2 pandas<2.3 pyarrow<19 ipython<9",
    "evidently": "evidently==0.7.23 pandas<3 pyarrow",
    "ydata-profiling": "ydata-profiling==4.18.4 pyarrow",
}
HOME = Path(os.environ.get("FITGATE_PEERS", "~/.cache/fitgate-peers")).expanduser()
_NO_CALLS_HOME = (
    "DISABLE_DEEPCHECKS_ANONYMOUS_TELEMETRY",
    "DISABLE_LATEST_VERSION_CHECK",
    "DO_NOT_TRACK",
    "ITERATIVE_DO_NOT_TRACK",
    "YDATA_PROFILING_NO_ANALYTICS",
)


def run_peer(name: str, table: pd.DataFrame) -> Timing:
    """The peer's own time and memory, imports aside. Its answer is the highest Spearman's rho."""
    return Timing(*in_peer(name.split()[0], ["benchmarks.peers", name], [table]))


def in_peer(package: str, arguments: Sequence[str], tables: Sequence[pd.DataFrame]) -> Any:
    """The JSON that a module prints last, given its arguments and then the tables' paths."""
    home = HOME / package
    python = home / "bin" / "python"
    if not (home / "installed").exists():
        venv.create(home, with_pip=True)
        packages = [*REQUIREMENTS[package].split(), "psutil", "setuptools<80"]
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
        (home / "installed").touch()
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.parquet") for number in range(len(tables))]
        for table, path in zip(tables, paths, strict=True):
            table.to_parquet(path)
        ended = subprocess.run(
            [python, "-W", "ignore", "-m", *arguments, *paths],
            cwd=Path(__file__).parents[1],
            env=os.environ | dict.fromkeys(_NO_CALLS_HOME, "True"),
            capture_output=True,
            text=True,
        )
    if ended.returncode:
        sys.exit(ended.stderr)
    return json.loads(ended.stdout.splitlines()[-1])


def _deepchecks(table: pd.DataFrame) -> pd.DataFrame:
    from deepchecks.tabular import Dataset
    from deepchecks.tabular.suites import data_integrity

    dataset = Dataset(table, label="y", cat_features=[], label_type="binary")
    results = data_integrity().run(dataset, with_display=False).results
    return next(r.value for r in results if r.get_header() == "Feature-Feature Correlation")


def _evidently(table: pd.DataFrame) -> pd.DataFrame:
    from evidently import Report
    from evidently.metrics import CorrelationMatrix
    from evidently.presets import DataSummaryPreset

    spearman = CorrelationMatrix(kind="spearman")
    snapshot = Report([DataSummaryPreset(), spearman]).run(table)
    return snapshot.context.get_metric_result(spearman).value


def _ydata_profiling(table: pd.DataFrame, minimal: bool = False) -> pd.DataFrame:
    from ydata_profiling import ProfileReport

    # By default it would also draw a scatter plot of every pair, which takes far longer.
    spearman = {"minimal": True, "correlations": {"spearman": {"calculate": True}}}
    options = spearman if minimal else {"interactions": None}
    report = ProfileReport(table, progress_bar=False, **options)
    (matrix,) = report.get_description().correlations.values()
    return matrix.drop(index="y", columns="y")


def _highest(analyse: Callable[[pd.DataFrame], pd.DataFrame], table: pd.DataFrame) -> float:
    return float(np.triu(analyse(table).to_numpy(float), 1).max())


if __name__ == "__main__":
    analyse = {
        "deepchecks": _deepchecks,
        "evidently": _evidently,
        "ydata-profiling": _ydata_profiling,
        "ydata-profiling minimal": partial(_ydata_profiling, minimal=True),
    }
    work, given = partial(_highest, analyse[sys.argv[1]]), pd.read_parquet(sys.argv[2])
    work(given.head(500))  # loads its modules
    print(f"\n{json.dumps(timed(lambda: work(given)))}")
