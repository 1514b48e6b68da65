"""A repair keeps the signal, says what it cost, and replays what it gave back."""

import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import fitgate
from benchmarks.tables import labelled_table
from fitgate.repair.signal.scores import AUC, R_SQUARED, score
from fitgate.repair.storage import open_recipe, save_recipe
from fitgate_expectations.stats.target.features import Outcome
from tests.samples import fix, found, independent, with_gaps, worst_spearman, worst_vif

pytestmark = pytest.mark.filterwarnings("ignore::fitgate.NewDataWarning")


def margins(rows=600, seed=0):
    """Three correlated pairs. The target follows the difference within one of them."""
    raw = independent(rows, "abcdefg", seed)
    table = raw[["a", "b", "c"]].rename(columns={"a": "cost"})
    table = table.assign(price=raw.a + 0.4 * raw.d, b2=raw.b + 0.4 * raw.e, c2=raw.c + 0.4 * raw.f)
    return table.assign(y=raw.d + raw.a + 0.5 * raw.g)


def proof(result):
    (measurement,) = (one for one in result.after.measurements if one.check == "signal")
    return measurement


def residuals(result):
    return [d.column for d in result.decisions if (d.step, d.action) == ("give_back", "add_column")]


def test_one_residual_gives_back_a_difference_and_the_gate_passes():
    result = fix(margins(), "y")
    features = result.data.drop(columns="y")
    assert residuals(result) == ["cost_given_price"] and features.shape[1] == 4
    assert result.passed and not found(result.after, "signal")
    assert worst_spearman(features) < 0.7 and worst_vif(features) < 5
    table = margins()
    expected = table["cost"] - LinearRegression().fit(table[["price"]], table["cost"]).predict(
        table[["price"]]
    )
    np.testing.assert_allclose(features["cost_given_price"], expected, atol=1e-12)
    assert "given back as 'cost_given_price'" in " ".join(result.recipe.why("cost"))
    assert "regression on 'price'" in " ".join(result.recipe.why("cost_given_price"))


def test_the_linear_scores_are_held_out_ones():
    table = margins(150)
    result = fix(table, "y", select="autospearman")
    for when, rows in {"before": table, "after": result.data}.items():
        predicted = cross_val_predict(
            LinearRegression(), rows.drop(columns="y"), rows["y"], cv=LeaveOneOut()
        )
        expected = r2_score(rows["y"], predicted)
        assert proof(result).details["linear"][when] == pytest.approx(expected, abs=0.01)


def test_scores_equal_scikit_learn_s(rng):
    classes = rng.integers(3, size=300)
    chances = rng.dirichlet([1, 1, 1], 300).round(1) + 0.2 * np.eye(3)[classes]
    expected = np.mean([roc_auc_score(classes == code, chances[:, code]) for code in range(3)])
    assert score(AUC, Outcome.of_classes(classes, 3), chances).value == pytest.approx(expected)
    truth = rng.standard_normal(300)
    predicted = 0.5 * truth[:, None] + 0.1
    assert score(R_SQUARED, Outcome(truth), predicted).value == pytest.approx(
        r2_score(truth, predicted)
    )


@pytest.mark.parametrize("options", [{"select": "autospearman"}, {"variant": "rnalytica"}])
def test_the_published_method_stays_blind_and_its_cost_is_a_warning(options):
    table = margins()
    result = fix(table, "y", **options)
    blind = fitgate.AutoSpearman(variant=options.get("variant", "default"))
    assert list(result.data) == [*blind.fit(table.drop(columns="y")).get_feature_names_out(), "y"]
    (finding,) = found(result.after, "signal", "warning")
    assert result.passed and finding.value == proof(result).observed > 0.05


def test_where_autospearman_costs_nothing_its_columns_stay():
    table = margins().assign(own=independent(600, seed=9)["a"])
    table["y"] = table["own"] + independent(600, seed=8)["a"] > 0
    result = fix(table, "y")
    assert list(result.data) == list(fix(table, "y", select="autospearman").data)
    assert proof(result).details["metric"] == "accuracy" and proof(result).observed < 0.02


