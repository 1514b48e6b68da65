"""Tables on which correlation and VIF tools commonly go wrong, through `check` and `fix`."""

import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fitgate
from tests.samples import check, dropped, fix, found, independent, labelled, with_gaps, worst_vif


@pytest.mark.parametrize("twin", [lambda a: a, lambda a: np.exp(3 * a)])
def test_a_twin_fails_and_is_dropped_with_its_twin_named(twin):
    table = independent().assign(twin=lambda t: twin(t["a"]))
    result = fix(table)
    assert set(found(result.before, "correlation", "critical")[0].columns) == {"a", "twin"}
    (decision,) = dropped(result).values()
    assert {decision.column, decision.represented_by} == {"a", "twin"}
    assert result.passed


def test_a_negation_shows_its_sign():
    (finding,) = found(check(independent().assign(minus=lambda t: -t["a"])), "correlation")
    assert "-1" in finding.message


def test_a_correlation_of_exactly_the_threshold_fails():
    table = pd.DataFrame({"a": [1, 2, 3, 4, 5] * 20, "b": [3, 1, 2, 4, 5] * 20})
    assert table.corr("spearman").iloc[0, 1] == pytest.approx(0.7)
    assert found(check(table), "correlation", "critical")
    assert not found(check(table, correlation_threshold=0.7001), "correlation")


def test_a_vif_of_exactly_the_threshold_fails():
    a, noise = np.tile([1.0, 1, -1, -1], 50), np.tile([1.0, -1, 1, -1], 50)
    table = pd.DataFrame({"a": a, "b": 2 * a + noise})
    assert found(check(table), "vif", "critical")[0].value == pytest.approx(5)
    assert not found(check(table, vif_threshold=5.001), "vif")


@pytest.mark.parametrize("gap", [False, True])
def test_a_sum_of_columns_is_an_exact_dependence(gap):
    table = independent(500, "abcdef").assign(s=lambda t: t["a"] + t["b"] + t["c"] + t["d"])
    if gap:
        table.loc[3, "b"] = np.nan
    result = fix(table)
    assert not found(result.before, "correlation")
    (finding,) = found(result.before, "vif")
    assert math.isinf(finding.value) and set(finding.columns) == set("abcds")
    assert len(dropped(result)) == 1 and result.passed


def test_a_one_hot_set_loses_one_level_and_stays_valid_under_smote():
    levels = pd.get_dummies(np.random.default_rng(0).choice(list("pqrs"), 400)).astype(int)
    result = fix(labelled(400, 0.15).join(levels), "y", rebalance="smote")
    assert set(found(result.before, "vif")[0].columns) == set("pqrs")
    left = result.data[[name for name in "pqrs" if name in result.data]]
    assert left.shape[1] == 3 and left.isin([0, 1]).all().all() and left.sum(axis=1).max() == 1


@pytest.mark.parametrize("change", [lambda t: t + 1e9, lambda t: t * 1e-12])
def test_shift_and_scale_change_nothing(change):
    table = independent().assign(e=lambda t: t["a"] + t["b"] + 0.3 * independent(seed=1)["a"])
    plain, changed = fix(table), fix(change(table))
    assert list(changed.data) == list(plain.data)
    assert found(changed.before, "vif")[0].value == pytest.approx(
        found(plain.before, "vif")[0].value, rel=1e-4
    )


def test_huge_integers_are_ranked_exactly_and_never_change():
    small = np.random.default_rng(0).integers(0, 200, 300)
    table = labelled(positive=0.2).assign(huge=pd.array(2**62 + small, "Int64"), small=small)
    assert found(check(table), "correlation")[0].value == pytest.approx(1)
    table.loc[5, "huge"] = None
    data = fix(table, "y", keep=["huge"], rebalance="smote").data
    assert data["huge"].iloc[:300].drop(5).equals(table["huge"].drop(5))
    assert data["huge"].between(2**62, 2**62 + 200).all()


