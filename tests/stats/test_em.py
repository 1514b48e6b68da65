import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import norm, rankdata
from threadpoolctl import threadpool_info

from benchmarks.tables import correlated_table
from fitgate_expectations.stats.normal.conditional import conditional_means, fill_gaps, precision_of
from fitgate_expectations.stats.normal.em import estimate_normal, expect, maximise
from fitgate_expectations.stats.normal.scores import sampled_scores


def gappy(rows=400, columns=6, gaps=0.2):
    return correlated_table(rows, columns, gaps).to_numpy(copy=True)


@pytest.mark.parametrize(
    "name", ["airquality", "nhanes", "boys_numeric", "norm_mdata", "oceanbuoys_numeric"]
)
def test_em_matches_r(reference, name):
    expected = json.loads((reference / "expected/em_norm.json").read_text())["datasets"][name]
    values = pd.read_csv(reference / expected["file"])[expected["columns"]].to_numpy(float)
    estimate = estimate_normal(values, tolerance=1e-10, max_iterations=2000)
    assert estimate.converged
    assert_allclose(estimate.mean, expected["mu"], rtol=1e-5, atol=1e-5)
    assert_allclose(estimate.covariance, expected["sigma"], rtol=1e-5)
    assert_allclose(estimate_normal(values).covariance, expected["sigma"], rtol=1e-3)


def test_a_complete_table_gives_its_own_moments():
    values = gappy(gaps=0)
    estimate = estimate_normal(values)
    assert_allclose(estimate.mean, values.mean(axis=0))
    assert_allclose(estimate.covariance, np.cov(values.T, bias=True))


def test_scale_shift_and_layout_change_nothing():
    values = gappy()
    scale, shift = np.array([1e-12, 1, 1e12, 1, 1e100, 1]), np.array([0, 1e9, 0, 0, 0, 0])
    moved = np.ascontiguousarray(values * scale + shift)
    moved.flags.writeable = False
    found = estimate_normal(moved).covariance / np.outer(scale, scale)
    assert_allclose(found, estimate_normal(np.asfortranarray(values)).covariance, atol=1e-5)


def test_exact_dependence_comes_out_singular():
    rng = np.random.default_rng(0)
    values = rng.standard_normal((1000, 7))
    values[:, 4] = values[:, :4].sum(axis=1)
    values[rng.random(values.shape) < 0.2] = np.nan
    smallest, second = np.linalg.eigvalsh(estimate_normal(values).covariance)[:2]
    assert smallest < 1e-8
    assert second > 0.5


def test_constant_and_empty_columns_have_no_variance():
    values = gappy()
    padded = np.column_stack([values, values[:, 0] * 0 + 0.1, np.full(len(values), np.nan)])
    estimate = estimate_normal(padded)
    assert not estimate.covariance[-2:].any()
    assert estimate.mean[-2] == 0.1
    assert_allclose(estimate.covariance[:6, :6], estimate_normal(values).covariance, atol=1e-4)


def test_a_ridge_makes_a_wide_table_invertible():
    values = gappy(rows=15, columns=40)
    assert np.linalg.eigvalsh(estimate_normal(values).covariance)[0] == pytest.approx(0, abs=1e-6)
    assert np.linalg.eigvalsh(estimate_normal(values, ridge=2).covariance)[0] > 1e-3


def test_partitions_add_up_to_the_same_estimate():
    values = gappy()
    centre, scale = np.zeros(6), np.ones(6)

    def expectation(mean, precision):
        parts = (values[:90], values[:0], values[90:])
        first, empty, last = (expect(part, mean, precision, centre, scale) for part in parts)
        return first + empty + last

    whole = estimate_normal(values)
    assert_allclose(maximise(expectation, 6).covariance, whole.covariance, atol=1e-4)


def test_threads_change_no_bit_and_blas_is_left_as_it_was(monkeypatch):
    values, before, found = gappy(rows=30_000, columns=30, gaps=0.05), threadpool_info(), []
    for threads in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        found.append(estimate_normal(values).covariance)
    assert_array_equal(*found)
    assert threadpool_info() == before


def test_conditionals_match_the_textbook_formulas():
    values, covariance, mean = gappy(rows=60, gaps=0.5), np.cov(gappy(gaps=0).T), np.arange(6.0)
    values[0] = np.nan
    expected, uncertainty = values.copy(), np.zeros((6, 6))
    for row in expected:
        m = np.isnan(row)
        slopes = covariance[m][:, ~m] @ np.linalg.inv(covariance[~m][:, ~m])
        row[m] = mean[m] + slopes @ (row - mean)[~m]
        uncertainty[np.ix_(m, m)] += covariance[m][:, m] - slopes @ covariance[~m][:, m]
    precision = precision_of(covariance)
    assert_allclose(conditional_means(values, mean, precision), expected, atol=1e-7)
    sums = expect(values, mean, precision, np.zeros(6), np.ones(6))
    assert_allclose(sums.uncertainty, uncertainty, atol=1e-6)


def test_draws_have_the_conditional_covariance():
    covariance = np.array([[1, 0.8, 0.5], [0.8, 2, -0.3], [0.5, -0.3, 1]])
    rows = np.tile([np.nan, np.nan, 2.0], (40_000, 1))
    fill_gaps(rows, precision_of(covariance), rng=np.random.default_rng(0))
    assert_allclose(rows.mean(axis=0), [1, -0.6, 2], atol=0.03)
    assert_allclose(np.cov(rows[:, :2].T), [[0.75, 0.95], [0.95, 1.91]], atol=0.03)


@pytest.mark.parametrize(("rows", "error"), [(400, 1e-6), (30_000, 0.02)])
def test_normal_scores_use_mid_ranks_and_keep_gaps(rows, error):
    values = gappy(rows)
    values[:, :3] = np.round(values[:, :3] * 2)
    ranks = rankdata(values, axis=0, nan_policy="omit")
    shares = (ranks - 0.5) / np.isfinite(values).sum(0)
    assert_allclose(norm.cdf(sampled_scores(list(values.T))), shares, atol=error)


@pytest.mark.parametrize("gaps", [0.05, 0.4])
def test_a_rough_fit_takes_fewer_passes_and_stays_within_the_sampling_error(gaps):
    values = gappy(rows=40_000, gaps=gaps)
    rough, exact = estimate_normal(values, rough=True), estimate_normal(values)
    assert rough.iterations < exact.iterations
    assert_allclose(rough.covariance, exact.covariance, atol=40_000**-0.5)


def test_a_sparse_column_keeps_a_rough_fit_from_trusting_the_sample():
    values = gappy(rows=40_000)
    values[100:, 0] = np.nan
    assert_array_equal(estimate_normal(values, rough=True)[1], estimate_normal(values)[1])
