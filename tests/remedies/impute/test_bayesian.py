import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.imputation_accuracy import compare
from benchmarks.tables import correlated_table
from fitgate import BayesianImputer, FitgateError
from fitgate_expectations.stats.normal.copula import GRID_SIZE

with_and_without_neighbors = pytest.mark.parametrize("neighbors", [0, 10])


@pytest.fixture(scope="module")
def truth():
    rng = np.random.default_rng(0)
    size, noise = rng.standard_normal(900), rng.standard_normal((5, 900))
    shop = rng.choice(["north", "south", "east"], 900, p=[0.5, 0.3, 0.2])
    days = pd.to_timedelta(np.rint(100 * size + 20 * noise[0]), unit="D")
    return pd.DataFrame(
        {
            "area": np.exp(size + 0.2 * noise[1]),
            "faults": pd.array(rng.poisson(np.exp(1.5 * size - 1.5)), "Int64"),
            "large": pd.array(size + 0.4 * noise[2] > 1.2, "boolean"),
            "opened": pd.Timestamp("2020-01-01") + days,
            "shop": pd.Categorical(shop),
            "rent": 10.0 * (shop == "south") + noise[3],
            "tax": 10.0 * (shop == "east") + noise[4],
        }
    )


@pytest.fixture(scope="module")
def gappy(truth):
    return truth.mask(np.random.default_rng(1).random(truth.shape) < 0.15)


