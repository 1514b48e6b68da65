"""Agreement with R and with the book, on their own tables."""

import json

import numpy as np
import pandas as pd
import pytest

import fitgate
from fitgate import AutoSpearman, StepwiseVIF
from fitgate.remedies.select.autospearman import autospearman
from fitgate_expectations.checks.correlation import judge_correlation
from fitgate_expectations.checks.vif import judge_vif
from fitgate_expectations.engines.frame import FrameProfile


def expected(reference, name):
    return json.loads((reference / "expected" / f"{name}.json").read_text())


@pytest.fixture(scope="module")
def defect_tables(reference):
    cases = expected(reference, "autospearman_r")["datasets"].values()
    return [(c, pd.read_csv(reference / c["file"]).drop(columns=c["target"])) for c in cases]


def dropped(selector, statistic):
    return [decision.column for decision in selector.decisions_ if decision.statistic == statistic]


def test_rnalytica_variant_drops_what_r_drops_in_the_same_order(defect_tables):
    finished = 0
    for case, table in defect_tables:
        selector = AutoSpearman(variant="rnalytica").fit(table)
        assert dropped(selector, None) == case["dropped_constant"], case["file"]
        assert dropped(selector, "spearman") == case["part1_drop_order"], case["file"]
        if "selected" in case:
            finished += 1
            assert dropped(selector, "vif") == case["part2_drop_order"], case["file"]
            assert set(selector.get_feature_names_out()) == set(case["selected"])
        kept = selector.transform(table)
        assert kept.shape[1] > 1
        assert np.linalg.inv(kept.corr()).diagonal().max() < 5
    assert finished == 46


def test_default_ignores_column_order_and_passes_when_pandas_recomputes_it(defect_tables):
    for _, table in defect_tables:
        selector = AutoSpearman().fit(table)
        shuffled = AutoSpearman().fit(table.sample(frac=1, axis=1, random_state=0))
        assert set(shuffled.get_feature_names_out()) == set(selector.get_feature_names_out())
        kept = selector.transform(table)
        assert np.triu(kept.corr("spearman").abs(), 1).max() < 0.7
        if len(table) > 35:
            assert np.linalg.inv(kept.corr()).diagonal().max() < 5


@pytest.mark.parametrize("share", [0.05, 0.2])
def test_selection_passes_both_checks_on_real_tables_with_gaps(defect_tables, share):
    rng = np.random.default_rng(0)
    for case, table in defect_tables[9::3]:
        profile = FrameProfile(table.mask(rng.random(table.shape) < share))
        kept, decisions = autospearman(profile, profile.names)
        again = FrameProfile(profile.frame[list(kept)])
        assert not judge_correlation(again, kept, 0.7).findings, case["file"]
        assert not judge_vif(again, kept, 5).findings, case["file"]
        assert all(d.represented_by in kept for d in decisions if d.statistic)


def test_tables_of_a_hundred_rows_are_assessed(defect_tables):
    for case, table in defect_tables:
        if len(table) >= 100:
            verdict = judge_vif(FrameProfile(table), list(table), 5)
            assert all(n.cause != "thin_evidence" for n in verdict.not_assessed), case["file"]


def test_vif_and_generalised_vif_match_car(reference):
    for case in expected(reference, "vif_car")["cases"].values():
        table = pd.read_csv(reference / case["file"])[case["predictors"]].dropna()
        categories = list(table.select_dtypes(exclude="number"))
        theirs = {name: term["gvif"] for name, term in case["terms"].items()}
        assert fitgate.vif(table, categories).to_dict() == pytest.approx(theirs, rel=1e-8)


def test_check_judges_a_category_on_the_scale_of_one_column(reference):
    case = expected(reference, "vif_car")["cases"]["duncan_factor"]
    table = pd.read_csv(reference / case["file"])[case["predictors"]]
    verdict = judge_vif(FrameProfile(table), list(table), 5, categories=["type"])
    scaled = {name: term["gvif_pow_1_over_2df"] ** 2 for name, term in case["terms"].items()}
    assert verdict.details["vif"] == pytest.approx(scaled)
    assert [finding.columns for finding in verdict.findings] == [("education",)]


def test_the_books_example(reference):
    book = expected(reference, "book_lucene")
    table = pd.read_csv(reference / book["file"])[list(book["rename"])]
    table = table.rename(columns=book["rename"])
    assert fitgate.vif(table).to_dict() == pytest.approx(book["computed"]["vif_five_columns"])
    noise = np.random.default_rng(0).random((2, len(table)))
    table = table.assign(A=2 * table.AddedLOC + noise[0], B=3 * table.AddedLOC + noise[1])
    for name, value in fitgate.vif(table).items():
        lowest, highest = book["over_300_noise_draws"]["vif_with_A_and_B_range"][name]
        assert lowest <= value <= highest
    assert dropped(StepwiseVIF().fit(table), "vif") in (["AddedLOC", "A"], ["AddedLOC", "B"])
    assert len({"A", "B", "AddedLOC"} & set(AutoSpearman().fit_transform(table))) == 1
