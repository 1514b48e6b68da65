"""Recording leaves the user's own MLflow state, and other threads, as they were."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import mlflow
import pytest
from sklearn.linear_model import LinearRegression

import fitgate
from tests.samples import independent
from tests.servers import artifacts, children

pytestmark = pytest.mark.usefixtures("store")


def test_it_nests_under_an_active_run_and_leaves_that_and_autologging_alone(store, faulty):
    mlflow.sklearn.autolog(log_models=False, log_datasets=False, silent=True)
    try:
        with mlflow.start_run() as own:
            uri, variables = mlflow.get_tracking_uri(), dict(os.environ)
            result = fitgate.fix(faulty, "y", rebalance="under")
            studied = fitgate.compare_rebalancers(faulty, "y", folds=2, repeats=1)
            assert mlflow.active_run().info.run_id == own.info.run_id
            assert (mlflow.get_tracking_uri(), dict(os.environ)) == (uri, variables)
            untouched = store.get_run(own.info.run_id)
            LinearRegression().fit([[0], [1]], [0, 1])
    finally:
        mlflow.sklearn.autolog(disable=True)
    assert untouched.info.status == "RUNNING" and not untouched.data.params
    nested = {run.info.run_id for run in children(own.info.run_id).values()}
    assert nested == {result.run_id, studied.run_id}
    assert "fit_intercept" in store.get_run(own.info.run_id).data.params


def test_no_process_wide_setting_is_left_changed():
    script = """
import logging, os, signal, sys, warnings
import mlflow, pandas, fitgate
from mlflow.utils import autologging_utils

def state():
    loggers = map(logging.getLogger, ("", "mlflow"))
    return (
        [(one.level, one.disabled, [(h, h.filters[:]) for h in one.handlers]) for one in loggers],
        [signal.getsignal(number) for number in signal.valid_signals()],
        (warnings.showwarning, sys.excepthook, mlflow.get_tracking_uri(), mlflow.active_run()),
        {name: value for name, value in os.environ.items() if "MLFLOW" in name},
        autologging_utils._AUTOLOGGING_GLOBALLY_DISABLED,
    )

logging.basicConfig(level="ERROR")
os.environ["MLFLOW_TRACKING_URI"] = "sqlite:///new.db"
before, table = state(), pandas.DataFrame({"age": [30, None, 50, 40] * 5})
assert fitgate.verify(fitgate.fix(table, impute="mean").run_id, table)
assert state() == before, (before, state())
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_threads_record_their_own_tables(store):
    sizes = [100, 101, 102, 103, 104, 105]
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda rows: fitgate.check(independent(rows)), sizes))
    assert [store.get_run(report.run_id).data.metrics["rows"] for report in reports] == sizes
    assert mlflow.active_run() is None


def test_artifacts_lie_beside_the_store_and_not_in_the_working_folder(store_file, tmp_path):
    report = fitgate.check(independent())
    assert artifacts(report.run_id).is_relative_to(store_file.parent)
    assert not list(tmp_path.iterdir())


def test_a_deleted_experiment_is_passed_over_unless_it_was_named(store):
    first = store.get_run(fitgate.check(independent()).run_id).info.experiment_id
    store.delete_experiment(first)
    assert store.get_run(fitgate.check(independent()).run_id).info.experiment_id != first
    named = fitgate.check(independent(), experiment=store.get_experiment(first).name)
    store.restore_experiment(first)
    assert named.run_id is None and "was deleted" in named.recording_error
