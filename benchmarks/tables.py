"""Seeded tables for timing."""

import numpy as np
import pandas as pd


def correlated_table(rows: int, columns: int, gaps: float = 0.0, seed: int = 0) -> pd.DataFrame:
    """Floats driven by a few factors; every third column is skewed, and some pairs pass 0.7."""
    rng = np.random.default_rng(seed)
    factors = rng.standard_normal((rows, max(2, columns // 5)))
    table = {}
    for position in range(columns):
        loading = rng.uniform(0.3, 0.95)
        noise = np.sqrt(1 - loading**2) * rng.standard_normal(rows)
        values = loading * factors[:, position % factors.shape[1]] + noise
        values = np.exp(values / 2) if position % 3 == 2 else values
        table[f"x{position}"] = np.where(rng.random(rows) < gaps, np.nan, values)
    return pd.DataFrame(table)


def labelled_table(rows: int, columns: int, gaps: float = 0.0) -> pd.DataFrame:
    """The same, with a 0/1 target `y` that about a quarter of the rows have."""
    table = correlated_table(rows, columns, gaps)
    risk = table["x0"].fillna(0) + np.random.default_rng(1).standard_normal(rows)
    return table.assign(y=(risk > 1).astype(int))


def count_table(rows: int, columns: int, gaps: float = 0.0) -> pd.DataFrame:
    """Skewed counts with many ties, as software metrics are, and the target."""
    table, rng = labelled_table(rows, columns, gaps), np.random.default_rng(2)
    scores = table.drop(columns="y").transform(lambda cells: (cells - cells.mean()) / cells.std())
    means = np.exp(scores.clip(upper=4).fillna(0) * 1.5 + rng.uniform(-1, 3, columns))
    return means.transform(rng.poisson).where(scores.notna()).assign(y=table["y"])


def loose_table(rows: int, columns: int, gaps: float = 0.0) -> pd.DataFrame:
    """Columns that say little about one another, so that a repair drops none, and the target."""
    table, rng = labelled_table(rows, columns, gaps), np.random.default_rng(3)
    features = table.drop(columns="y")
    return (features + 1.5 * rng.standard_normal(features.shape)).assign(y=table["y"])
