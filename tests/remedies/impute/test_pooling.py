import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from benchmarks.coverage import Design, ours
from benchmarks.tables import correlated_table
from fitgate import BayesianImputer, FitgateError, pool
from fitgate.remedies.impute.pooling import OutcomeWarning

pytestmark = pytest.mark.filterwarnings("error::fitgate.remedies.impute.pooling.OutcomeWarning")


@pytest.fixture
def mice(reference):
    return json.loads((reference / "expected/rubin_pool.json").read_text())


@pytest.fixture
def table():
    return correlated_table(200, 3, gaps=0.2).assign(y=np.random.default_rng(1).gamma(2, size=200))


def draws(frame):
    return BayesianImputer(3, random_state=0).fit(frame).sample(frame)


def test_scalars_match_mice(mice):
    for case in mice["scalar"].values():
        df = float(case["n"]) - case["k"]
        pairs = zip(case["Q"], case["U"], strict=True)
        pooled = pool(SimpleNamespace(params=[q], bse=[u**0.5], df_resid=df) for q, u in pairs)
        found = [pooled.params[0], pooled.bse[0] ** 2, pooled.df[0], pooled.fmi[0]]
        assert_allclose(found, [case[key] for key in ("qbar", "t", "df", "fmi")], rtol=1e-9)


def test_a_regression_matches_mice(reference, mice):
    case = mice["regression"]
    stacked = pd.read_csv(reference / case["file"])
    fits = [smf.ols(case["formula"], one).fit() for _, one in stacked.groupby(".imp")]
    expected = pd.DataFrame(case["summary"])
    columns = {"estimate": "estimate", "std_error": "std.error", "df": "df", "p_value": "p.value"}
    columns |= {"lower": "2.5 %", "upper": "97.5 %"}
    assert_allclose(pool(fits).summary()[list(columns)], expected[list(columns.values())], 1e-8)


def test_identical_fits_pool_to_themselves(table):
    fit = smf.mnlogit("y ~ x0", table.dropna().assign(y=lambda t: t["y"].round() % 3)).fit(disp=0)
    pooled = pool([fit, fit])
    assert_allclose(pooled.params, fit.params.stack())
    assert_allclose(pooled.bse, fit.bse.stack())


def test_identical_large_sample_fits_get_a_normal_interval():
    pooled = pool([SimpleNamespace(params=[2.0], bse=[1.0])] * 2).summary().iloc[0]
    assert_allclose(pooled[["upper", "p_value", "fmi"]], [3.959964, 0.0455, 0], atol=1e-5)


def test_bad_fits_are_refused(table):
    first, second = (smf.ols(formula, table).fit() for formula in ("y ~ x0", "y ~ x1"))
    for fits, words in [([first], "at least 2"), ([first, second], "terms"), ([table] * 2, "bse")]:
        with pytest.raises(FitgateError, match=words):
            pool(fits)
    with pytest.raises(FitgateError, match="alpha"):
        pool([first, first]).conf_int(95)


ANALYSES = {
    "formula": lambda one: smf.ols("y ~ x0 + x1", one),
    "transformed": lambda one: smf.ols("np.log(y) ~ x0", one),
    "frames": lambda one: sm.OLS(one["y"], sm.add_constant(one[["x0", "x1"]])),
}


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=ANALYSES)
def test_pool_warns_only_if_the_outcome_was_left_out(table, analysis):
    pool(analysis(one).fit() for one in draws(table))
    fits = [analysis(one.assign(y=table["y"])).fit() for one in draws(table.drop(columns="y"))]
    with pytest.warns(OutcomeWarning, match="was not among"):
        pool(fits)
    pool(fits, check_outcome=False)


def test_pool_warns_of_an_outcome_that_it_cannot_trace(table):
    completed = draws(table.drop(columns="y"))
    with pytest.warns(OutcomeWarning, match="'y'"):
        pool(sm.OLS(table["y"], sm.add_constant(one)).fit() for one in completed)


def test_sample_warns_of_an_outcome_that_was_not_fitted(table):
    imputer = BayesianImputer(2).fit(table.drop(columns="y"), table["y"])
    with pytest.warns(OutcomeWarning, match="fitted without 'y'"):
        imputer.sample(table)


@pytest.mark.parametrize(
    ("design", "mechanism", "intervals"),
    [
        (Design(3000, "log-normal"), "by a predictor", 30),
        (Design(3000, "log-normal"), "by the outcome", 30),
        (Design(1000, "gamma", logged=True), "by the outcome", 30),
        (Design(1000, "gamma", incomplete=3), "by a predictor", 30),
        (Design(3000, "flag"), "by the outcome", 30),
    ],
    ids=str,
)
def test_pooled_intervals_cover_and_slopes_are_unbiased(design, mechanism, intervals):
    coverage, bias = design.measure(ours(design), mechanism, intervals)
    assert abs(bias) < 0.03
    assert coverage >= 25 / 30  # valid 95% intervals fall short of this once in 300 times
