import numpy as np
import pandas as pd
import pytest
from sklearn.utils.class_weight import compute_class_weight

from fitgate import FitgateError, NewDataWarning
from tests.samples import dropped, fix, found, independent, labelled, with_gaps


@pytest.fixture(scope="module")
def train():
    table = labelled(400, positive=0.08)
    rng = np.random.default_rng(3)
    table["near_a"] = table["a"] + 0.3 * rng.standard_normal(400)
    table["visits"] = rng.poisson(3, 400)
    table["colour"] = rng.choice(["red", "green", "blue"], 400)
    table["key"] = 2**60 + np.arange(400)
    return with_gaps(table, 0.1, spare=["y", "key", "visits", "d"])


@pytest.fixture(scope="module")
def result(train):
    return fix(train, "y", ids=["key"], rebalance="smote")


@pytest.mark.parametrize("impute", ["bayesian", "knn"])
def test_the_target_and_the_ids_never_feed_a_fill(train, impute):
    shuffled = train.assign(y=train["y"].to_numpy()[::-1], key=train["key"].to_numpy()[::-1])
    ours, other = (fix(table, "y", ids=["key"], impute=impute).data for table in (train, shuffled))
    assert ours.drop(columns=["y", "key"]).equals(other.drop(columns=["y", "key"]))


def test_invented_rows_have_parents_but_no_id(train, result):
    invented = result.row_origin["origin"] != "original"
    assert result.data["y"].value_counts().tolist() == [368, 368]
    assert result.data["key"][~invented].tolist() == train["key"].tolist()
    assert result.data["key"][invented].isna().all()
    for parent in ("parent", "second_parent"):
        assert (train["y"].iloc[result.row_origin[parent][invented]] == 1).all()


def test_the_filled_cells_are_those_that_were_missing(train, result):
    gappy = [name for name in result.data if train[name].isna().any()]
    assert {name: rows.tolist() for name, rows in result.filled.items()} == {
        name: np.flatnonzero(train[name].isna()).tolist() for name in gappy
    }


def test_the_seed_decides_the_result(train, result):
    assert fix(train, "y", ids=["key"], rebalance="smote").data.equals(result.data)
    assert not fix(train, "y", ids=["key"], rebalance="smote", seed=1).data.equals(result.data)


def test_weights_handle_imbalance_without_new_rows(train):
    assert not fix(train, "y").passed
    result = fix(train, "y", rebalance="weights")
    expected = compute_class_weight("balanced", classes=np.array([0, 1]), y=train["y"])
    assert result.passed and len(result.data) == 400
    assert [result.class_weights[0], result.class_weights[1]] == pytest.approx(expected)


def test_copies_are_not_reported_as_duplicates(train):
    assert not found(fix(train, "y", rebalance="over").after, "duplicates")


def test_a_failure_that_stands_names_its_obstacle(train):
    for options, check, obstacle in [
        ({"keep": ["a", "near_a"]}, "correlation", "`keep=` stands in the way"),
        ({"select": False}, "correlation", "Selection was turned off"),
        ({"impute": None}, "missingness", "Imputation was turned off"),
    ]:
        assert obstacle in found(fix(train, **options).after, check, "critical")[0].message


def test_a_correlation_that_resampling_causes_is_dropped_or_left_as_a_warning():
    rare = np.arange(1000) < 30
    table = independent(1000).assign(y=rare)
    table[["a", "b"]] += 6 * rare[:, None]
    options = {"rebalance": "over", "allow_leak": ["a", "b"]}
    (decision,) = dropped(fix(table, "y", **options)).values()
    assert decision.step == "reselect" and "repair caused" in decision.reason
    lenient = fix(table, "y", reselect=False, **options)
    assert lenient.passed and found(lenient.after, "correlation", "warning")


def test_a_mostly_missing_number_goes_and_a_heavily_imputed_one_warns():
    table = independent()
    table.loc[:200, "a"] = table.loc[210:, "b"] = np.nan
    result = fix(table, indicators=True)
    assert dropped(result)["a"].value == pytest.approx(0.67)
    warned = {f.code: f.value for f in found(result.after, "missingness", "warning")}
    assert warned == pytest.approx({"columns_lost": 0.67, "heavily_imputed": 0.3})
    assert result.data["b_was_missing"].sum() == 90
    assert result.transform(table).equals(result.data)


def test_transform_gives_the_training_fills_and_never_resamples(train, result):
    again = result.transform(train)
    assert len(again) == 400
    pd.testing.assert_frame_equal(again, result.data.head(400), check_dtype=False)


def test_one_row_alone_gets_its_values_in_a_batch(train, result):
    rows = train[train.isna().any(axis=1)].head(10)
    alone = pd.concat([result.transform(rows.iloc[[i]]) for i in range(10)])
    pd.testing.assert_frame_equal(alone, result.transform(rows))


def test_new_data_may_be_reordered_with_extra_columns_and_no_target(train, result):
    new = train.drop(columns=["y", "key"]).iloc[:, ::-1].assign(extra=1)
    assert result.transform(new).equals(result.transform(train).drop(columns=["y", "key"]))


def test_a_new_gap_is_filled_and_an_integer_stays_one(train, result):
    new = train.head(20).astype({"visits": float})
    new.loc[0, ["d", "visits"]] = np.nan
    row = result.transform(new).loc[0]
    assert row.notna().all() and row["visits"] == round(row["visits"])


def test_an_absent_column_is_named_unless_the_repair_is_lean(train, result):
    (gone,) = dropped(result)
    with pytest.raises(FitgateError, match=f"lacks '{gone}'.*lean=True"):
        result.transform(train.drop(columns=gone))
    lean = fix(train, "y", ids=["key"], lean=True)
    assert lean.transform(train.drop(columns=gone)).equals(lean.data)


def test_an_unseen_level_is_kept_and_an_empty_column_filled_with_a_warning(train, result):
    with pytest.warns(NewDataWarning) as caught:
        new = result.transform(train.head(20).assign(colour="pink", d=None))
    assert len(caught) == 2 and (new["colour"] == "pink").all() and new["d"].notna().all()


def test_why_tells_both_sides_of_a_drop(result):
    (decision,) = dropped(result).values()
    assert decision.rival in result.recipe.why(decision.column)[0]
    assert decision.column in result.recipe.why(decision.rival)[-1]


def test_a_result_is_true_only_if_it_passed(train, result):
    assert result and result.after and not result.before
    assert not fix(train, select=False)
