"""PANDA's attribute ranking beside the published procedure: a rerun without each attribute."""

import numpy as np
import pandas as pd
from scipy import sparse, stats

import fitgate
from benchmarks.race import Race
from benchmarks.tables import correlated_table
from fitgate_expectations.stats.noise.panda import BINS


def noise_factors(values: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """PANDA on complete rows, vectorised over rows and over the second attribute of each pair."""
    values, rows = np.ascontiguousarray(values), np.arange(len(values))
    factors, squares = np.zeros(len(values)), values**2
    for given, chosen in enumerate(bins.T):
        averaging = sparse.csr_array((1 / np.bincount(chosen)[chosen], (chosen, rows)))
        means = averaging @ values
        terms = np.abs(values - means[chosen]) / np.sqrt(averaging @ squares - means**2)[chosen]
        factors += terms.sum(axis=1) - terms[:, given]
    return factors


def rerun_ranking(table: pd.DataFrame) -> pd.Series:
    values = table.to_numpy()
    bins = ((stats.rankdata(values, axis=0) - 0.5) * BINS // len(values)).astype(int)
    with_all = noise_factors(values, bins)
    taus = [
        stats.kendalltau(
            with_all, noise_factors(np.delete(values, at, axis=1), np.delete(bins, at, axis=1))
        ).statistic
        for at in range(values.shape[1])
    ]
    return pd.Series(taus, table.columns).sort_values()


RACES = [
    Race(
        "PANDA's attribute ranking, 10k x 40",
        "a vectorised rerun without each attribute",
        20,
        lambda: correlated_table(10_000, 40),
        fitgate.panda_ranking,
        rerun_ranking,
        lambda _, ours, theirs: np.allclose(ours, theirs[ours.index], atol=1e-6),
    )
]