@pytest.mark.parametrize("names", ["abcdefgh", [f"v{i}" for i in range(200)]], ids=["8", "200"])
def test_a_shuffled_target_changes_no_choice(names):
    for seed in range(40 // len(names) + 2):
        table = independent(300, names, seed).cumsum(axis=1)
        y = np.random.default_rng(seed + 99).random(300) < (0.5, 0.15)[seed % 2]
        repair = fitgate.Repair().fit(table, y)
        assert not [decision for decision in repair.decisions_ if decision.statistic == "signal"]


def test_the_better_of_two_columns_is_kept(reference):
    result = fix(reference / "cases" / "weak_proxy.csv", "y")
    assert list(result.data) == ["signal", "y"] and result.passed
    assert "AutoSpearman would drop 'signal'" in " ".join(result.recipe.why("signal"))


def test_iris_keeps_a_petal():
    result = fix(load_iris(as_frame=True).frame, "target")
    assert {"petal length (cm)", "petal width (cm)"} & set(result.data) and result.passed
    assert proof(result).details["trees"]["after"] > 0.92


@pytest.mark.parametrize("name", ["california_housing", "pole"])
def test_boosting_loses_next_to_nothing(reference, name):
    table = pd.read_csv(reference / "general" / f"{name}.csv").sample(frac=1, random_state=0)
    X, y = table.iloc[:, :-1], table.iloc[:, -1]
    repaired = fitgate.Repair(target_kind="continuous").fit(X[:3000], y[:3000]).transform(X)
    model = HistGradientBoostingRegressor(max_iter=40, learning_rate=0.2)
    before, after = (model.fit(t[:3000], y[:3000]).score(t[3000:], y[3000:]) for t in (X, repaired))
    assert after > before - 0.02


def test_a_rare_class_in_a_long_table_is_not_lost_in_accuracy():
    table = margins(30_000)
    result = fix(table.assign(y=table["y"] - table["cost"] > 2.6), "y", rebalance="weights")
    assert proof(result).details["metric"] == "AUC" and len(residuals(result)) == 1


def test_the_order_of_rows_and_columns_decides_nothing():
    table = margins()
    one, other = fix(table, "y"), fix(table.iloc[::-1, ::-1], "y")
    assert set(one.data) == set(other.data)
    assert proof(one).details["trees"] == pytest.approx(proof(other).details["trees"])


@pytest.mark.parametrize(
    "options",
    [{}, {"lean": True}, {"impute": None}, {"keep": ["cost"]}, {"indicators": True}],
    ids=str,
)
def test_residuals_replay_with_gaps_alone_and_stored(options, tmp_path):
    table = with_gaps(margins(), 0.04, spare=["y"])
    result = fix(table, "y", **options)
    (name,) = residuals(result)
    assert result.passed and set(options.get("keep", ())) <= set(result.data)
    assert result.data[name].isna().any() == ("impute" in options)
    pd.testing.assert_frame_equal(result.transform(table), result.data)
    new = with_gaps(margins(12, seed=1), 0.3).drop(columns="y")
    save_recipe(result.recipe, tmp_path)
    stored = open_recipe(tmp_path)
    alone = pd.concat([stored.transform(new[row : row + 1]) for row in range(len(new))])
    np.testing.assert_array_equal(alone[name], result.transform(new)[name])
    with pytest.raises(fitgate.FitgateError, match="'cost'"):
        result.transform(new.drop(columns="cost"))


@pytest.mark.parametrize("rebalance", ["over", "under", "smote"])
def test_residuals_pass_after_resampling(rebalance):
    table = margins(1500)
    result = fix(table.assign(y=table["y"] - table["cost"] > 1), "y", rebalance=rebalance)
    features = result.data.drop(columns="y")
    assert result.passed and proof(result).observed < 0.02 and set(residuals(result)) & {*features}
    assert worst_spearman(features) < 0.7 and worst_vif(features) < 5


def telling_gaps(rows=1000, seed=0, share=0.3):
    """`margins`, with gaps in two columns. Only those of 'c2' say anything of the target."""
    table, rng = margins(rows, seed), np.random.default_rng(seed + 50)
    hidden, idle = rng.random((2, rows)) < [[share], [0.1]]
    return table.assign(
        c2=table["c2"].mask(hidden), b=table["b"].mask(idle), y=table.y + 3 * hidden
    )


def marks(result):
    return [name for name in result.data if "_was_missing" in name]


@pytest.mark.parametrize(
    "options", [{}, {"lean": True}, {"impute": "mean"}, {"select": False}], ids=str
)
@pytest.mark.parametrize("share", [0.3, 0.7])
def test_only_a_gap_that_predicts_is_marked(options, share):
    table = telling_gaps(share=share)
    result = fix(table, "y", **options)
    assert marks(result) == ["c2_was_missing"] and not found(result.after, "signal")
    assert result.passed == ("select" not in options)
    np.testing.assert_array_equal(result.data["c2_was_missing"], table["c2"].isna())
    pd.testing.assert_frame_equal(result.transform(table), result.data)


def test_a_gap_is_marked_once_and_not_for_a_blind_method():
    table = telling_gaps()
    assert marks(fix(table, "y", indicators=True, keep=["c2"])).count("c2_was_missing") == 1
    assert not marks(fix(table, "y", select="autospearman"))


def test_a_difference_that_the_trees_miss_among_many_columns_is_given_back():
    steps = independent(2400, "abcdefghijklm")
    walk = steps.iloc[:, :12].cumsum(axis=1)
    result = fix(walk.assign(y=steps["l"].abs() + np.sin(walk["f"]) + steps["m"] / 3), "y")
    assert (
        result.passed and result.signal["trees"]["after"] > result.signal["trees"]["before"] + 0.1
    )


def test_a_gap_that_leaks_is_not_marked():
    table = independent(1000).eval("y = b > 0.5")
    table = table.assign(a=table["a"].mask(table.y)).drop(columns="b")
    result = fix(table, "y")
    assert not marks(result) and found(result.after, "leakage", "critical")
    allowed = fix(table, "y", allow_leak=["a"])
    assert marks(allowed) == ["a_was_missing"] and allowed.passed


def test_the_few_values_of_a_column_that_is_mostly_gaps_are_given_back():
    table = independent(2000).eval("y = 3 * a * (d > 0.5) + b + c")
    result = fix(table.assign(a=table["a"].where(table.pop("d") > 0.5)).drop(columns="c"), "y")
    assert len(residuals(result)) == 1 and "a" not in result.data
    assert result.passed and proof(result).observed < 0.02


def test_with_no_number_to_regress_on_such_a_column_is_a_finding():
    raw = independent(1000)
    seen, shop = raw["d"] > 0.5, np.where(raw["b"] > 0, "north", "south")
    table = pd.DataFrame({"shop": shop, "a": raw["a"].where(seen), "y": raw.a * seen + raw.b / 2})
    (finding,) = found(fix(table, "y").after, "signal", "critical")
    assert finding.columns == ("a",) and fix(table, "y", keep=["a"]).passed


@pytest.mark.usefixtures("store")
def test_what_was_given_back_is_served_applied_and_explained(run):
    result = fitgate.fix(telling_gaps(), "y")
    assert marks(result) and residuals(result)
    new = telling_gaps(200, seed=1).drop(columns="y")
    expected, loaded = result.transform(new), fitgate.load(result.run_id)
    served = mlflow.pyfunc.load_model(f"runs:/{result.run_id}/model")
    pd.testing.assert_frame_equal(served.predict(new), expected, check_exact=True)
    pd.testing.assert_frame_equal(served.predict(new[:1]), expected[:1], check_exact=True)
    new.to_csv("new.csv", index=False)
    assert run("apply", result.run_id, "new.csv", "-o", "out.csv").status == 0
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected)
    for name in ("cost", "c2", *marks(result), *residuals(result)):
        assert loaded.why(name) == result.recipe.why(name)
    assert "given back as 'c2_was_missing'" in " ".join(loaded.why("c2"))


