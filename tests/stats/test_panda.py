import numpy as np
import pandas as pd
import pytest
from scipy.stats import kendalltau

import fitgate
from benchmarks.tables import correlated_table


def naive_factors(table):
    """The definition, pair by pair, in pandas."""
    bins = (table.rank() - 0.5) * 10 // table.count()
    totals = pd.Series(0.0, table.index)
    for given in table:
        others = table.drop(columns=given)
        grouped = others.groupby(bins[given])
        varies = grouped.transform("max") > grouped.transform("min")
        terms = (others - grouped.transform("mean")).abs() / grouped.transform("std", ddof=0)
        totals += terms.where(varies).sum(axis=1)
    cells, width = table.count(axis=1), table.shape[1]
    return (totals * width * (width - 1) / (cells * (cells - 1))).where(cells > 1)


def naive_ranking(table):
    full = naive_factors(table).round(9)
    reruns = {name: naive_factors(table.drop(columns=name)).round(9) for name in table}
    return pd.Series(
        {name: kendalltau(full, rerun, nan_policy="omit")[0] for name, rerun in reruns.items()}
    )


def with_ties(gaps):
    table = correlated_table(203, 6, gaps)
    return table.assign(x0=table.x0.round(), x1=(table.x1 > -1.5) * 1.0, x2=(table.x2 // 2))


@pytest.mark.parametrize("gaps", [0, 0.1, 0.5])
def test_row_factors_follow_the_definition(gaps):
    table = with_ties(gaps)
    factors = fitgate.panda_rows(table)
    assert factors.dropna().is_monotonic_decreasing
    np.testing.assert_allclose(factors.sort_index(), naive_factors(table), atol=1e-5)


@pytest.mark.parametrize("gaps", [0, 0.1, 0.5])
def test_one_pass_equals_a_rerun_without_each_attribute(gaps):
    table = with_ties(gaps)
    ranking = fitgate.panda_ranking(table)
    assert ranking.is_monotonic_increasing
    np.testing.assert_allclose(ranking, naive_ranking(table)[ranking.index], atol=1e-9)


def test_one_pass_equals_a_rerun_on_real_metrics(reference):
    table = pd.read_csv(reference / "defects" / "ck_ant-1.5.csv").iloc[:, :9]
    ranking = fitgate.panda_ranking(table)
    np.testing.assert_allclose(ranking, naive_ranking(table)[ranking.index], atol=1e-9)


def test_a_table_too_wide_for_one_round_of_pairs(monkeypatch):
    monkeypatch.setattr("fitgate_expectations.stats.noise.panda._PAIRS_AT_ONCE", 40)
    table = correlated_table(60, 11, gaps=0.02)
    np.testing.assert_allclose(fitgate.panda_rows(table).sort_index(), naive_factors(table), 1e-6)


def test_a_row_that_breaks_the_pattern_comes_first_under_its_own_label():
    table = correlated_table(500, 10).rename(index=lambda row: f"r{row}")
    table.loc["r77"] = np.where(np.arange(10) % 4 < 2, table.max(), table.min())
    assert fitgate.panda_rows(table).index[0] == "r77"


def test_units_and_order_do_not_matter():
    table = correlated_table(300, 6, gaps=0.05)
    changed = table.assign(x0=table.x0 * 1e-200, x1=table.x1 + 1e6).iloc[::-1, ::-1]
    pd.testing.assert_series_equal(fitgate.panda_ranking(table), fitgate.panda_ranking(changed))


def test_two_columns_cannot_be_ranked():
    with pytest.raises(fitgate.FitgateError, match="needs 3 or more"):
        fitgate.panda_ranking(correlated_table(50, 2).assign(city="Oslo"))
