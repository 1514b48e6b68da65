"""What is stored of a column holds no value or level that few rows share."""

import json

import numpy as np
import pandas as pd

from fitgate.remedies.margins import Margin
from fitgate_expectations.table.columns import UNSEEN
from fitgate_expectations.table.kinds import describe


def margin_of(cells, own_level=True):
    series = pd.Series(cells, name="x")
    column = describe(series, screen=False)
    return Margin.shareable(column, column.encode(series), series, own_level)


def test_rare_levels_are_pooled():
    margin = margin_of(["a"] * 5 + ["ann@example.org"] * 4 + ["b"] * 6 + [None])
    assert "ann" not in json.dumps(margin.to_state())
    assert margin.column.levels == ("a", "b", "missing") and margin.column.pooled
    assert margin.column.encode(pd.Series(["b", "ann@example.org"])).tolist() == [1, UNSEEN]
    assert Margin.from_state(margin.to_state()) == margin


def test_gaps_get_a_level_where_none_can_be_predicted():
    margin = margin_of(["a", "b", "c", None], own_level=False)
    filled = margin.write(pd.Series(["a", None]), np.array([1]), np.array([np.nan]))
    assert list(filled) == ["a", "missing"]


def test_the_range_is_no_one_s_value():
    salaries = np.sort(np.random.default_rng(0).lognormal(10, 1, 150))
    margin = margin_of(salaries)
    assert (margin.lowest, margin.highest) == (salaries[:5].mean(), salaries[-5:].mean())
    assert margin_of([0.1] * 5 + [7.5] * 9).lowest == 0.1


def test_the_origin_of_huge_integers_is_far_from_them():
    accounts = 4_111_111_111_111_111_111 + np.arange(0, 3000, 100)
    assert accounts.min() - margin_of(accounts).column.origin > 10**6
