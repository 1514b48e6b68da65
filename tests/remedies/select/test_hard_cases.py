"""Tables that mislead other tools, through the checks and the selectors."""

import numpy as np
import pandas as pd
import pytest

from fitgate import AutoSpearman, StepwiseVIF
from fitgate_expectations.checks.correlation import judge_correlation
from fitgate_expectations.checks.vif import judge_vif
from fitgate_expectations.engines.frame import FrameProfile


def correlation(table):
    return judge_correlation(FrameProfile(table), list(table), 0.7)


def inflation(table):
    return judge_vif(FrameProfile(table), list(table), 5)


def dropped(table, selector=AutoSpearman):
    return [decision.column for decision in selector().fit(table).decisions_]


def with_correlation(independent, r):
    """Two columns whose Pearson correlation is `r`, but for rounding."""
    table = independent(100, "ab")
    first, second = np.linalg.qr(table - table.mean())[0].T
    return pd.DataFrame({"a": first, "b": r * first + np.sqrt(1 - r**2) * second})


@pytest.mark.parametrize("twin", [lambda a: a, lambda a: np.exp(3 * a)])
def test_one_of_two_twins_goes_and_the_other_is_named(independent, twin):
    table = independent(200, "ac").assign(b=lambda t: twin(t.a))
    (finding,) = correlation(table).findings
    assert (finding.columns, finding.value) == (("a", "b"), pytest.approx(1))
    (decision,) = AutoSpearman().fit(table).decisions_
    assert (decision.column, decision.rival, decision.represented_by) == ("b", "a", "a")


def test_a_negation_shows_its_sign(independent):
    verdict = correlation(independent(50, "a").assign(b=lambda t: -t.a))
    assert verdict.observed == pytest.approx(1)
    assert "-1.00" in verdict.findings[0].message


def test_reaching_a_threshold_fails(independent):
    ranks = pd.DataFrame({"a": [1, 2, 3, 4, 5], "b": [2, 3, 1, 4, 5]})
    assert correlation(ranks).findings[0].value == pytest.approx(0.7)
    assert len(dropped(ranks)) == 1
    at_five = with_correlation(independent, np.sqrt(0.8))
    assert inflation(at_five).findings[0].value == pytest.approx(5)
    assert dropped(at_five, StepwiseVIF) == ["b"]
    assert not inflation(with_correlation(independent, np.sqrt(0.7999))).findings


def test_groups_come_worst_first_and_pairs_are_bounded(independent):
    base = independent(300, "ab")
    table = independent(300, 20).mul(0.3).add(base.a, axis=0).assign(b=base.b, c=base.b)
    verdict = correlation(table)
    assert [len(finding.columns) for finding in verdict.findings] == [2, 20]
    assert (verdict.details["pair_count"], len(verdict.details["pairs"])) == (191, 100)


@pytest.mark.parametrize("gaps", ["none", "one", "many"])
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 1e9), (1e-12, 0)])
def test_a_sum_is_found_with_its_parts(independent, rng, gaps, scale, shift):
    table = independent(600, "abcd").assign(s=lambda t: t.sum(axis=1)).join(independent(600, 25))
    if gaps == "one":
        table.loc[3, "a"] = np.nan
    table = table.mask(rng.random(table.shape) < 0.2 * (gaps == "many")) * scale + shift
    verdict = inflation(table)
    assert not correlation(table).findings
    assert [(f.columns, f.value) for f in verdict.findings] == [(tuple("abcds"), np.inf)]
    assert max(verdict.details["vif"][name] for name in table if name.startswith("v")) < 2
    assert dropped(table) == ["s"]


