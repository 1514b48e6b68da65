import numpy as np
import pytest
from scipy.special import softmax
from sklearn import datasets
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict

from fitgate_expectations.stats.target import linear
from fitgate_expectations.stats.target.features import Feature, Outcome
from fitgate_expectations.stats.target.linear import LinearModel
from fitgate_expectations.stats.target.trees import TreeModel


def features(columns, fitted=None, categories=()):
    rows = np.arange(fitted or len(columns))
    return {
        f"x{at:02}": Feature(values.copy(), rows, is_category=at in categories)
        for at, values in enumerate(columns.T)
    }


def standard(columns):
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


def test_ridge_matches_scikit_learn():
    X, y = datasets.load_diabetes(return_X_y=True)
    model = LinearModel(features(X), Outcome(y), raw=True)
    theirs = RidgeCV(linear._PENALTIES, store_cv_results=True).fit(standard(X), y)
    errors = theirs.cv_results_[:, linear._PENALTIES.index(theirs.alpha_)]
    assert (model.held_out[:, 0] - y) ** 2 == pytest.approx(errors)
    assert model.predict(np.arange(len(y)))[:, 0] == pytest.approx(theirs.predict(standard(X)))


def test_discriminants_match_a_refit_without_each_row(monkeypatch):
    monkeypatch.setattr(linear, "_PENALTIES", (1e-9,))
    X, y = datasets.load_iris(return_X_y=True)
    held_out = LinearModel(features(X), Outcome.of_classes(y, 3), raw=True).held_out
    for row in range(0, 150, 7):
        others, classes = np.delete(X, row, axis=0), np.delete(y, row)
        means = np.array([others[classes == one].mean(axis=0) for one in range(3)])
        offsets, away = others - means[classes], X[row] - means
        distances = (away @ np.linalg.inv(offsets.T @ offsets / 147) * away).sum(axis=1)
        expected = softmax(np.log(np.bincount(classes)) - distances / 2)
        assert held_out[row] == pytest.approx(expected, abs=1e-6)


def test_trees_are_as_good_as_scikit_learns_on_fitted_and_other_rows():
    X, y = datasets.make_friedman1(1500, noise=1, random_state=0)
    model = TreeModel(features(X, 1000), Outcome(y[:1000]))
    theirs = ExtraTreesRegressor(16, min_samples_leaf=3, random_state=0)
    floor = r2_score(y[:1000], cross_val_predict(theirs, X[:1000], y[:1000], cv=3)) - 0.05
    assert r2_score(y[:1000], model.held_out) > floor
    assert r2_score(y[1000:], model.predict(np.arange(1000, 1500))) > floor
    assert sorted(sorted(model.gains, key=model.gains.get)[5:]) == [f"x0{at}" for at in range(5)]
    assert (model.predict(np.array([1200])) == model.predict(np.arange(1200, 1500))[0]).all()


@pytest.mark.parametrize("classes", [2, 4])
def test_a_rows_own_label_never_reaches_its_trees(rng, classes):
    X, y = rng.normal(size=(300, 4)), rng.integers(classes, size=300)
    changed = np.append((y[0] + 1) % classes, y[1:])
    first, second = (
        TreeModel(features(X), Outcome.of_classes(labels, classes)).held_out
        for labels in (y, changed)
    )
    assert first[0] == pytest.approx(second[0]) and first[1:] != pytest.approx(second[1:])


@pytest.mark.parametrize("model", [LinearModel, TreeModel])
def test_gaps_and_levels_are_learned_and_an_unseen_level_is_predicted(rng, model):
    levels, gaps = rng.integers(12, size=900) * 1.0, rng.random(900) < 0.3
    y = 1.0 * (levels % 2) + 2 * gaps
    levels[-1] = 99
    X = np.column_stack([levels, np.where(gaps, np.nan, rng.normal(size=900)), np.ones(900)])
    fitted = model(features(X, 600, categories=[0]), Outcome(y[:600]))
    assert r2_score(y[:600], fitted.held_out) > 0.95
    assert r2_score(y[600:], fitted.predict(np.arange(600, 900))) > 0.95


def test_threads_and_the_order_of_columns_change_no_bit(rng, monkeypatch):
    X = rng.normal(size=(400, 5))
    found = []
    for threads, step in (("1", 1), ("3", -1)):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        columns = dict(list(features(X).items())[::step])
        found.append(TreeModel(columns, Outcome(X[:, 0] * X[:, 1])).held_out.tobytes())
    assert found[0] == found[1]
