"""Results do not depend on threads, and kernels work in forks, workers and read-only installs."""

import multiprocessing
import os
import subprocess
import sys

import pandas as pd
import pytest
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from benchmarks.tables import count_table, labelled_table
from fitgate.core.settings import Settings
from fitgate.gate.opening import open_table
from fitgate.gate.run import run_gate
from fitgate_expectations.stats import ranks
from tests.samples import check, fix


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


def test_checks_that_run_at_once_give_the_report_of_checks_in_turn(monkeypatch):
    table = count_table(6_000, 12, 0.05).assign(leak=lambda table: table["y"] * 2.5)
    at_once = check(table, "y").to_dict()
    monkeypatch.setattr("fitgate.gate.run._AT_ONCE", range(0))
    assert check(table, "y").to_dict() == at_once


def test_leakage_and_correlation_sort_each_column_once_and_keep_none(monkeypatch):
    sorts, rank = [], ranks.rank
    monkeypatch.setattr(ranks, "rank", lambda column: sorts.append(1) or rank(column))
    table = open_table(labelled_table(6_000, 12, 0.05), settings := Settings(target="y"))
    run_gate(table, settings)
    assert len(sorts) == 12
    table.profile.ranking("x0")
    assert len(sorts) == 13
