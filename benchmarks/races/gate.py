"""The whole default gate and repair, beside one pandas matrix and beside other tools' checks."""

from functools import partial

import numpy as np
import pandas as pd

import fitgate
from benchmarks.peers import run_peer
from benchmarks.race import Race
from benchmarks.tables import count_table, labelled_table, loose_table

PEERS = {
    "deepchecks": "Deepchecks' integrity suite",
    "evidently": "Evidently's data summary and Spearman matrix",
    "ydata-profiling": "ydata-profiling's profile, without scatter plots",
    "ydata-profiling minimal": "ydata-profiling's minimal profile and Spearman matrix",
}
TABLES = {"floats": labelled_table, "skewed counts": count_table, "loose floats": loose_table}


def worst_correlation(report: fitgate.Report) -> float:
    return next(found.observed for found in report.measurements if found.check == "correlation")


def gate(table: pd.DataFrame) -> float:
    """The worst correlation that the gate finds, while it runs all of its other checks too."""
    return worst_correlation(fitgate.check(table, "y", track=False))


def repair(table: pd.DataFrame) -> float:
    """The same, before a whole repair with its proof."""
    return worst_correlation(fitgate.fix(table, "y", track=False).before)


RACES = [
    *(
        Race(
            f"{work}, 50k x 30 {title}, 5% gaps",
            "one pandas Spearman matrix",
            target,
            partial(make, 50_000, 30, 0.05),
            ours,
            lambda table: table.drop(columns="y").corr("spearman"),
            lambda _, ours, theirs: np.isclose(ours, np.abs(np.triu(theirs, 1)).max()),
        )
        for work, ours, target in (("The whole gate", gate, 8), ("`fix`", repair, 2))
        for title, make in TABLES.items()
    ),
    *(
        Race(
            "The whole gate, 50k x 30",
            title,
            25 if name == "deepchecks" else 10,
            partial(labelled_table, 50_000, 30),
            gate,
            partial(run_peer, name),
            lambda _, ours, theirs: abs(ours - theirs) < 0.01,  # Deepchecks samples 10,000 rows
        )
        for name, title in PEERS.items()
    ),
]
