"""The statistics behind the drift check, beside SciPy, statsmodels and naive loops."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from fitgate_expectations.stats.drift.histogram import Histogram, choose_cuts
from fitgate_expectations.stats.drift.significance import share_p, trend_p


@pytest.mark.parametrize(
    "counts", [(0, 1000, 5, 50), (300, 1000, 4, 50), (40, 80, 7000, 10_000), (5, 10**6, 30, 1000)]
)
def test_a_share_gets_fisher_s_mid_p(counts):
    before, before_rows, after, after_rows = counts
    drawn = stats.hypergeom(before_rows + after_rows, before + after, after_rows)
    tail = min(drawn.sf(after), drawn.cdf(after - 1))
    assert share_p(*counts) == pytest.approx(tail + drawn.pmf(after) / 2, rel=1e-5)


def test_a_slight_move_is_no_evidence_however_many_rows_show_it():
    assert share_p(500_000, 10**6, 550_000, 10**6) == 1


def test_a_trend_gets_the_likelihood_ratio_of_a_logistic_regression():
    before, after = np.array([400, 300, 200, 80, 20]), np.array([10, 12, 12, 10, 6])
    scores = np.array([-1, 0, 1, 2, 4.0])
    x = np.concatenate([scores.repeat(before), scores.repeat(after)])
    fit = sm.Logit(np.repeat([0, 1], [before.sum(), after.sum()]), sm.add_constant(x)).fit(disp=0)
    assert trend_p(before, after, scores) == pytest.approx(fit.llr_pvalue / 2, rel=1e-4)


def test_rows_are_counted_on_and_between_the_cuts(rng):
    values = np.where(rng.random(500) < 0.1, np.nan, rng.poisson(3, 500))
    histogram = Histogram.of(np.sort(values), np.array([0, 2.5, 4]))
    ranges = [values < 0, values == 0, (values > 0) & (values < 2.5), values == 2.5]
    ranges += [values == 3, values == 4, values > 4, np.isnan(values)]
    assert [*histogram.counts, histogram.gaps] == [found.sum() for found in ranges]
    assert np.bincount(histogram.bins(values)).tolist() == [found.sum() for found in ranges]


@pytest.mark.parametrize("rows", [4, 12, 40, 150, 3000])
@pytest.mark.parametrize("digits", [-2, 0, 1, 9])
def test_no_cut_is_a_rare_value_or_an_extreme(rng, rows, digits):
    values = np.sort(rng.lognormal(6, 1, rows).round(digits))
    cuts = Histogram.of(values, choose_cuts(values)).without_rare_cuts().cuts
    assert all((values == cut).sum() not in range(1, 5) for cut in cuts)
    assert all(min((values <= cut).sum(), (values >= cut).sum()) >= 5 for cut in cuts)
    assert len(cuts) >= 12 or rows < 150 or digits < 0
