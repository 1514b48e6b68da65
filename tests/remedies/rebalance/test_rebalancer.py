import numpy as np
import pandas as pd
import pytest
from imblearn import FunctionSampler
from imblearn.combine import SMOTEENN
from imblearn.over_sampling import ADASYN, SMOTE, SMOTENC, RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import ClusterCentroids, TomekLinks
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import scale
from sklearn.utils.class_weight import compute_class_weight

from fitgate import FitgateError, MeanImputer, Rebalancer, class_weights
from fitgate.remedies.rebalance.quotas import class_quotas


def classes_of(*sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    return pd.DataFrame(np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None]), y


def family(rebalancer, X, y):
    """The invented rows, their first parents and their second parents."""
    new = rebalancer.fit_resample(X, y)[0].iloc[len(X) :]
    origin = rebalancer.row_origin_.iloc[len(X) :]
    parents = (X.take(origin[name].to_numpy(int)) for name in ("parent", "second_parent"))
    return new, *(frame.set_axis(new.index) for frame in parents)


@pytest.mark.parametrize(
    ("method", "ratio", "sizes"),
    [
        ("smote", 1, [150, 150, 150]),
        ("smote", 0.2, [150, 42, 30]),
        ("smote", 0.01, [150, 42, 8]),
        ("over", 0.5, [150, 75, 75]),
        ("under", 1, [8, 8, 8]),
        ("under", 0.1, [80, 42, 8]),
    ],
)
def test_classes_end_at_the_ratio(method, ratio, sizes):
    X, y = classes_of(150, 42, 8)
    rebalancer = Rebalancer(method, ratio=ratio)
    result, labels = rebalancer.fit_resample(X, y)
    origin = rebalancer.row_origin_
    assert np.bincount(labels).tolist() == sizes == list(rebalancer.sampling_strategy_.values())
    assert (y[origin.parent.to_numpy(int)] == labels).all()
    same = (X.to_numpy()[origin.parent.to_numpy(int)] == result.to_numpy()).all(axis=1)
    assert (same == (origin.origin != "synthetic")).all()
    assert result.index.is_unique


def test_each_class_is_reported_with_its_invented_share():
    decisions = Rebalancer().fit(*classes_of(150, 42, 8)).decisions_
    assert [(d.action, d.count, d.value) for d in decisions] == [
        ("note", 150, None),
        ("add_rows", 108, 108 / 150),
        ("add_rows", 142, 142 / 150),
    ]
    assert "class '2' from 8 to 150 rows, of which 142 (94.7%)" in decisions[2].reason


def test_a_smote_row_lies_between_standardised_neighbours():
    X, y = classes_of(400, 60)
    X *= [1e6, 1, 1e-6]
    rebalancer = Rebalancer(k_neighbors=3)
    new, first, second = family(rebalancer, X, y)
    steps = ((new - first) / (second - first)).to_numpy()
    np.testing.assert_allclose(steps, steps[:, [0, 0, 0]], atol=1e-8)
    np.testing.assert_allclose(np.quantile(steps, [0, 0.5, 1]), [0, 0.5, 1], atol=0.06)
    near = NearestNeighbors(n_neighbors=3).fit(scale(X)[400:]).kneighbors()[1] + 400
    pairs = rebalancer.row_origin_.iloc[460:, 1:].to_numpy(int)
    picked = near[pairs[:, 0] - 400] == pairs[:, [1]]
    assert picked.any(axis=1).all()
    assert picked.mean(axis=0).min() > 0.25


def test_smote_keeps_every_sort_of_cell_legal(mixed, labels):
    new, first, second = family(Rebalancer(), mixed, labels)
    assert_frame_equal(new.isna(), first.isna())
    discrete = ["flag", "answer", "colour", "grade"]
    assert_frame_equal(new[discrete], first[discrete])
    for name in ["size", "count", "arrow", "huge", "day", 7]:
        both = first[name].notna() & second[name].notna()
        cell, a, b = (frame[name][both] for frame in (new, first, second))
        assert (cell.between(a, b) | cell.between(b, a)).all()
        assert ((cell != a) & (cell != b)).any()
    assert not new.day.dt.hour.any()


