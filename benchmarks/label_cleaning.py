"""`python -m benchmarks.label_cleaning [WORD]` trains on flipped labels, cleaned and as they are.

A third of each table is held out with its own labels. Nothing else of the repair is switched on.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fitgate
from benchmarks.label_tables import as_numbers, class_tables, flipped
from benchmarks.markdown import header, row

CASES = ((0.0, "evenly"), (0.1, "evenly"), (0.1, "by class"), (0.2, "evenly"), (0.2, "by class"))
MODELS = {
    "Logistic regression": make_pipeline(
        SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=300)
    ),
    "Boosting": HistGradientBoostingClassifier(
        learning_rate=0.25, max_iter=25, l2_regularization=1
    ),
}


def kept_rows(table: pd.DataFrame) -> np.ndarray:
    options = {"select": False, "reselect": False, "impute": None, "track": False}
    result = fitgate.fix(table, "label", target_kind="class", clean=["labels"], **options)
    return result.row_origin["parent"].to_numpy(int)


def trials(word: str) -> Iterator[dict[str, Any]]:
    for _, features, classes in class_tables(word):
        numbers, cut = as_numbers(features), 2 * len(classes) // 3
        for share, how in CASES:
            labels = flipped(classes[:cut], share, how)
            kept = kept_rows(features[:cut].assign(label=labels))
            trial = {
                "case": f"{share:.0%}, {how}" if share else "None",
                "lost": 1 - len(kept) / cut,
            }
            for name, model in MODELS.items():
                before, after = (
                    model.fit(numbers[rows], labels[rows]).score(numbers[cut:], classes[cut:])
                    for rows in (np.arange(cut), kept)
                )
                trial[name] = after - before
            yield trial


def lines(word: str = "") -> Iterator[str]:
    yield header("Flipped", "Rows left out", *(f"{name}: mean; worst" for name in MODELS))
    for case, runs in pd.DataFrame(trials(word)).groupby("case", sort=False):
        gains = (f"{runs[name].mean():+.3f}; {runs[name].min():+.3f}" for name in MODELS)
        yield row(case, f"{runs.lost.mean():.1%}", *gains)


if __name__ == "__main__":
    print(*lines(*sys.argv[1:]), sep="\n")
