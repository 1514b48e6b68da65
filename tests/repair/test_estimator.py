import numpy as np
import pytest
import sklearn
from imblearn.pipeline import Pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from fitgate import FitgateError, Repair
from tests.samples import fix, labelled, with_gaps


@pytest.fixture(scope="module")
def table():
    return with_gaps(labelled(positive=0.2).assign(twin=lambda t: t["a"] ** 3), 0.1, spare=["y"])


@parametrize_with_checks([Repair()])
def test_scikit_learn_s_checks(estimator, check):
    check(estimator)


def test_it_does_what_fix_does(table):
    features = table.drop(columns="y")
    repair = Repair().fit(features, table["y"])
    assert repair.transform(features).equals(fix(table, "y").data.drop(columns="y"))
    assert repair.get_feature_names_out().tolist() == list(repair.transform(features))
    from_array = Repair().fit_transform(features.to_numpy(), table["y"].to_numpy())
    assert isinstance(from_array, np.ndarray) and from_array.shape == (300, 4)


def test_its_steps_resample_in_fit_alone_under_a_grid_search(table, tmp_path):
    pipeline = Pipeline([*Repair(rebalance="smote").steps(), ("model", LogisticRegression())])
    search = GridSearchCV(pipeline, {"repair__impute": ["mean", "bayesian"]}, error_score="raise")
    search.fit(table.drop(columns="y"), table["y"])
    assert len(search.best_estimator_["rebalance"].row_origin_) == 480
    assert len(search.predict(table.drop(columns="y"))) == 300
    assert not list(tmp_path.iterdir()), "an estimator never logs"


def test_rebalancing_is_never_skipped_in_silence(table):
    with pytest.raises(FitgateError, match=r"steps\(\)"):
        make_pipeline(Repair(rebalance="smote"), LogisticRegression()).fit(table, table["y"])


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_a_repair_ignores_scikit_learn_s_choice_of_output(output):
    table = with_gaps(labelled(), 0.1, spare=["y"])
    expected = fix(table, "y").data
    with sklearn.config_context(transform_output=output):
        result = fix(table, "y")
        assert result.data.equals(expected) and result.transform(table).equals(expected)
        features = Repair().fit_transform(table.drop(columns="y"), table["y"])
    assert np.array_equal(features.to_numpy(), expected.drop(columns="y"))


@pytest.mark.parametrize("change", [{"repair__rebalance": "over"}, {"repair__ratio": 0.5}])
def test_a_search_over_what_only_the_sampler_uses_is_refused(change):
    pipeline = Pipeline(Repair(rebalance="smote").steps())
    with pytest.raises(FitgateError, match="Set rebalance__"):
        pipeline.set_params(**change)


def test_a_target_of_one_column_still_guards_against_leaks():
    table = labelled().assign(leak=lambda t: t["y"] * 2)
    repair = Repair().fit(table.drop(columns="y"), table[["y"]])
    assert [d.column for d in repair.decisions_ if d.action == "keep_column"] == ["leak"]
