"""Awkward targets, through `check` and `fix`."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from fitgate import FitgateError
from tests.samples import check, dropped, fix, found, independent, labelled


def test_missing_labels_are_reported_and_left_out():
    table = labelled().astype({"y": float})
    table.loc[::10, "y"] = np.nan
    result = fix(table, "y")
    assert found(result.before, "missingness", "critical")[0].columns == ("y",)
    assert result.data.equals(table.dropna()) and result.passed
    assert result.row_origin["parent"].tolist() == table.dropna().index.tolist()
    assert len(result.transform(table)) == 300


def test_one_class_fails_and_is_not_rebalanced():
    result = fix(independent().assign(y="yes"), "y", rebalance="smote")
    assert "only one class" in found(result.after, "imbalance", "critical")[0].message
    assert len(result.data) == 300


def test_an_unused_category_is_not_a_class():
    table = independent().assign(y=pd.Categorical(["p", "q"] * 150, categories=list("pqr")))
    assert not found(check(table, "y"), "imbalance")


@pytest.mark.parametrize(
    ("positives", "severity"), [(61, None), (60, "warning"), (28, "warning"), (27, "critical")]
)
def test_imbalance_warns_from_four_and_fails_from_ten(positives, severity):
    table = independent().assign(y=np.arange(300) < positives)
    severities = [finding.severity for finding in found(check(table, "y"), "imbalance")]
    assert severities == ([severity] if severity else [])
    assert check(table, "y", fail_on="warning").passed == (severity is None)


def test_three_classes_are_each_reported_with_the_share_invented():
    table = independent(200).assign(y=np.repeat([0, 1, 2], [150, 42, 8]))
    result = fix(table, "y", rebalance="smote")
    message = found(result.before, "imbalance")[0].message
    assert all(f"{rows} rows" in message for rows in (150, 42, 8))
    assert [d.count for d in result.decisions if d.action == "add_rows"] == [108, 142]


def test_smote_refuses_a_class_of_one_row_by_name():
    with pytest.raises(FitgateError, match=r"'rare'.* 1 row"):
        fix(independent().assign(y=["rare"] + ["usual"] * 299), "y", rebalance="smote")


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("y", np.random.default_rng(0).geometric(0.45, 300) - 1, "count"),
        ("bugs", [0, 0, 0, 1, 2] * 60, "count"),
        ("y", np.random.default_rng(0).normal(size=300), "continuous"),
        ("y", np.arange(300) % 10, "multiclass"),
        ("y", ["no", "yes"] * 150, "binary"),
    ],
)
def test_only_classes_are_rebalanced(name, values, kind):
    result = fix(independent().assign(**{name: values}), name, rebalance="under")
    assert result.before.target_kind == kind and len(result.data) == 300
    refused = any("Did not rebalance" in finding.message for finding in result.after.findings)
    assert refused == (kind in ("count", "continuous"))


def test_a_count_can_become_yes_or_no():
    table = independent().assign(bugs=[0, 0, 0, 1, 4] * 60)
    result = fix(table, "bugs", positive_above=0, rebalance="under")
    assert result.data["bugs"].value_counts().to_dict() == {False: 120, True: 120}
    assert result.transform(table)["bugs"].equals(table["bugs"] > 0)


def test_a_leak_stays_fails_and_evicts_nothing_until_it_is_settled():
    table = labelled()
    table["count"] = table["y"] * np.random.default_rng(0).integers(1, 5, 300)
    table["echo"] = table["count"] + 0.8 * independent(seed=5)["a"]
    result = fix(table, "y")
    assert [finding.columns for finding in found(result.after, "leakage")] == [("count",)]
    assert not result.passed and not dropped(result)
    assert "count" not in {column.name for column in result.recipe.needed}
    assert fix(table, "y", ignore=["count"]).passed and fix(table, "y", allow_leak=["count"]).passed


def test_a_column_that_leaks_by_being_missing_is_not_filled():
    table = labelled().assign(refund=lambda t: t["b"].abs().where(t["y"] == 1)).drop(columns="b")
    result = fix(table, "y")
    assert found(result.after, "leakage", "critical")
    assert result.data["refund"].equals(table["refund"])


@pytest.mark.parametrize("load", [datasets.load_iris, datasets.load_breast_cancer])
def test_a_strong_honest_predictor_is_no_leak(load):
    assert not found(check(load(as_frame=True).frame, "target"), "leakage")