def test_smote_survives_integers_that_span_the_whole_dtype():
    X = pd.DataFrame({"a": [0, 1, 2, 2**63 - 1, 2**63 - 2] * 20})
    assert Rebalancer().fit_resample(X, np.arange(100) < 5)[0].a.min() == 0


@pytest.mark.parametrize("method", ["smote", SMOTE()], ids=str)
def test_flags_and_integers_are_unbiased_and_one_hot_sets_stay_valid(method):
    rng = np.random.default_rng(0)
    X = pd.get_dummies(rng.integers(0, 4, 3000), dtype=int).assign(
        half=rng.random(3000) < 0.5, rare=rng.random(3000) < 0.1, small=rng.integers(0, 6, 3000)
    )
    X[list("uvwxyz")] = rng.normal(size=(3000, 6))
    y = np.arange(3000) < 300
    new = Rebalancer(method).fit_resample(X, y)[0].iloc[3000:]
    assert (new[[0, 1, 2, 3]].sum(axis=1) == 1).all()
    shift = (new.mean() - X[y].mean()).abs()
    assert shift[["half", "rare"]].max() < 0.03
    assert shift["small"] < 0.1


def test_passengers_feed_no_distance_and_follow_the_first_parent():
    X, y = classes_of(60, 20)
    loaded = X.assign(leak=np.arange(80.0) % 7, note=[["any", row] for row in range(80)])
    new, first, _ = family(Rebalancer(passengers=["leak", "note"]), loaded, y)
    assert_frame_equal(new[["leak", "note"]], first[["leak", "note"]])
    np.testing.assert_array_equal(new[[0, 1, 2]], family(Rebalancer(), X, y)[0])


def test_with_nothing_to_interpolate_smote_admits_to_copying():
    rebalancer = Rebalancer().fit(pd.DataFrame({"a": list("xyz") * 10}), np.arange(30) < 10)
    assert set(rebalancer.row_origin_.origin[30:]) == {"copy"}
    assert "copied 10 rows unchanged" in rebalancer.decisions_[-1].reason


def test_a_tiny_class_lowers_k_on_the_record_or_is_refused():
    note = Rebalancer().fit(*classes_of(30, 4)).decisions_[-1]
    assert "Class '1' has only 4 rows, so SMOTE used 3 neighbours" in note.reason
    with pytest.raises(FitgateError, match="Class '1' has 1 row"):
        Rebalancer().fit(*classes_of(30, 1))


COUNTS = np.repeat(np.arange(7), [90, 30, 15, 7, 4, 2, 2])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (COUNTS, "is a count"),
        (np.linspace(0, 1, 150), "is continuous"),
        (pd.Series([0, 1, None] * 50, name="bug"), "'bug' has no label in 50 rows"),
        (pd.Categorical(["a"] * 150, ["a", "b"]), "only one class, 'a'"),
        (np.ones((150, 2)), "Multilabel"),
    ],
)
def test_a_target_without_classes_is_refused(y, message):
    with pytest.raises(FitgateError, match=message):
        Rebalancer("under").fit_resample(classes_of(150)[0], y)
    with pytest.raises(FitgateError, match=message):
        class_weights(y)


def test_a_user_can_insist_on_classes():
    insistent = Rebalancer("under", target_kind="class")
    assert len(insistent.fit_resample(classes_of(150)[0], COUNTS)[1]) == 14


