"""How much a selection, and a model's reading of it, change from one sample to the next."""

import warnings
from collections.abc import Collection, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from statsmodels.genmod.families import Binomial, Gaussian
from statsmodels.genmod.generalized_linear_model import GLM

from fitgate.compare.folds import Rows, encoder

# Where the classes separate, the coefficients grow for ever and their signs have long settled.
_MOST_ITERATIONS = 25


def selection_stability(selections: Sequence[Collection[str]]) -> float:
    """The mean Jaccard index of two selections: the columns in both, over those in either."""
    pairs = combinations(map(set, selections), 2)
    return float(np.mean([len(one & other) / len(one | other) for one, other in pairs]))


def coefficient_signs(rows: Rows) -> pd.Series:
    """The sign of each number's coefficient in a linear model, or a logistic one of class 0."""
    numbers = rows.features.select_dtypes("number")
    design = encoder(rows.features).fit_transform(rows.features)
    target, family = (
        (rows.target != 0, Binomial()) if rows.has_classes else (rows.target, Gaussian())
    )
    model = GLM(target, np.column_stack([design, np.ones(len(design))]), family)
    # Collinear columns and separated classes are what is measured here, and no cause for alarm.
    with warnings.catch_warnings(action="ignore"):
        coefficients = model.fit(maxiter=_MOST_ITERATIONS, tol=1e-4).params
    signs = pd.Series(np.sign(coefficients[: numbers.shape[1]]), numbers.columns)
    return signs[numbers.nunique() > 1]


def sign_stability(signs: Sequence[pd.Series]) -> float:
    """How often a column that two samples both keep has the same sign in both."""
    agreements = pd.concat([(one * other).dropna() > 0 for one, other in combinations(signs, 2)])
    return float(agreements.mean())
