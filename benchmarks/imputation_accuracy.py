"""The default imputer's error beside its peers', with 15% of cells removed.

Run `python -m benchmarks.imputation_accuracy [WORD] [--folder FOLDER]`. The error is the mean
absolute error over the column's mean absolute deviation, averaged over the columns.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.preprocessing import StandardScaler

from benchmarks.markdown import header, row, verdict
from fitgate import BayesianImputer

REMOVED = 0.15
FOLDER = Path("../shared/data")
MOST_DEFECT_ROWS = 2_500
#: The constants were chosen on these defect tables, so they are not reported.
CALIBRATION = {
    *("ck_ant-1.3", "ck_ant-1.7", "ck_camel-1.6", "ck_log4j-1.0"),
    *("jira_lucene-2.3.0", "kim_Apache", "mccabe_ar1", "mccabe_ar4"),
}
#: The most that the default's error may average, over the better peer's, and on any one table.
TARGETS, WORST = {"defects": 0.66, "general": 0.80, "bundled": 0.80}, 1.1


def scaled_knn(gappy: pd.DataFrame) -> np.ndarray:
    scaler = StandardScaler()
    return scaler.inverse_transform(KNNImputer().fit_transform(scaler.fit_transform(gappy)))


def error(truth: pd.DataFrame, impute: Callable[[pd.DataFrame], object]) -> float:
    """An imputer's error on one table."""
    gappy = truth.mask(np.random.default_rng(0).random(truth.shape) < REMOVED)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        filled = pd.DataFrame(np.asarray(impute(gappy)), truth.index, truth.columns)
    misses = (filled.where(gappy.isna()) - truth).abs()
    return float((misses.mean() / (truth - truth.mean()).abs().mean()).mean())


def compare(table: pd.DataFrame) -> list[float]:
    """The errors of the default and of `neighbors=10`, over the better scikit-learn imputer's."""
    numbers = table.select_dtypes("number")
    truth = numbers.loc[:, numbers.nunique() > 1].astype(float)
    peers = (scaled_knn, IterativeImputer(random_state=0).fit_transform)
    better = min(error(truth, peer) for peer in peers)
    return [error(truth, BayesianImputer(neighbors=k).fit_transform) / better for k in (0, 10)]


def tables(group: str, folder: Path) -> Iterator[tuple[str, pd.DataFrame]]:
    """A folder's tables, or those that come with scikit-learn and statsmodels."""
    if group == "bundled":
        for name in ("iris", "wine", "breast_cancer", "diabetes", "digits"):
            yield name, getattr(datasets, f"load_{name}")(as_frame=True).data[:1000]
        for name in ("fair", "macrodata", "star98", "anes96", "grunfeld"):
            whole = getattr(sm.datasets, name).load_pandas().data
            yield name, whole.sample(frac=1, random_state=0)[:2000]
    for path in sorted((folder / group).glob("*.csv")):
        table = pd.read_csv(path)
        if path.stem not in CALIBRATION and (group != "defects" or len(table) <= MOST_DEFECT_ROWS):
            yield path.stem, table


def lines(word: str = "", folder: Path = FOLDER) -> Iterator[str]:
    """A line for each group of tables whose name has `word`."""
    yield header("Tables", "Default", "Its worst table", "`neighbors=10`", "Target")
    for group, target in TARGETS.items():
        if word not in group:
            continue
        if not (found := {name: compare(table) for name, table in tables(group, folder)}):
            yield row(group, f"not in {folder}", "", "", "")
            continue
        default, corrected = (column for _, column in pd.DataFrame(found).T.items())
        worst = f"{default.max():.2f}, `{default.idxmax()}`"
        met = f"{target:.2f} {verdict(default.mean() <= target and default.max() <= WORST)}"
        yield row(
            f"{len(found)} {group}", f"{default.mean():.2f}", worst, f"{corrected.mean():.2f}", met
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only the groups that have this word")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    for line in lines(**vars(parser.parse_args())):
        print(line, flush=True)