def test_a_loss_that_cannot_be_given_back_fails_and_its_advice_mends_it(rng):
    table = independent(1000)
    hidden = rng.random(1000) < 0.5
    y = table["c"].mask(hidden, -table["c"]) + table["d"] / 2  # the gap says nothing by itself
    table = table.assign(y=y, a=table["a"].mask(hidden))
    table["b"] = table["a"].fillna(table["b"]) + independent(1000, seed=3)["b"] * 1.5
    result = fix(table, "y")
    (finding,) = found(result.after, "signal", "critical")
    assert not result.passed and "indicators=True" in finding.advice
    assert not found(fix(table, "y", indicators=True).after, "signal")
    assert fix(table, "y", accept=["signal"]).passed


def test_an_added_indicator_evicts_no_column_of_the_table():
    table = independent()
    gaps = table["c"] > 1
    result = fix(
        table.assign(a=table["a"].mask(gaps), b=table["b"].mask(gaps, -999)), indicators=True
    )
    assert "b" in result.data and "a_was_missing" not in result.data


def test_what_resampling_makes_collinear_is_given_back_too(tmp_path):
    raw = independent(3000, "abcd")
    rare = raw["a"] > 1.3
    # The two agree within the rare class alone, which is how it can be told.
    other = np.where(rare, raw["b"] + 0.1 * raw["c"], 0.6 * raw["b"] + 0.8 * raw["c"])
    table = pd.DataFrame({"p": raw["b"], "q": other, "y": rare})
    result = fix(table, "y", rebalance="smote")
    assert not found(result.before, "correlation") and result.passed
    (name,) = (
        d.column for d in result.decisions if (d.step, d.action) == ("reselect", "add_column")
    )
    assert worst_spearman(result.data.drop(columns="y")) < 0.7 and proof(result).observed < 0.01
    save_recipe(result.recipe, tmp_path)
    np.testing.assert_array_equal(
        open_recipe(tmp_path).transform(table)[name], result.data[name][:3000]
    )


def test_a_residual_of_allowed_leaks_is_no_leak():
    table = margins().eval("y = price - cost")
    result = fix(table, "y", allow_leak=["cost", "price"], leakage_threshold=0.7)
    (finding,) = found(result.after, "leakage")
    assert (
        result.passed
        and finding.severity == "info"
        and set(residuals(result)) <= {*finding.columns}
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_short_table_with_a_small_class_gets_real_scores():
    signal = fix(labelled_table(60, 40, 0.05), "y").signal
    assert all(
        0.5 <= score <= 1 for model in ("linear", "trees") for score in signal[model].values()
    )
