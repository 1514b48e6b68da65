"""`python -m benchmarks.held_out_auc [FOLDER]`: what a repair costs a model on published files.

The baseline keeps every feature, fills numbers with their medians, and lacks the known leaks.
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
from sklearn.base import ClassifierMixin, clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fitgate
from benchmarks.messy_files import MESSY_FILES, MessyFile

FOLDS = 5
MODELS = {
    "forest": RandomForestClassifier(200, min_samples_leaf=3, random_state=0, n_jobs=-1),
    "logistic": LogisticRegression(max_iter=2000),
}


def auc(model: ClassifierMixin, train: pd.DataFrame, test: pd.DataFrame, target: str) -> float:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_exclude="number")),
        sparse_threshold=0,
    )
    pipeline = make_pipeline(encoder, clone(model)).fit(jsonable(train, target), train[target])
    chances = pipeline.predict_proba(jsonable(test, target))
    chances = chances[:, 1] if chances.shape[1] == 2 else chances
    return roc_auc_score(test[target], chances, multi_class="ovr")


def jsonable(table: pd.DataFrame, target: str) -> pd.DataFrame:
    """The features as floats and text, which scikit-learn takes."""

    def convert(cells: pd.Series) -> pd.Series:
        if cells.dtype.kind == "M":
            return (cells - pd.Timestamp(0)).dt.days.astype(float)
        return cells.astype(float) if cells.dtype.kind in "biuf" else cells.astype(str).fillna("")

    return table.drop(columns=target).apply(convert)


def compare(file: MessyFile, folder: Path) -> pd.Series | None:
    table = fitgate.read_table(folder / file.name).drop(columns=list(file.leaks))
    target, labels = file.target, table[file.target]
    table[target] = (
        labels.astype(str) if file.positive_above is None else labels > file.positive_above
    )
    table = table[table.groupby(target)[target].transform("size") >= FOLDS]
    if len(table) < 100 or table[target].nunique() > 20:
        return None
    kinds = fitgate.check(table, target, track=False).kinds
    features = [name for name in table if kinds[name] not in ("identifier", "text", "empty")]
    scores = []
    for rows in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(table, table[target]):
        train, test = (table.iloc[part] for part in rows)
        tables = {"plain": (train[features], test[features])}
        for kind, select in (("repaired", True), ("unselected", False)):
            result = fitgate.fix(train, target, select=select, track=False)
            tables[kind] = result.data, result.transform(test)
        scores.append(
            {
                (name, kind): auc(model, *pair, target)
                for name, model in MODELS.items()
                for kind, pair in tables.items()
            }
        )
    return pd.DataFrame(scores).mean()


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    results = pd.DataFrame(
        {f.name: its for f in MESSY_FILES if (its := compare(f, folder)) is not None}
    ).T
    results.loc["mean"] = results.mean()
    for name in MODELS:
        baseline = results.pop((name, "plain"))
        changes = {
            kind: results.pop((name, kind)) - baseline for kind in ("repaired", "unselected")
        }
        print(f"\n{name}: the baseline's AUC, and the change from it")
        print(pd.DataFrame({"plain": baseline, **changes}).round(3).to_string())


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "../shared/data") / "messy")
