"""What must stay cheap: growth with the rows, memory, start-up, and one row at serving time."""

import os
import socket
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

import fitgate
from benchmarks.markdown import header, row, verdict
from benchmarks.tables import labelled_table
from benchmarks.timing import timed, watched
from benchmarks.version_0_1 import earlier_python
from fitgate.files import write_table

COMMAND = Path(sys.executable).with_name("fitgate")

_TIME_WIDE_FIX = """
import time, fitgate, pandas
table = pandas.read_parquet("wide.parquet")
fitgate.fix(table.iloc[:, -40:], "y", track=False)  # compiles the kernels and loads the modules
start = time.perf_counter()
fitgate.fix(table, "y", track=False)
print(time.perf_counter() - start)
"""

#: What was measured, its value, its limit and their unit.
Budget = tuple[str, float, float, str]


def lines(word: str = "") -> Iterator[str]:
    """The table of the budgets, or of those whose function's name has this word."""
    yield header("Budget", "Measured", "Limit", "Result")
    for measure in (growth, from_a_file, beside_0_1, start_up, one_row):
        with TemporaryDirectory() as folder, chdir(folder):
            for title, value, limit, unit in measure() if word in measure.__name__ else ():
                yield row(title, f"{value:.3g}{unit}", f"{limit:.3g}{unit}", verdict(value < limit))


def growth() -> Iterator[Budget]:
    small, large = (labelled_table(rows, 50, 0.05) for rows in (100_000, 1_000_000))
    for name, limit in (("check", 5), ("fix", 12)):
        work = partial(getattr(fitgate, name), target="y", track=False)
        work(small)
        short, long = timed(partial(work, small)), watched(partial(work, large))
        yield f"`{name}`, 1M x 50, 5% gaps", long.seconds, limit, " s"
        yield f"`{name}`, that time over 100k x 50's", long.seconds / short.seconds, 13, "x"
        peak = 1 + long.peak_bytes / large.memory_usage().sum()
        yield f"`{name}`, peak memory on 1M x 50 with the table, over the table", peak, 3.5, "x"


def from_a_file() -> Iterator[Budget]:
    def peak_bytes(*arguments: str) -> int:
        command, peak = psutil.Popen([COMMAND, *arguments], stdout=subprocess.DEVNULL), 0
        while command.poll() is None:
            peak = max(peak, command.memory_info().rss)
            time.sleep(0.005)
        assert command.returncode in (0, 1)
        return peak

    table = labelled_table(1_000_000, 50, 0.05)
    for name, rows in (("small", 500), ("large", None)):
        write_table(table[:rows], f"{name}.csv")
    for name, *output in (["check"], ["fix", "-o", "out.csv"]):
        small, large = (
            peak_bytes(name, f"{size}.csv", "--target", "y", *output) for size in ("small", "large")
        )
        title = f"`fitgate {name}`, recorded, 1M x 50: peak memory beyond 500 rows', over the table"
        yield title, (large - small) / table.memory_usage().sum(), 3.5, "x"


def beside_0_1() -> Iterator[Budget]:
    pythons = [sys.executable], earlier_python()

    def share(title: str, seconds: Callable[[list[str]], float]) -> Budget:
        now, then = map(seconds, pythons)
        return (
            f"{title}, over version 0.1's time ({now:.3g} s and {then:.3g} s)",
            now / then,
            1 / 3,
            "x",
        )

    def from_csv_to_csv(python: list[str]) -> float:
        command = [*python, "-m", "fitgate", "fix", "long.csv", "--target", "y", "--no-track"]
        run = partial(subprocess.run, [*command, "-o", "out.csv"], capture_output=True, check=True)
        return min(watched(run).seconds for _ in range(3))

    write_table(labelled_table(200_000, 50, 0.05), "long.csv")
    yield share("`fitgate fix`, 200k x 50 from CSV to CSV", from_csv_to_csv)
    for rows, columns in ((60, 2_000), (2_000, 1_000)):
        labelled_table(rows, columns, 0.05).to_parquet("wide.parquet")
        yield share(
            f"`fix`, {rows:,} x {columns:,}, 5% gaps",
            lambda python: float(subprocess.check_output([*python, "-c", _TIME_WIDE_FIX])),
        )


def start_up() -> Iterator[Budget]:
    def seconds(*command: object, **variables: str) -> float:
        run = partial(subprocess.run, command, env=os.environ | variables, capture_output=True)
        ended = timed(run)
        assert not ended.answer.stderr or ended.answer.returncode == 3, ended.answer.stderr
        return ended.seconds

    def best(*command: object) -> float:
        return min(seconds(*command) for _ in range(3))

    labelled_table(500, 10, 0.05).to_csv("small.csv", index=False)
    check = (COMMAND, "check", "small.csv", "--target", "y")
    fix = (COMMAND, "fix", *check[2:], "-o", "out.csv")
    pandas = best(sys.executable, "-c", "import pandas")
    yield "`fitgate --help`, against `import pandas`", best(COMMAND, "--help"), pandas, " s"
    title = "A small `fitgate check --no-track`, against 4 times `import pandas`"
    yield title, best(*check, "--no-track"), 4 * pandas, " s"
    mlflow = best(sys.executable, "-c", "import mlflow")
    title = "A small recorded `fitgate check`, against twice `import mlflow`"
    yield title, best(*check), 2 * mlflow, " s"
    for command in (check, fix):
        first = seconds(*command, NUMBA_CACHE_DIR=f"kernels of {command[1]}")
        yield f"Compiling, in the first `fitgate {command[1]}`", first - best(*command), 5, " s"
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        down = f"http://127.0.0.1:{unserved.getsockname()[1]}"
        yield (
            "`fitgate fix` with the server down",
            seconds(*fix, MLFLOW_TRACKING_URI=down),
            15,
            " s",
        )


def one_row() -> Iterator[Budget]:
    table = labelled_table(5_000, 30, 0.05).assign(shop=list("abcde") * 1_000)
    features = table.drop(columns="y")
    request = features[features.isna().any(axis=1)].head(1)
    transformers = {
        "the result of `fix`": fitgate.fix(table, "y", track=False),
        "`Repair`": fitgate.Repair().fit(features),
        "`AutoSpearman`": fitgate.AutoSpearman().fit(features),
        "`BayesianImputer`": fitgate.BayesianImputer().fit(features),
        "`NeighborImputer`": fitgate.NeighborImputer().fit(features),
    }
    for name, transformer in transformers.items():
        times = timeit.repeat(partial(transformer.transform, request), number=1, repeat=301)
        yield f"One row of 31 columns through {name}, median", sorted(times)[150] * 1e3, 2, " ms"
