"""The draws of the imputation study: remove values, fill them, and measure each column's error."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fitgate.compare.removal import remove_values
from fitgate.compare.subject import Subject
from fitgate.core.study_options import StudyOptions
from fitgate.remedies.impute.base import Imputer
from fitgate.remedies.impute.bayesian import BayesianImputer
from fitgate.remedies.impute.mean import MeanImputer
from fitgate.remedies.impute.neighbor import NeighborImputer
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.wording import listed, option

#: The default of `fix` comes first, and so wins a tie.
IMPUTERS: dict[str, type[Imputer]] = {
    "bayesian": BayesianImputer,
    "knn": NeighborImputer,
    "mean": MeanImputer,
}


def column_errors(subject: Subject, options: StudyOptions, seed: int) -> pd.DataFrame:
    """A row per method, mechanism, rate, noise, draw and column, with its `error`."""
    groups = list(_column_groups(subject, options, seed))
    conditions = [(*pair, 0.0) for pair in product(options.mechanisms, options.rates)]
    conditions += [(*noisy_condition(options), noise) for noise in options.noise]
    records: list[tuple[Any, ...]] = []
    for number, (mechanism, rate, noise) in enumerate(conditions, 1):
        added = f", with {noise:.0%} noise" if noise else ""
        announce(f"Removing {rate:.0%} under {mechanism}{added} ({number} of {len(conditions)})")
        for draw, names in enumerate(groups):
            # The seed leaves out the noise, so that noisy draws lose the same cells as clean ones.
            random = np.random.default_rng([seed, draw])
            gappy = remove_values(subject.features, names, rate, mechanism, random_state=random)
            gappy = corrupted(gappy, subject.ordered, noise, random)
            for method, imputer in IMPUTERS.items():
                filled = imputer(fill_columns=names, kinds=subject.kinds).fit_transform(gappy)
                errors = relative_errors(subject.features[names], gappy[names], filled[names])
                records += [(method, mechanism, rate, noise, draw, *e) for e in errors.items()]
    columns = ["method", "mechanism", "rate", "noise", "draw", "column", "error"]
    table = pd.DataFrame(records, columns=columns)
    if table.groupby(["mechanism", "rate"])["error"].count().min() == 0:
        raise FitgateError(
            f"A rate of {options.rates[0]:g} removes no cell from so few rows. "
            f"Raise {option('rates')}."
        )
    return table.dropna()


def noisy_condition(options: StudyOptions) -> tuple[str, float]:
    """The mechanism and the rate at which noise is added: the first, and the middle one."""
    return options.mechanisms[0], options.rates[len(options.rates) // 2]


def relative_errors(truth: pd.DataFrame, gappy: pd.DataFrame, filled: pd.DataFrame) -> pd.Series:
    """Each column's mean absolute error on the removed cells, over its mean absolute deviation."""
    misses = (filled - truth).abs().where(gappy.isna())
    return misses.mean() / (truth - truth.mean()).abs().mean()


def corrupted(
    table: pd.DataFrame, names: Sequence[str], share: float, random: np.random.Generator
) -> pd.DataFrame:
    """The table with a share of each named column's observed cells shuffled among themselves."""
    table = table.copy(deep=False)
    for name in names if share else ():
        values = table[name].to_numpy(copy=True)
        known = np.flatnonzero(~np.isnan(values))
        rows = random.choice(known, round(share * len(known)), replace=False)
        values[rows] = values[np.roll(rows, 1)]
        table[name] = values
    return table


def _column_groups(subject: Subject, options: StudyOptions, seed: int) -> Iterator[list[str]]:
    """The columns of each draw. Halves take turns, so that all are scored and MAR has a driver."""
    varying = sorted(name for name in subject.ordered if subject.features[name].nunique() > 1)
    if unfit := [name for name in options.columns if name not in varying]:
        raise FitgateError(
            f"Cannot remove values from {listed(unfit)}: only a number, flag or date that is a "
            f"feature can be scored. Choose from {listed(varying)}."
        )
    if len(varying) < 2 and not options.columns:
        raise FitgateError(
            "The imputation study needs two numbers, flags or dates among the features, and the "
            f"table has {len(varying)}. Add columns, or set {option('kinds')} for one."
        )
    random = np.random.default_rng(seed)
    for _ in range(options.repeats):
        dealt = [varying[position] for position in random.permutation(len(varying))]
        yield from [list(options.columns)] * 2 if options.columns else (dealt[::2], dealt[1::2])
