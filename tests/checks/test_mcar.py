import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import correlated_table
from fitgate import FitgateError, mcar_test
from fitgate_expectations.checks.mcar import judge_mcar
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.normal.em import estimate_normal


def judge(frame, alpha=0.01):
    profile = FrameProfile(frame)
    return judge_mcar(profile, profile.names, alpha)


@pytest.mark.parametrize(
    "name", ["airquality", "nhanes", "boys_numeric", "norm_mdata", "oceanbuoys_numeric"]
)
def test_little_matches_r(reference, name):
    expected = json.loads((reference / "expected/little_mcar.json").read_text())["datasets"][name]
    result = mcar_test(pd.read_csv(reference / expected["file"]))
    assert result.statistic == pytest.approx(expected["naniar"]["statistic"], rel=1e-4)
    assert result.pvalue == pytest.approx(expected["converged_em"]["p_value"], rel=1e-3, abs=0)
    assert (result.df, result.patterns) == (
        expected["naniar"]["df"],
        expected["naniar"]["patterns"],
    )


def test_little_matches_a_loop_over_patterns():
    table = correlated_table(500, 10, gaps=0.2)
    mean, covariance, *_ = estimate_normal(table.to_numpy())
    statistic = 0
    for _, rows in table.groupby([table[name].isna() for name in table]):
        seen = rows.iloc[0].notna().to_numpy()
        shift = (rows.mean().to_numpy() - mean)[seen]
        statistic += len(rows) * shift @ np.linalg.solve(covariance[seen][:, seen], shift)
    assert mcar_test(table.assign(same=1, empty=np.nan)).statistic == pytest.approx(statistic, 1e-4)


def test_no_gaps_give_no_evidence_and_no_numbers_are_refused():
    assert mcar_test(correlated_table(50, 3))[:3] == (0, 0, 1)
    with pytest.raises(FitgateError, match="no numbers"):
        mcar_test(pd.DataFrame({"colour": ["red", None, "blue"]}))


@pytest.mark.parametrize("gappy", ["x3", "colour"])
def test_gaps_that_follow_a_column_are_found_and_explained(gappy):
    table = correlated_table(600, 5).assign(colour=["red", "blue"] * 300)
    table[gappy] = table[gappy].mask(table["x0"] < -0.8)
    verdict = judge(table)
    assert verdict.observed < 1e-6
    assert verdict.findings[0].columns == (gappy, "x0")
    assert "'x0' is lower" in verdict.findings[0].message
    json.dumps(verdict.details, allow_nan=False)


@pytest.mark.parametrize(
    "table",
    [
        correlated_table(50, 3),
        correlated_table(8, 12, gaps=0.2),
        correlated_table(50, 1, gaps=0.2),
        pd.DataFrame({"colour": ["red", None, "blue"] * 20}),
    ],
    ids=["no gaps", "wide", "one column", "no numbers"],
)
def test_nothing_to_test_is_not_applicable(table):
    verdict = judge(table)
    assert verdict.observed is None
    assert [skipped.cause for skipped in verdict.not_assessed] == ["not_applicable"]


def test_skewed_counts_raise_few_false_alarms():
    rng = np.random.default_rng(0)
    size = rng.standard_normal((600, 1))
    counts = pd.DataFrame(rng.poisson(np.exp(1.5 * size + np.linspace(-5, 2, 12))))
    tables = [counts.mask(rng.random(counts.shape) < 0.003) for _ in range(150)]
    assert np.mean([bool(judge(table).findings) for table in tables]) <= 0.03
    assert np.mean([mcar_test(table).pvalue <= 0.01 for table in tables]) > 0.05
