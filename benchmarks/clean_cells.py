"""`python -m benchmarks.clean_cells [WORD]` measures what `clean=["cells"]` does for a model.

The training rows are corrupted and the held-out rows are not. A score is R² or accuracy, and each
figure is its change when the same model is fitted on the cleaned rows.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fitgate
from benchmarks.label_tables import FOLDER
from benchmarks.markdown import header, row
from benchmarks.noise_accuracy import CORRUPTIONS

NUMERIC_TARGETS = ("abalone", "auto_price", "california_housing", "pole")
DEFECT_TABLES = ("ck_camel-1.6", "ck_poi-3.0", "jira_lucene-2.9.0")
MOST_ROWS, FOLDS = 2000, 3
#: The share of columns that are corrupted, and the share of their cells.
COLUMNS, CELLS = 1 / 3, 0.05


def corrupted(table: pd.DataFrame, how: str, rng: np.random.Generator) -> pd.DataFrame:
    table = table.copy()
    for name in rng.choice(table.columns, round(COLUMNS * table.shape[1]), replace=False):
        rows = rng.choice(table.index, round(CELLS * len(table)), replace=False)
        table.loc[rows, name] = CORRUPTIONS[how](table.loc[rows, name].to_numpy(), table[name], rng)
    return table


def scores(train: pd.DataFrame, test: pd.DataFrame, y: pd.Series, numeric: bool) -> np.ndarray:
    """Those of a linear model and of a forest."""
    linear = Ridge() if numeric else LogisticRegression(tol=1e-3, max_iter=500)
    forest = RandomForestRegressor if numeric else RandomForestClassifier
    models = make_pipeline(StandardScaler(), linear), forest(20, max_features=0.3, random_state=0)
    return np.array([m.fit(train, y[train.index]).score(test, y[test.index]) for m in models])


def trials(word: str) -> Iterator[dict[str, object]]:
    paths = sorted((FOLDER / "general").glob("*.csv"))
    for path in [*paths, *(FOLDER / "defects" / f"{name}.csv" for name in DEFECT_TABLES)]:
        table, rng = pd.read_csv(path), np.random.default_rng(0)
        table = table.sample(min(len(table), MOST_ROWS), random_state=0, ignore_index=True)
        y = table.pop(table.columns[-1])
        table = table.select_dtypes("number").astype(float)
        for how in (how for how in ("untouched", *CORRUPTIONS) if word in how):
            for rows, held_out in KFold(FOLDS).split(table):
                train, test = table.iloc[rows], table.iloc[held_out]
                train = train if how == "untouched" else corrupted(train, how, rng)
                result = fitgate.fix(train, clean=["cells"], select=False, track=False)
                cleaned = train.assign(**result.data)
                before, after = (
                    scores(some, test, y, path.stem in NUMERIC_TARGETS) for some in (train, cleaned)
                )
                linear, forest = after - before
                changed = (cleaned != train).mean(axis=None)
                yield {
                    "how": how,
                    "table": path.stem,
                    "changed": changed,
                    "linear": linear,
                    "forest": forest,
                }


def lines(word: str = "") -> Iterator[str]:
    runs = pd.DataFrame(trials(word))
    yield f"{runs.table.nunique()} tables: the mean change, then the worst table's.\n"
    yield header("Training rows", "Cells refilled", "Linear model", "Forest")
    for how, some in runs.groupby("how", sort=False):
        means = some.groupby("table").mean(numeric_only=True)
        changes = (f"{means[m].mean():+.4f}; {means[m].min():+.3f}" for m in ("linear", "forest"))
        yield row(how, f"{means.changed.mean():.2%}", *changes)


if __name__ == "__main__":
    print(*lines(*sys.argv[1:]), sep="\n")