def test_an_unused_category_is_ignored_and_kept_in_the_dtype():
    X, codes = classes_of(20, 10)
    y = pd.Series(pd.Categorical.from_codes(codes, ["a", "b", "unused"]))
    labels = Rebalancer("under").fit_resample(X, y)[1]
    assert labels.value_counts().to_dict() == {"a": 10, "b": 10, "unused": 0}
    assert class_weights(y) == {"a": 0.75, "b": 1.5}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "smoat"}, "Did you mean 'smote'"),
        ({"ratio": 2}, "ratio cannot be 2"),
        ({"k_neighbors": 0}, "k_neighbors cannot be 0"),
        ({"passengers": "id"}, "no column 'id'"),
        ({"method": SMOTE(k_neighbors=20)}, "smallest class, '1', has 10 rows"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(FitgateError, match=message):
        Rebalancer(**options).fit(*classes_of(20, 10))


@pytest.mark.parametrize(
    "sampler",
    [ADASYN(), SMOTENC("auto"), SMOTEENN(), ClusterCentroids(), RandomOverSampler(shrinkage=1)],
    ids=str,
)
def test_a_foreign_sampler_corrupts_nothing(sampler, mixed, labels):
    X = MeanImputer().fit_transform(mixed)
    rebalancer = Rebalancer(sampler)
    result, y = rebalancer.fit_resample(X, labels)
    origin = rebalancer.row_origin_
    real = (origin.origin == "original").to_numpy()
    rows = origin.parent[real].to_numpy(int)
    assert_frame_equal(result[real], X.iloc[rows], check_exact=True)
    assert y[real].equals(labels.iloc[rows])
    assert (origin.origin == "synthetic").any()
    assert origin.parent[(origin.origin == "synthetic").to_numpy()].isna().all()
    assert set(result.colour) == set(X.colour)
    assert result.huge.between(X.huge.min(), X.huge.max()).all()
    assert_frame_equal(rebalancer.fit_resample(X, labels)[0], result)
    assert not hasattr(sampler, "sampling_strategy_")


def test_a_cleaning_sampler_sees_standardised_columns():
    X, y = classes_of(100, 40)
    rebalancer = Rebalancer(TomekLinks()).fit(X * [1e6, 1, 1], y)
    reference = TomekLinks()
    reference.fit_resample(scale(X), y)
    assert rebalancer.row_origin_.parent.tolist() == reference.sample_indices_.tolist()


def test_a_function_sampler_sees_the_values_and_equal_rows_stay_apart():
    X = pd.DataFrame({"age": [30, 30, 500, 40, 30]})
    sampler = FunctionSampler(func=lambda X, y: (X[X[:, 0] < 120], y[X[:, 0] < 120]))
    origin = Rebalancer(sampler).fit(X, [0, 0, 0, 1, 1]).row_origin_
    assert origin.parent.tolist() == [0, 1, 3, 4]
    assert set(origin.origin) == {"original"}


def test_a_foreign_sampler_that_cannot_take_gaps_says_so(mixed, labels):
    with pytest.raises(FitgateError, match="ADASYN cannot work with gaps"):
        Rebalancer(ADASYN()).fit(mixed, labels)


def test_it_works_in_a_pipeline_under_a_grid_search():
    X, y = classes_of(180, 30)
    X.iloc[::9, 0] = np.nan
    pipeline = make_pipeline(MeanImputer(), Rebalancer(), LogisticRegression())
    grid = [{"rebalancer__method": ["smote", "under", ADASYN()]}, {"rebalancer__ratio": [0.1]}]
    search = GridSearchCV(pipeline, grid, scoring="recall", cv=3, error_score="raise").fit(X, y)
    *rebalanced, untouched = search.cv_results_["mean_test_score"]
    assert min(rebalanced) > untouched
    assert len(search.predict(X)) == len(X)


def test_class_weights_equal_scikit_learn():
    y = classes_of(150, 42, 8)[1]
    expected = compute_class_weight("balanced", classes=np.arange(3), y=y)
    assert class_weights(y) == pytest.approx(dict(enumerate(expected)))


def test_quotas_are_not_thrown_by_rounding():
    assert class_quotas({"a": 100, "b": 3, "c": 0}, "over", 0.29) == {"a": 100, "b": 29}


@pytest.mark.parametrize("method", ["smote", "over"])
def test_a_result_many_times_the_table_is_refused_before_it_is_made(method):
    y = np.append(np.zeros(99_000, int), np.repeat(np.arange(1, 501), 2))
    X = np.arange(len(y), dtype=float)[:, None]
    with pytest.raises(FitgateError, match="100,000 rows into 49,599,000"):
        Rebalancer(method, target_kind="class").fit_resample(X, y)
    assert len(Rebalancer(method, ratio=0.001, target_kind="class").fit_resample(X, y)[1]) < 2e5
