"""Filled, drawn and invented rows keep what every observed row keeps."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import fitgate
from benchmarks.tables import correlated_table

ROWS = 400
SHARES, COLOURS, ZIPS = ["rent", "food", "rest"], ["red", "green", "blue"], [10001, 30301, 94105]
IMPUTERS = [fitgate.BayesianImputer, fitgate.MeanImputer, fitgate.NeighborImputer]


@pytest.fixture(scope="module")
def truth():
    rng = np.random.default_rng(0)
    a, b, quantity = rng.integers(1, [[200], [40], [30]], (3, ROWS))
    price, celsius = rng.lognormal(2, 1, ROWS).round(2), rng.normal(10, 8, ROWS)
    table = pd.DataFrame({"a": a, "b": b, "total": a + b, "quantity": quantity, "price": price})
    table = table.assign(bill=price * quantity, celsius=celsius, fahrenheit=1.8 * celsius + 32)
    table[SHARES] = rng.dirichlet([2, 3, 4], ROWS)
    table[COLOURS] = np.eye(3)[rng.choice(3, ROWS, p=[0.4, 0.35, 0.25])]
    return table.assign(zip=rng.choice(ZIPS, ROWS)).astype(float)


@pytest.fixture(scope="module")
def gappy(truth):
    return truth.mask(np.random.default_rng(1).random(truth.shape) < 0.2)


def assert_rules_hold(table):
    assert (table["a"] + table["b"] == table["total"]).all()
    assert (table[["a", "b", "quantity"]] % 1 == 0).all(axis=None)
    assert (table[["a", "b", *SHARES]] >= 0).all(axis=None)
    assert_allclose(table["price"] * table["quantity"], table["bill"], rtol=1e-8)
    assert_allclose(1.8 * table["celsius"] + 32, table["fahrenheit"], atol=1e-6)
    assert_allclose(table[SHARES].sum(axis=1), 1)
    assert table[COLOURS].isin([0, 1]).all(axis=None) and (table[COLOURS].sum(axis=1) == 1).all()
    assert table["zip"].isin(ZIPS).all()


@pytest.mark.parametrize("Imputer", IMPUTERS)
def test_fills_keep_them_also_alone_and_from_the_stored_state(Imputer, gappy):
    imputer = Imputer().fit(gappy)
    assert_rules_hold(filled := imputer.transform(gappy))
    assert_frame_equal(filled.mask(gappy.isna()), gappy)
    restored = Imputer.from_state(imputer.to_state())
    alone = pd.concat(restored.transform(gappy[row : row + 1]) for row in range(30))
    assert_frame_equal(alone, filled[:30], check_exact=True)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_draws_keep_them_and_the_shares_of_a_one_hot_set(truth):
    hidden = np.random.default_rng(2).random(truth.shape) < 0.05
    hidden[:150, truth.columns.isin(COLOURS)] = True
    gappy = truth.mask(hidden)
    drawn = fitgate.BayesianImputer(3, random_state=0).fit(gappy).sample(gappy)
    assert_rules_hold(pd.concat(drawn))
    assert_allclose(
        pd.concat(one[:150] for one in drawn)[COLOURS].mean(), [0.4, 0.35, 0.25], 0, 0.1
    )


def test_smote_keeps_them(truth):
    rows, _ = fitgate.Rebalancer().fit_resample(truth, np.arange(ROWS) < 60)
    assert_rules_hold(rows)
    assert not rows["celsius"][ROWS:].isin(truth["celsius"]).any()


def test_dummies_without_their_reference_level_never_have_two_set(gappy):
    filled = fitgate.BayesianImputer().fit_transform(gappy.drop(columns="red"))
    assert set(filled["green"] + filled["blue"]) == {0, 1}


def test_a_total_may_leave_the_range_seen_but_not_its_dtype(truth):
    imputer = fitgate.BayesianImputer().fit(truth[["a", "b", "total"]])
    new = pd.DataFrame({"a": [900], "b": [70], "total": pd.array([None], "Int64")})
    assert imputer.transform(new)["total"].tolist() == [970]
    assert imputer.transform(new.astype({"total": "UInt8"}))["total"].tolist() == [255]


def test_rounded_shares_add_up(truth):
    shares = truth[SHARES].round(2)
    filled = fitgate.MeanImputer().fit(shares).transform(shares.assign(rent=np.nan))
    assert_allclose(filled.sum(axis=1), 1)


def tied_tables():
    """Tables with a rule, and by how much a row may miss it."""
    rng = np.random.default_rng(3)
    a, b, c = rng.integers(0, [[20], [12], [15]], (3, ROWS))
    parts, money = pd.DataFrame({"a": a, "b": b, "c": c}), rng.lognormal(4, 1, ROWS).round(2)
    kinds = {
        "overlapping": (parts, {"points": "3 * a + b", "played": "a + b + c"}, 0),
        "weighted": (parts, {"grade": "0.2 * a + 0.3 * b + 0.5 * c"}, 1e-9),
        "zeros": (pd.DataFrame({"a": a // 5, "price": money}), {"bill": "a * price"}, 1e-6),
        "rounded sum": (pd.DataFrame({"net": money}), {"gross": "1.19 * net"}, 0.011),
        "rounded ratio": (pd.DataFrame({"a": a + 1, "bill": money}), {"each": "bill / a"}, 0.011),
    }
    return [pytest.param(*kind, id=name) for name, kind in kinds.items()]


@pytest.mark.parametrize(("parts", "formulas", "slack"), tied_tables())
def test_fills_and_the_rows_invented_from_them_keep_harder_rules(parts, formulas, slack):
    table = parts.assign(**{name: parts.eval(one).round(2) for name, one in formulas.items()})
    gappy = table.mask(np.random.default_rng(4).random(table.shape) < 0.15)
    imputer = fitgate.BayesianImputer().fit(gappy)
    filled = imputer.transform(gappy)
    rows, _ = fitgate.Rebalancer().fit_resample(filled, np.arange(ROWS) < 100)
    for name, formula in formulas.items():
        assert_allclose(rows[name], rows.eval(formula), rtol=0, atol=slack)
    assert (rows >= 0).all(axis=None) and (rows.filter(["a", "b", "c"]) % 1 == 0).all(axis=None)
    hardest = gappy.isna().sum(axis=1).nlargest(10).index
    restored = type(imputer).from_state(imputer.to_state())
    alone = pd.concat(restored.transform(gappy.loc[[row]]) for row in hardest)
    assert_frame_equal(alone, filled.loc[hardest], check_exact=True)


def test_one_row_that_breaks_a_sum_undoes_the_rule_and_loose_columns_have_none(truth):
    broken = pd.concat([truth[["a", "b", "total"]]] * 5, ignore_index=True)
    broken.loc[1001, "total"] += 9
    for table in (broken, correlated_table(300, 20, 0.1), correlated_table(15, 40)):
        assert not any(fitgate.MeanImputer().fit(table).to_state()["rules"]["identities"])


def test_a_repair_keeps_them_on_the_reference_cases(reference):
    totals = fitgate.fix(reference / "cases/total_of_parts.csv", select=False, track=False).data
    assert (totals["a"] + totals["b"] == totals["total"]).all()
    given = pd.read_csv(reference / "cases/zip_codes.csv").query("y == 0 or index < 50")
    zips = fitgate.fix(given, "y", rebalance="smote", track=False).data
    assert len(zips) > len(given) and zips["zip_code"].isin(given["zip_code"].dropna()).all()


def test_a_structural_gap_gets_a_constant_and_an_indicator():
    rng = np.random.default_rng(0)
    cars, built = rng.integers(0, 4, ROWS), rng.integers(1900, 2020, ROWS)
    garage = np.where(cars > 0, built + rng.integers(0, 20, ROWS), np.nan)
    table = pd.DataFrame({"cars": cars, "built": built, "garage": garage})
    result = fitgate.fix(table, select=False, track=False)
    assert result.data["garage"][cars == 0].unique().tolist() == [round(np.nanmean(garage))]
    assert (result.data["garage_was_missing"] == (cars == 0)).all()
    assert not {"structural_gap", "heavily_imputed"} & {f.code for f in result.after.findings}
    assert_frame_equal(result.transform(table), result.data)
