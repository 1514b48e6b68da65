import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.coverage import Design, ours
from benchmarks.imputation_accuracy import compare, error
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


def test_draws_keep_the_shares_of_flags_zeros_and_levels(truth):
    drawn, removed = [], []
    for seed in range(4):
        gaps = np.random.default_rng(seed).random(truth.shape) < 0.1
        gappy = truth.mask(gaps & truth.columns.isin(["large", "faults", "shop"]))
        imputer = BayesianImputer(2, random_state=0, categories="predict").fit(gappy)
        drawn += [one.where(gappy.isna()) for one in imputer.sample(gappy)]
        removed.append(truth.where(gappy.isna()))
    for name, value in [("large", True), ("faults", 0), ("shop", "east")]:
        found, expected = (
            (pd.concat(cells)[name].dropna() == value).mean() for cells in (drawn, removed)
        )
        assert found == pytest.approx(expected, abs=0.05)


def test_a_drawn_level_follows_the_row_and_may_be_a_rare_one():
    rng = np.random.default_rng(0)
    size = rng.standard_normal(900)
    band = pd.Series(np.array(["low", "mid", "top"])[np.digitize(size, [-0.5, 0.5])])
    band[size > 1.7] = [f"rare {row}" for row in range((size > 1.7).sum())]
    table = pd.DataFrame({"size": size, "band": band.mask(rng.random(900) < 0.3)})
    (drawn,) = BayesianImputer(1, random_state=0, categories="predict").fit(table).sample(table)
    gaps = table["band"].isna()
    assert (drawn["band"].str[:3] == band.str[:3])[gaps].mean() > 0.9
    assert drawn["band"][gaps & (size > 2)].str.startswith("rare").all()


def test_a_draw_leaves_the_range_if_its_row_rules_out_every_observed_value():
    design = Design(1000, "wide log-normal")
    gappy = design.tables("by chance", 0)[1]
    far = 2 * gappy["x0"].max()
    gappy.loc[0, ["x0", "y"]] = np.nan, far
    drawn = pd.concat(ours(design)(gappy, 0))["x0"]
    assert drawn[0].mean() == pytest.approx(far, rel=0.1)


def test_draws_are_observed_values_unless_gaps_took_a_tail_away():
    design = Design(1000, "log-normal")
    by_chance = design.tables("by chance", 0)[1]
    assert pd.concat(ours(design)(by_chance, 0))["x0"].isin(by_chance["x0"]).all()
    whole, gappy = design.tables("by the outcome", 0)
    gappy.loc[whole["y"].nlargest(5).index, "x0"] = np.nan
    highest = [table["x0"].max() for table in ours(design)(gappy, 0)]
    assert gappy["x0"].max() < np.mean(highest) == pytest.approx(whole["x0"].max(), rel=0.25)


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
    first, noise = rng.standard_normal((2, 3000))
    twins = pd.DataFrame({"a": first > 0, "b": 30.0 * (first > 0) + noise}).astype(float)
    twins[1000:] = np.nan
    imputer = BayesianImputer(5, random_state=0).fit(twins)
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


@pytest.mark.parametrize(
    ("path", "most"), [("defects/ck_jedit-4.2", 0.7), ("general/vehicle", 0.8)]
)
def test_it_beats_scikit_learn_on_a_real_table(reference, path, most):
    default, corrected = compare(pd.read_csv(reference / f"{path}.csv"))
    assert max(default, corrected) < most


def test_held_out_cells_choose_one_normal_for_normal_data_and_mixtures_for_a_curve():
    assert BayesianImputer().fit(correlated_table(2000, 6)).to_state()["model"]["mixtures"] is None
    x = np.random.default_rng(0).uniform(-3, 3, 1500)
    curve = pd.DataFrame({"x": x, "wave": np.sin(2 * x)})
    imputer = BayesianImputer().fit(curve)
    filled = imputer.transform(curve.assign(wave=np.nan))
    assert (filled["wave"] - curve["wave"]).abs().mean() < 0.1
    rows = [imputer.transform(curve[at : at + 1].assign(wave=np.nan)) for at in range(10)]
    assert_frame_equal(pd.concat(rows), filled[:10], check_exact=True)


def test_a_table_far_wider_than_long_is_filled_from_its_factors():
    rng = np.random.default_rng(0)
    common = rng.standard_normal((60, 3)) @ rng.standard_normal((3, 450))
    table = pd.DataFrame(common + 0.3 * rng.standard_normal(common.shape))
    imputer = BayesianImputer()
    assert error(table, imputer.fit_transform) < 0.5
    new = table[:3].mask(table[:3] > 1)
    restored = BayesianImputer.from_state(imputer.to_state())
    assert_frame_equal(restored.transform(new), imputer.transform(new), check_exact=True)
