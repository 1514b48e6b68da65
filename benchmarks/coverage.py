"""How often pooled 95% intervals cover a known slope, beside statsmodels' MICE.

Run `python -m benchmarks.coverage [WORD] [--intervals 90,30,21] [--peer-intervals 3,3,0]`. Those
are counted for each mechanism of each line, at 300, 3,000 and 30,000 rows. A trial gives one
interval for each incomplete column.
"""

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit, gammaincinv, ndtr
from statsmodels.imputation.mice import MICEData

import fitgate
from benchmarks.markdown import header, row, verdict

ROWS = (300, 3_000, 30_000)
INTERVALS, PEER_INTERVALS = (90, 30, 21), (3, 3, 0)
IMPUTATIONS = 5
_FEWEST_TO_JUDGE = 20
_NORMAL_GRID = np.linspace(-6, 6, 2001)
_GAMMA_GRID = gammaincinv(2, ndtr(_NORMAL_GRID))
#: How a predictor comes from a standard normal.
PREDICTORS = {
    "normal": lambda z, rng: z,
    "log-normal": lambda z, rng: np.exp(0.75 * z),
    "wide log-normal": lambda z, rng: np.exp(z),
    "gamma": lambda z, rng: np.interp(z, _NORMAL_GRID, _GAMMA_GRID),
    "count": lambda z, rng: 1.0 + rng.poisson(np.exp(0.5 + 0.6 * z)),
    "two-humped": lambda z, rng: 4 + z / 2 + 2 * (z + rng.normal(0, 0.5, z.shape) > 0),
    "flag": lambda z, rng: (z > 0.5).astype(float),
}
_POSITIVE = ("log-normal", "gamma", "count", "two-humped")
#: Each row's chance of losing a predictor, from another predictor and the outcome: about 30%.
MECHANISMS = {
    "by chance": lambda other, y: np.full(len(y), 0.3),
    "by a predictor": lambda other, y: expit(other - 1),
    "by the outcome": lambda other, y: expit((y - y.mean()) / y.std() - 1),
}

Sampler = Callable[[pd.DataFrame, int], list[pd.DataFrame]]


@dataclass(frozen=True)
class Design:
    """A regression on `incomplete` predictors, each with a slope of 1, and on a complete one."""

    rows: int
    predictor: str
    logged: bool = False
    incomplete: int = 1

    def tables(self, mechanism: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A table, and the same with gaps."""
        rng = np.random.default_rng([seed, *f"{self}{mechanism}".encode()])
        other, noise = rng.standard_normal((2, self.rows))
        own = rng.standard_normal((self.incomplete, self.rows))
        x = PREDICTORS[self.predictor](0.5 * other + np.sqrt(0.75) * own, rng)
        y = (np.log(x) if self.logged else x).sum(axis=0) + 0.5 * other + noise
        gappy = np.where(rng.random(x.shape) < MECHANISMS[mechanism](other, y), np.nan, x)
        names = [*(f"x{j}" for j in range(self.incomplete)), "other", "y"]
        whole, holed = (pd.DataFrame(np.c_[one.T, other, y], columns=names) for one in (x, gappy))
        return whole, holed

    def fit(self, table: pd.DataFrame) -> SimpleNamespace:
        """Least squares, with what `pool` needs to know of the slopes of interest."""
        cells, count = table.to_numpy(), self.incomplete
        x = np.log(cells[:, :count]) if self.logged else cells[:, :count]
        terms, y = np.c_[x, cells[:, count], np.ones(len(x))], cells[:, -1]
        inverse, freedom = np.linalg.inv(terms.T @ terms), len(y) - terms.shape[1]
        slopes = inverse @ (y @ terms)
        errors = np.sqrt(inverse.diagonal() * np.square(y - terms @ slopes).sum() / freedom)
        return SimpleNamespace(params=slopes[:count], bse=errors[:count], df_resid=freedom)

    def measure(self, sampler: Sampler, mechanism: str, intervals: int) -> tuple[float, float]:
        """The coverage, and the bias: how far the pooled slopes lie from those without gaps."""
        covered, misses = [], []
        for seed in range(math.ceil(intervals / self.incomplete)):
            whole, gappy = self.tables(mechanism, seed)
            pooled = fitgate.pool(map(self.fit, sampler(gappy, seed)))
            lower, upper = pooled.conf_int().to_numpy().T
            covered.append((lower <= 1) & (upper >= 1))
            misses.append(pooled.params.to_numpy() - self.fit(whole).params)
        return float(np.mean(covered)), float(np.mean(misses))


def ours(design: Design) -> Sampler:
    """One fit serves all trials, since it only starts the chains: draws come from each table."""
    imputer = fitgate.BayesianImputer(IMPUTATIONS).fit(design.tables("by chance", 2**20)[1])
    return lambda table, seed: imputer.set_params(random_state=seed).sample(table)


def mice(table: pd.DataFrame, seed: int) -> list[pd.DataFrame]:
    """statsmodels' matching: one chain, with 5 steps before its first table and 2 between."""
    np.random.seed(seed)  # it takes no generator
    chain, tables = MICEData(table), []
    for steps in [5] + [2] * (IMPUTATIONS - 1):
        chain.update_all(steps if table.isna().any().sum() > 1 else 1)
        tables.append(chain.data.copy())
    return tables


def lines(
    word: str = "",
    intervals: Sequence[int] = INTERVALS,
    peer_intervals: Sequence[int] = PEER_INTERVALS,
) -> Iterator[str]:
    """A line for each design, with coverage and bias under each mechanism and under all three."""
    yield header("Rows", "Predictor", "Incomplete", *MECHANISMS, "All", "92% to 98%, 3%", "MICE")
    analyses = [(name, False) for name in PREDICTORS] + [(name, True) for name in _POSITIVE]
    for (rows, count, peer_count), incomplete, (name, logged) in product(
        zip(ROWS, intervals, peer_intervals, strict=True), (1, 3), analyses
    ):
        title, design = name + ", logged" * logged, Design(rows, name, logged, incomplete)
        if not count or word not in title:
            continue
        sampler = ours(design)
        each = [design.measure(sampler, mechanism, count) for mechanism in MECHANISMS]
        coverage, bias = np.mean(each, axis=0)
        met = verdict(0.92 <= coverage <= 0.98 and abs(bias) < 0.03)
        met = met if count >= _FEWEST_TO_JUDGE else "too few"
        peer = [design.measure(mice, one, peer_count) for one in MECHANISMS if peer_count]
        theirs = _shown(*np.mean(peer, axis=0)) if peer else ""
        cells = [_shown(*one) for one in (*each, (coverage, bias))]
        yield row(f"{rows:,}", title, incomplete, *cells, met, theirs)


def _shown(coverage: float, bias: float) -> str:
    return f"{coverage:.0%}, {bias:+.1%}"


def _counts(text: str) -> list[int]:
    return [int(count) for count in text.split(",")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only predictors that have this word")
    parser.add_argument("--intervals", type=_counts, default=INTERVALS)
    parser.add_argument("--peer-intervals", type=_counts, default=PEER_INTERVALS)
    for line in lines(**vars(parser.parse_args())):
        print(line, flush=True)