@pytest.mark.parametrize(("rows", "gaps"), [(30, 0), (50, 0), (150, 0.2)])
def test_too_few_rows_is_a_warning_and_vif_prunes_nothing(rows, gaps):
    table = with_gaps(independent(rows, [f"x{i}" for i in range(40)]), gaps)
    result = fix(table)
    (finding,) = found(result.before, "vif")
    assert finding.severity == "warning" and "too few rows" in finding.message.lower()
    assert str(rows) in finding.message and "40" in finding.message
    assert result.data.shape[1] == 40 and result.passed


def test_one_column_passes():
    assert check(independent(names="a")).passed


def test_a_pair_that_shares_three_rows_is_not_assessed():
    table = independent(100).assign(twin=lambda t: t["a"])
    table.loc[:48, "a"] = table.loc[52:, "twin"] = np.nan
    result = fix(table)
    (finding,) = found(result.before, "correlation")
    assert finding.severity == "warning" and "3" in finding.message
    assert not dropped(result) and result.passed


def test_booleans_and_dates_take_part():
    flag = independent()["a"] > 0
    days = np.random.default_rng(0).integers(0, 900, 300)
    table = pd.DataFrame({"flag": flag, "near": flag.mask(flag.index < 5, ~flag), "days": days})
    table["when"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")
    groups = [set(finding.columns) for finding in found(check(table), "correlation")]
    assert groups == [{"days", "when"}, {"flag", "near"}]


def test_a_feature_named_const_is_like_any_other():
    table = independent(names=["const", "b", "c"]).assign(s=lambda t: t.sum(axis=1))
    assert "const" in found(check(table), "vif")[0].columns


def test_one_wild_value_beside_a_gap_fails_nothing(reference):
    table = pd.read_csv(reference / "cases/one_wild_value.csv")
    result = fix(table, "y")
    measured = next(m for m in result.before.measurements if m.check == "vif")
    assert measured.observed == pytest.approx(worst_vif(table.drop(columns="y").dropna()), 0.02)
    assert not found(result.before, "vif") and not dropped(result) and result.passed


@pytest.mark.parametrize("noise", [1.5, 0.4])
@pytest.mark.parametrize(
    ("rows", "wild", "size", "gaps"),
    [(100, 1, 30, 0), (200, 5, -999, 0), (1000, 100, 100, 0), (1000, 1, 5000, 0.1)],
)
def test_wild_values_beside_gaps_neither_make_nor_hide_a_high_vif(rows, wild, size, gaps, noise):
    table = independent(rows).assign(a=lambda t: t["b"] + t["c"] + t["d"] + noise * t["a"])
    table = with_gaps(table, gaps)
    table.loc[: wild - 1, "a"] = np.nan
    table.loc[: wild - 1, "b"] = size * np.linspace(1, 2, wild)
    assert fitgate.vif(table).max() == pytest.approx(worst_vif(table.dropna()), rel=0.15)
    assert bool(dropped(fix(table))) == (noise < 1)


def test_a_sum_is_found_among_more_columns_than_rows_despite_gaps():
    table = independent(60, [f"x{i}" for i in range(150)]).assign(s=lambda t: t["x0"] + t["x1"])
    (finding,) = found(check(with_gaps(table, 0.05)), "vif", "critical")
    assert set(finding.columns) == {"x0", "x1", "s"}


def test_a_very_wide_table_with_gaps_has_no_chance_dependence_and_its_copy_still_fails():
    table = with_gaps(independent(60, [f"x{i}" for i in range(520)]), 0.05)
    table.loc[2:, ["x7", "x8"]] = np.nan
    report = check(table.assign(copy=table["x0"]))
    failures = [*found(report, "correlation", "critical"), *found(report, "vif", "critical")]
    assert {frozenset(finding.columns) for finding in failures} == {frozenset({"copy", "x0"})}


def test_one_wild_value_fails_nothing_in_a_database(reference, tmp_path):
    from fitgate.expectations import ExpectVarianceInflationToBeBelow
    from tests.engines.helpers import sql_batch

    table = pa.table(pd.read_csv(reference / "cases/one_wild_value.csv").drop(columns="y"))
    batch = sql_batch(f"sqlite:///{tmp_path / 'wild.db'}", table)
    result = batch.validate(ExpectVarianceInflationToBeBelow())
    assert result.result["observed_value"] == pytest.approx(1.18, abs=0.02)