def test_each_dependent_set_is_a_finding_of_its_own(independent):
    table = independent(300, "abcdefg").eval("s = a + b\nt = c - d\ng = e + f + g / 9")
    found = [set(finding.columns) for finding in inflation(table).findings]
    assert found == [set("abs"), set("cdt"), set("efg")]


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_full_one_hot_set_loses_one_level(independent, rng, gaps):
    levels = pd.get_dummies(rng.choice(list("pqrs"), 900, p=[0.02, 0.28, 0.4, 0.3]), dtype=float)
    table = independent(900, "ab").join(levels)
    table = table.mask(rng.random(table.shape) < gaps)
    assert [finding.columns for finding in inflation(table).findings] == [tuple("pqrs")]
    assert dropped(table) == ["r"]


@pytest.mark.parametrize(("rows", "gaps"), [(30, 0), (50, 0), (150, 0.2), (30, 0.2)])
def test_too_few_rows_are_reported_and_prune_nothing(independent, rows, gaps):
    table = independent(rows, 40, gaps)
    verdict = inflation(table)
    (note,) = verdict.not_assessed
    assert (verdict.observed, verdict.findings, note.cause) == (None, (), "thin_evidence")
    assert f"40 columns, and the table has {rows}" in note.reason
    assert dropped(table, StepwiseVIF) == []


def test_exact_dependence_is_pruned_even_on_too_few_rows(independent):
    table = independent(50, 40).eval("s = v01 + v02 + v03")
    assert inflation(table).findings[0].columns == ("s", "v01", "v02", "v03")
    assert dropped(table, StepwiseVIF) == ["s"]


@pytest.mark.parametrize(("rows", "columns", "gaps"), [(17, 5, 0), (45, 20, 0), (52, 5, 0.2)])
def test_independent_columns_seldom_fail_just_above_the_line(independent, rows, columns, gaps):
    verdicts = [inflation(independent(rows, columns, gaps)) for _ in range(200)]
    assert sum(verdict.observed is not None for verdict in verdicts) > 150
    assert sum(bool(verdict.findings) for verdict in verdicts) < 2


def test_a_sparse_column_does_not_silence_vif(independent):
    table = independent(500, 20).eval("near = v00 + v01 + v02 + v03 / 9").drop(columns="v03")
    table.loc[25:, "v19"] = np.nan
    verdict = inflation(table)
    assert verdict.findings[0].columns[0] == "near"
    assert [note.columns for note in verdict.not_assessed] == [("v19",)]
    assert dropped(table) == ["near"]


def test_one_column_passes_and_a_tie_keeps_fewer_gaps_and_then_the_first_name(independent):
    one = independent(100, "a")
    assert (correlation(one).findings, inflation(one).observed, dropped(one)) == ((), 1, [])
    two = one.assign(b=one.a + 0.1 * independent(100, "b").b)
    assert dropped(two) == dropped(two[["b", "a"]]) == ["b"]
    two.loc[0, "a"] = np.nan
    assert dropped(two) == ["a"]


@pytest.mark.parametrize("overlap", [0, 2, 3])
def test_a_pair_that_shares_few_rows_is_not_assessed(independent, overlap):
    table = independent(200, "ac").assign(b=lambda t: t.a)
    table.loc[100 + overlap :, "a"] = table.loc[:99, "b"] = np.nan
    verdict = correlation(table)
    assert verdict.findings == inflation(table).findings == ()
    assert f"'a' and 'b' are observed together in {overlap} rows" in verdict.not_assessed[0].reason
    assert dropped(table) == []


def test_flags_and_dates_take_part(independent):
    number = independent(200, "a").a
    table = pd.DataFrame({"on": number > 0, "lit": number > 0.05})
    assert correlation(table).findings
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(number * 50, unit="D")
    assert correlation(pd.DataFrame({"n": number, "day": dates})).findings


def test_a_column_named_const_is_a_feature_and_a_constant_is_not(independent):
    table = independent(100, "ab").assign(const=lambda t: t.a, same=[0.3, 0.1 + 0.2] * 50)
    for verdict in (correlation(table), inflation(table)):
        assert verdict.findings[0].columns == ("a", "const")
        assert [note.columns for note in verdict.not_assessed] == [("same",)]
    assert dropped(table) == dropped(table, StepwiseVIF) == ["same", "const"]
