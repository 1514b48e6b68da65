"""Summarising a reference and judging a batch against it, beside Evidently."""

import pandas as pd

import fitgate
from benchmarks.peers import in_peer
from benchmarks.race import Race
from benchmarks.tables import correlated_table
from benchmarks.timing import Timing


def tables() -> list[pd.DataFrame]:
    """A reference, and a batch in which one column has moved."""
    both = correlated_table(200_000, 30)
    return [both[:100_000], both[100_000:].assign(x0=lambda batch: batch["x0"] + 0.5)]


def drifted(pair: list[pd.DataFrame]) -> list[str]:
    findings = fitgate.check(pair[1], against=pair[0], track=False).findings
    return sorted(name for finding in findings for name in finding.columns)


RACES = [
    Race(
        "Drift between two tables, 100k x 30",
        "Evidently's drift preset",
        20,
        tables,
        drifted,
        lambda pair: Timing(*in_peer("evidently", ["benchmarks.drift_peer", "time"], pair)),
        lambda _, ours, theirs: ours == theirs == ["x0"],
    )
]
