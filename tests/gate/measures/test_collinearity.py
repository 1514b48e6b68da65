"""`correlation_matrix` and `vif` beside pandas and statsmodels."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.tools import add_constant

from fitgate import FitgateError, correlation_matrix, vif

each_method = pytest.mark.parametrize("method", ["spearman", "pearson", "kendall"])


def statsmodels_vif(table):
    design = add_constant(table.to_numpy(float))
    return [variance_inflation_factor(design, column) for column in range(1, design.shape[1])]


@pytest.fixture
def related(independent):
    table = independent(700, "abcd")
    return table.assign(
        near=table.a + 0.4 * table.b + 0.3 * independent(700, "e").e,
        tied=table.c.round(),
        flag=(table.d > 1).astype(float),
    )


@each_method
@pytest.mark.parametrize("gaps", [0, 0.05, 0.4])
def test_correlation_equals_pandas(related, rng, method, gaps):
    table = related.mask(rng.random(related.shape) < gaps).assign(b=related.b, tied=related.tied)
    pd.testing.assert_frame_equal(
        correlation_matrix(table, method), table.corr(method), rtol=0, atol=1e-12
    )


@each_method
@pytest.mark.filterwarnings("ignore")
@given(
    cells=arrays(
        float,
        st.tuples(st.integers(1, 25), st.just(4)),
        elements=st.sampled_from([np.nan, -2.5, -0.0, 0.0, 1.0, 7.0]),
        fill=st.nothing(),
    )
)
def test_correlation_equals_pandas_on_tiny_tied_tables(method, cells):
    table, pairs = pd.DataFrame(cells), ~np.eye(4, dtype=bool)
    ours, theirs = correlation_matrix(table, method).to_numpy(), table.corr(method).to_numpy()
    np.testing.assert_allclose(ours[pairs], theirs[pairs], atol=1e-12)


def test_wide_tables_equal_numpy(independent):
    table = independent(400, 300)
    theirs = np.corrcoef(table, rowvar=False)
    np.testing.assert_allclose(correlation_matrix(table, "pearson"), theirs, atol=1e-12)
    np.testing.assert_allclose(vif(table), np.linalg.inv(theirs).diagonal())


def test_values_that_differ_only_in_their_last_bits_are_ranked_exactly(rng):
    steps = rng.permutation(5000)
    table = pd.DataFrame({"a": 1 + steps * 2.0**-52, "b": steps, "huge": 2**62 - steps})
    assert correlation_matrix(table).b.tolist() == pytest.approx([1, 1, -1], abs=1e-14)


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize(("scale", "shift"), [(1, 1e9), (1e-12, 0), (1e200, 0)])
def test_shift_and_scale_change_nothing(related, rng, scale, shift, gaps):
    table = related.mask(rng.random(related.shape) < gaps)
    moved = table * scale + shift
    for method in ("spearman", "pearson"):
        np.testing.assert_allclose(correlation_matrix(moved, method), table.corr(method), atol=1e-6)
    np.testing.assert_allclose(vif(moved), vif(table), rtol=1e-4)


def test_pearson_ignores_an_outlier_outside_the_shared_rows(related):
    table = related[["a", "near"]].copy()
    table.loc[0] = [1e9, np.nan]
    theirs = np.corrcoef(table[1:], rowvar=False)[0, 1]
    assert correlation_matrix(table, "pearson").a.near == pytest.approx(theirs)


@each_method
def test_no_result_depends_on_the_number_of_threads(independent, monkeypatch, method):
    table = independent(40_000, 4, gaps=0.1)
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        results.append(correlation_matrix(table, method).to_numpy().tobytes())
    assert results[0] == results[1]


def test_labels_are_the_tables_own_and_text_is_left_out(related):
    table = related.set_axis(range(7), axis=1).assign(text="x")
    assert correlation_matrix(table).index.tolist() == vif(table).index.tolist() == list(range(7))
    assert correlation_matrix(table[["text"]]).empty
    assert vif(table[["text"]]).empty


def test_vif_equals_statsmodels(related):
    np.testing.assert_allclose(vif(related), statsmodels_vif(related))
    np.testing.assert_allclose(vif(pl.from_pandas(related)), statsmodels_vif(related))


def test_vif_with_gaps_is_close_to_that_of_the_complete_table(related, rng):
    np.testing.assert_allclose(
        vif(related.mask(rng.random(related.shape) < 0.2)), vif(related), rtol=0.15
    )


def test_columns_outside_a_dependent_set_keep_their_vif(related):
    table = related.assign(total=related.c + related.d, same=0.3, empty=np.nan)
    ours, outside = vif(table), ["a", "b", "near", "tied", "flag"]
    assert np.isinf(ours[["c", "d", "total"]]).all()
    assert ours[["same", "empty"]].isna().all()
    np.testing.assert_allclose(
        ours[outside], pd.Series(statsmodels_vif(related), related.columns)[outside]
    )


def test_bad_options_are_refused_with_a_hint(related):
    with pytest.raises(FitgateError, match="Did you mean 'spearman'"):
        correlation_matrix(related, "spearmen")
    with pytest.raises(FitgateError, match="Did you mean 'tied'"):
        vif(related, ["tide"])
    with pytest.raises(FitgateError, match="700 levels"):
        vif(related, ["a"])
