"""Reading and writing a delimited file. Unlike pandas, fitgate keeps 007 a code."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.race import Race
from benchmarks.tables import correlated_table
from fitgate.files import Source, read_source, read_table, write_table

Folder = TemporaryDirectory[str]


def _file(folder: Folder, name: str = "table") -> Path:
    return Path(folder.name, f"{name}.csv")


def _saved_table(*, counts: bool = False) -> Folder:
    folder = TemporaryDirectory()  # removed once the race lets go of it
    table = correlated_table(200_000, 50, gaps=0.05)
    if counts:
        table = (table.abs() * 100).round().astype("Int64")
        table["x0"] = [f"{row % 1000:03}" for row in range(len(table))]
    write_table(table, _file(folder))
    return folder


def _same_numbers(ours: pd.DataFrame, theirs: pd.DataFrame) -> bool:
    return bool(np.allclose(ours.astype(float), theirs, rtol=1e-12, equal_nan=True))


def _filled_table() -> tuple[pd.DataFrame, Source, Folder]:
    folder = _saved_table()
    source = read_source(_file(folder))
    return source.frame.fillna(source.frame.mean()), source, folder


def _reading(cells: str, *, counts: bool) -> Race:
    return Race(
        work=f"Reading a CSV file, 200k x 50 {cells}, 5% gaps",
        peer="pandas.read_csv",
        target=round(1 / 1.5, 3),
        make=partial(_saved_table, counts=counts),
        ours=lambda folder: read_table(_file(folder)),
        theirs=lambda folder: pd.read_csv(_file(folder)),
        agree=lambda _, ours, theirs: (
            _same_numbers(ours, theirs) and (not counts or ours["x0"][7] == "007")
        ),
    )


RACES = [
    _reading("floats", counts=False),
    _reading("counts and a code", counts=True),
    Race(
        work="Writing a CSV file back with its gaps filled, 200k x 50",
        peer="DataFrame.to_csv",
        target=2,
        make=_filled_table,
        ours=lambda made: write_table(made[0], _file(made[2], "ours"), source=made[1]),
        theirs=lambda made: made[0].to_csv(_file(made[2], "theirs"), index=False),
        agree=lambda made, *_: _same_numbers(
            *(pd.read_csv(_file(made[2], name)) for name in ("ours", "theirs"))
        ),
    ),
]
