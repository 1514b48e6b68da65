"""Results do not depend on threads, and kernels work in forks, workers and read-only installs."""

import multiprocessing
import os
import subprocess
import sys

import pandas as pd
import pytest
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.tables import labelled_table
from tests.samples import fix


def repaired(impute="bayesian"):
    result = fix(labelled_table(40_000, 12, 0.05), "y", impute=impute, rebalance="smote")
    return result.to_dict(), int(pd.util.hash_pandas_object(result.data).sum())


@pytest.mark.parametrize("impute", ["bayesian", "knn"])
def test_every_bit_is_the_same_on_any_number_of_threads(monkeypatch, impute):
    results = []
    for threads in (1, 5):
        monkeypatch.setenv("NUMBA_NUM_THREADS", str(threads))
        with threadpool_limits(threads):
            results.append(repaired(impute))
    assert results[0] == results[1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
def test_a_fork_and_a_joblib_worker_give_the_parent_s_result():
    expected = repaired()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(repaired).get(timeout=120) == expected
    assert Parallel(2)([delayed(repaired)()]) == [expected]


def test_kernels_run_where_no_folder_can_be_written():
    script = """
import tempfile, pandas, fitgate
def refuse(*_, **__): raise PermissionError
tempfile.TemporaryFile = refuse  # how numba tries each folder for its cache
from fitgate_expectations.stats.collinearity.kendall import _tau_row
print(fitgate.correlation_matrix(pandas.DataFrame([[1, 1], [2, 3], [3, 2]]), "kendall")[0][1])
print(_tau_row.stats.cache_path)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == [str(1 / 3), "None"]