@parametrize_with_checks([BayesianImputer(), BayesianImputer(neighbors=3)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@with_and_without_neighbors
def test_fills_are_legal_and_observed_cells_stay(gappy, neighbors):
    before = gappy.copy()
    imputer = BayesianImputer(2, random_state=0, neighbors=neighbors, categories="predict")
    for completed in [imputer.fit_transform(gappy), *imputer.sample(gappy)]:
        assert completed.notna().all(axis=None)
        assert_frame_equal(completed.mask(gappy.isna()), before)
        for name in ["area", "faults", "opened", "rent"]:
            assert completed[name].between(gappy[name].min(), gappy[name].max()).all()
        assert (completed["opened"] == completed["opened"].dt.normalize()).all()
    assert_frame_equal(gappy, before)


def test_categories_and_numbers_predict_each_other(truth, gappy):
    filled = BayesianImputer(categories="predict").fit_transform(gappy)
    rent = gappy["rent"].isna() & gappy["shop"].notna()
    assert (filled["rent"] - truth["rent"])[rent].abs().mean() < 1.3
    assert (filled["shop"] == truth["shop"])[gappy["shop"].isna()].mean() > 0.85


def test_many_levels_take_few_indicators():
    table = correlated_table(2000, 2, gaps=0.1).assign(town=[f"t{i % 500}" for i in range(2000)])
    assert len(BayesianImputer().fit(table).to_state()["model"]["mean"]) <= 2 + 30


def test_draws_keep_the_shares_of_flags_zeros_and_levels(truth, gappy):
    imputer = BayesianImputer(10, random_state=0, categories="predict").fit(gappy)
    drawn = pd.concat(one.where(gappy.isna()) for one in imputer.sample(gappy))
    for name, value in [("large", True), ("faults", 0), ("shop", "east")]:
        expected = (truth[name][gappy[name].isna()] == value).mean()
        assert (drawn[name].dropna() == value).mean() == pytest.approx(expected, abs=0.06)


@with_and_without_neighbors
def test_a_row_gets_the_same_values_alone_and_from_the_stored_state(truth, gappy, neighbors):
    imputer = BayesianImputer(neighbors=neighbors, categories="predict").fit(truth)
    batch = imputer.transform(gappy)
    restored = BayesianImputer.from_state(imputer.to_state())
    assert batch.notna().all(axis=None)
    assert_frame_equal(restored.transform(gappy), batch, check_exact=True)
    assert_frame_equal(
        pd.concat(imputer.transform(gappy[i : i + 1]) for i in range(20)), batch[:20]
    )


def test_transform_uses_neither_y_nor_the_seed(truth, gappy):
    first = BayesianImputer(random_state=0).fit_transform(gappy, truth["area"])
    assert_frame_equal(
        first, BayesianImputer(random_state=1).fit_transform(gappy), check_exact=True
    )


def test_the_seed_decides_the_draws_on_any_number_of_threads(gappy, monkeypatch):
    def draw(seed, threads):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        return BayesianImputer(3, random_state=seed).fit(gappy).sample(gappy)

    first = draw(0, "1")
    assert_frame_equal(pd.concat(first), pd.concat(draw(0, "3")), check_exact=True)
    assert not first[0].equals(first[1])
    assert not first[0].equals(draw(1, "1")[0])


def test_the_state_holds_rows_only_for_neighbors():
    table = correlated_table(3000, 3, gaps=0.1)
    plain, corrected = (BayesianImputer(neighbors=k).fit(table) for k in (0, 10))
    model = plain.to_state()["model"]
    assert (plain.holds_rows, corrected.holds_rows, model["donors"]) == (False, True, None)
    assert max(scale["grid"].shape[1] for scale in model["scales"]) <= GRID_SIZE
    assert corrected.decisions_[-1].count == 3000


def test_chains_lengthen_with_the_gaps():
    steps = []
    for gaps in (0.05, 0.5):
        table = correlated_table(400, 4, gaps)
        imputer = BayesianImputer(random_state=0).fit(table)
        imputer.sample(table)
        assert imputer.convergence_.converged
        steps.append(imputer.convergence_.steps)
    assert steps[0] < 10 < steps[1]


def test_a_chain_that_cannot_mix_says_so():
    rng = np.random.default_rng(0)
    first, noise = rng.standard_normal((2, 400))
    twins = pd.DataFrame({"a": first, "b": first + 0.02 * noise})
    twins[200:] = np.nan
    imputer = BayesianImputer(3, random_state=0).fit(twins)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        imputer.sample(twins)
    assert not imputer.convergence_.converged


def test_sampling_leaves_the_imputer_as_it_was_and_takes_a_numpy_seed(gappy):
    imputer = BayesianImputer(2, random_state=3).fit(gappy)
    decisions, first = list(imputer.decisions_), pd.concat(imputer.sample(gappy))
    assert_frame_equal(pd.concat(imputer.sample(gappy)), first)
    assert imputer.decisions_ == decisions
    other = BayesianImputer(2, random_state=np.int64(3)).fit(gappy)
    assert_frame_equal(pd.concat(other.sample(gappy)), first)


def test_a_few_new_rows_are_drawn_from_the_fitted_model(truth):
    new = truth[:3].assign(rent=np.nan)
    drawn = pd.concat(BayesianImputer(40, random_state=0).fit(truth).sample(new))["rent"]
    assert (drawn.groupby(level=0).median() - truth["rent"][:3]).abs().max() < 3
    assert (drawn.groupby(level=0).std() > 0.5).all()


@with_and_without_neighbors
@pytest.mark.parametrize(
    "table",
    [
        correlated_table(12, 40, gaps=0.1),
        correlated_table(80, 3, gaps=0.2).assign(
            copy=lambda t: t["x0"], negated=lambda t: -t["x0"]
        ),
        correlated_table(30, 1, gaps=0.3),
        pd.DataFrame({"same": [1.5, np.nan, 1.5], "once": [np.nan, 2.0, np.nan]}),
        pd.DataFrame({"a": [1.0, 2.0, np.nan], "b": [5.0, 3.0, np.nan]}),
        pd.DataFrame({"level": ["a", "b", None, "c"], "b": [5.0, 3.0, 1.0, np.nan]}),
    ],
    ids=["wide", "singular", "one column", "constant", "empty row", "lone levels"],
)
def test_degenerate_tables_are_filled(table, neighbors):
    imputer = BayesianImputer(2, random_state=0, neighbors=neighbors, categories="predict")
    for completed in [imputer.fit_transform(table), *imputer.sample(table)]:
        assert completed.notna().all(axis=None)


@pytest.mark.parametrize("option", [{"n_imputations": 0}, {"neighbors": -1}, {"neighbors": 1.5}])
def test_bad_options_are_refused(gappy, option):
    with pytest.raises(FitgateError, match=next(iter(option))):
        BayesianImputer(**option).fit(gappy)


def test_it_beats_scikit_learn_on_a_real_table(reference):
    table = pd.read_csv(reference / "defects/ck_jedit-4.2.csv").select_dtypes("number")
    result = compare("jedit", table.astype(float))
    assert result["default / better peer"] < 0.9
    assert result["neighbors=10"] < result["default"]
    assert result["illegal fills"] == 0
