"""`python -m benchmarks.vif_calibration [TABLES]`: how often independent columns fail VIF.

Each table has just enough rows to be assessed, which is where chance failures are likeliest.
"""

import sys
from itertools import count

import numpy as np
import pandas as pd

from benchmarks.markdown import header, row
from fitgate_expectations.checks.vif import judge_vif
from fitgate_expectations.defaults import VIF
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.collinearity.sample_size import assessable
from fitgate_expectations.stats.matrices import count_shared

SHAPES = {
    "normal": lambda rng, size: rng.standard_normal(size),
    "exponential": lambda rng, size: rng.exponential(size=size),
    "lognormal": lambda rng, size: rng.lognormal(size=size),
}


def gaps_at_the_line(rng: np.random.Generator, columns: int, share: float) -> np.ndarray:
    """A pattern of gaps, grown until every column can be assessed."""
    pattern = np.where(rng.random((200 * columns, columns)) < share, np.nan, 0.0)
    sizes = (int(columns * 1.02**step) + 1 for step in count())
    rows = next(n for n in sizes if assessable(count_shared(pattern[:n].T, n), n, VIF).all())
    return pattern[:rows]


def trial(columns: int, share: float, tables: int) -> str:
    """One row of the results table."""
    rng = np.random.default_rng(1)
    patterns = [gaps_at_the_line(rng, columns, share) for _ in range(20)]
    cells = [str(columns), f"{share:.0%}", f"{np.median([len(gaps) for gaps in patterns]):.0f}"]
    for draw in SHAPES.values():
        failed = 0
        for gaps in (patterns[table % len(patterns)] for table in range(tables)):
            profile = FrameProfile(pd.DataFrame(draw(rng, gaps.shape) + gaps))
            failed += bool(judge_vif(profile, profile.names, VIF).findings)
        cells.append(f"{failed / tables:.1%}")
    return row(*cells)


if __name__ == "__main__":
    print(header("Columns", "Gaps", "Rows needed", *SHAPES))
    for width in (5, 20, 40):
        for gap_share in (0.0, 0.05, 0.2, 0.4):
            print(trial(width, gap_share, int(sys.argv[1]) if sys.argv[1:] else 500), flush=True)
