"""The two supervised selectors that AutoSpearman is compared with."""

from math import ceil

import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFE, chi2, f_regression

from fitgate.compare.folds import Rows

_TREES = 50
# A forest per dropped column would take minutes on a wide table.
_MOST_ROUNDS = 4


def filter_scores(rows: Rows) -> pd.Series:
    """Each column's chi-squared score, or for a numeric target its F score, highest first.

    Chi-squared takes counts: a column with negative values is shifted to start at 0, and a
    category's score is the sum of its levels'.
    """
    numbers = rows.features.select_dtypes("number")
    parts = [numbers - numbers.min().clip(upper=0)]
    owners = list(numbers)
    for name, cells in rows.features.select_dtypes("category").items():
        parts.append(pd.get_dummies(cells))
        owners += [name] * parts[-1].shape[1]
    test = chi2 if rows.has_classes else f_regression
    scores = pd.Series(test(pd.concat(parts, axis=1).to_numpy(float), rows.target)[0], owners)
    return scores.groupby(level=0).sum().sort_values(ascending=False, kind="stable")


def eliminate(rows: Rows, count: int, seed: int) -> list[str]:
    """The `count` columns that recursive feature elimination with a random forest leaves."""
    features = rows.features
    if (excess := features.shape[1] - count) <= 0:
        return list(features)
    codes = features.apply(lambda cells: cells.cat.codes if cells.dtype == "category" else cells)
    kind = RandomForestClassifier if rows.has_classes else RandomForestRegressor
    forest = kind(_TREES, max_features="sqrt", random_state=seed)
    selector = RFE(forest, n_features_to_select=count, step=ceil(excess / _MOST_ROUNDS))
    return list(features.columns[selector.fit(codes, rows.target).support_])
