"""A whole Pipeline, logged, loaded, registered and served."""

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests
from imblearn.pipeline import Pipeline
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import fitgate
from fitgate import FitgateError, Repair
from tests.samples import labelled
from tests.servers import artifacts, serving, use_store

pytestmark = pytest.mark.usefixtures("store")


@pytest.fixture
def X(rng):
    features = labelled().drop(columns="y")
    return features.assign(visits=rng.poisson(9, 300), shop=rng.choice(["east", "west"], 300))


@pytest.fixture
def y():
    return labelled(positive=0.3)["y"]


@pytest.fixture
def batch(X):
    rows = X.head(4).to_dict("records")
    rows[0]["visits"] = rows[1]["a"] = rows[2]["shop"] = None
    rows[3]["shop"] = "north"
    return rows


def loaded(run_id):
    return mlflow.pyfunc.load_model(f"runs:/{run_id}/model")


def test_a_registered_pipeline_is_served_with_gaps_and_unseen_levels(X, y, batch, tmp_path):
    pipeline = make_pipeline(Repair(output="numeric"), StandardScaler(), LogisticRegression())
    run_id = fitgate.log_model(pipeline.fit(X, y))
    assert not [p for p in artifacts(run_id).rglob("*") if p.suffix in (".pkl", ".pickle")]
    version = mlflow.register_model(f"runs:/{run_id}/model", "served").version
    expected = pipeline.predict_proba(pd.DataFrame(batch))
    model = ("-m", f"models:/served/{version}", "--env-manager", "local")
    with serving(tmp_path, "models", "serve", *model, health="ping") as url:
        for rows in (slice(None), slice(0, 1), slice(2, 3)):
            answer = requests.post(f"{url}/invocations", json={"dataframe_records": batch[rows]})
            assert np.allclose(answer.json()["predictions"], expected[rows], atol=1e-12)


def test_lightgbm_after_a_sampler_gives_its_probabilities(X, y, batch):
    steps = Repair(output="numeric", rebalance="over").steps()
    pipeline = Pipeline([*steps, ("model", LGBMClassifier(n_estimators=5, verbose=-1))]).fit(X, y)
    run_id, rows = fitgate.log_model(pipeline), pd.DataFrame(batch)
    assert np.array_equal(loaded(run_id).predict(rows), pipeline.predict_proba(rows))
    assert "lightgbm==" in (artifacts(run_id) / "model" / "requirements.txt").read_text()


def test_a_regressor_of_arrays_gives_its_predictions(X):
    numbers = X.drop(columns=["shop", "a"]).to_numpy()
    pipeline = make_pipeline(Repair(), Ridge()).fit(numbers, X["a"])
    assert np.allclose(
        loaded(fitgate.log_model(pipeline)).predict(numbers), pipeline.predict(numbers)
    )


def test_a_loaded_repair_is_a_step_that_fitting_leaves_alone(X, y):
    numbers = X.drop(columns="shop")
    repair = fitgate.load(fitgate.fix(numbers.assign(y=y), "y", impute="mean").run_id)
    pipeline = clone(make_pipeline(repair, LogisticRegression())).fit(numbers[:50], y[:50])
    row = numbers[:1].assign(a=np.nan)
    assert pipeline[:-1].transform(row)["a"].item() == pytest.approx(numbers["a"].mean())
    assert np.allclose(
        loaded(fitgate.log_model(pipeline)).predict(row), pipeline.predict_proba(row)
    )


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Repair()], "ends in a model"),
        ([StandardScaler(), Ridge()], "does not start with a fitgate repair"),
        ([Repair(), FunctionTransformer(lambda x: x), Ridge()], "without pickle"),
    ],
)
def test_what_cannot_be_stored_is_refused(X, y, steps, message):
    with pytest.raises(FitgateError, match=message):
        fitgate.log_model(make_pipeline(*steps).fit(X.drop(columns="shop"), y))


@pytest.mark.xdist_group("server")
def test_a_model_that_keeps_rows_stays_off_a_server(X, y, server, monkeypatch):
    use_store(monkeypatch, server[0])
    pipeline = make_pipeline(Repair(output="numeric"), KNeighborsClassifier()).fit(X, y)
    with pytest.raises(FitgateError, match="log_data"):
        fitgate.log_model(pipeline)
    assert fitgate.log_model(pipeline, log_data=True)
