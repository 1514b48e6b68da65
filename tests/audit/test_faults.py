"""Jobs that start together, are killed, or find their server gone."""

import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mlflow
import pytest
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

import fitgate
from fitgate import FitgateError
from tests.samples import independent
from tests.servers import reserved_port, use_store

FIX = [sys.executable, "-m", "fitgate", "fix", "table.csv", "--target", "y", "-o"]
#: Runs the command, which sends itself a signal as soon as one function has first returned.
INTERRUPTED = """
import os, pkgutil, sys
from fitgate.cli import main
number, (owner, _, name) = int(sys.argv.pop(1)), sys.argv.pop(1).rpartition(".")
owner = pkgutil.resolve_name(owner)
work = getattr(owner, name)
setattr(owner, name, lambda *a, **k: (work(*a, **k), os.kill(os.getpid(), number))[0])
main()
"""


@pytest.fixture(autouse=True)
def table(faulty, empty_working_folder):
    faulty.to_csv("table.csv", index=False)


def interrupted(number, function):
    command = [sys.executable, "-c", INTERRUPTED, str(int(number)), function, *FIX[3:], "out.csv"]
    assert subprocess.run(command, capture_output=True).returncode == -number


def statuses(monkeypatch):
    use_store(monkeypatch, f"sqlite:///{Path('mlflow.db').resolve()}")
    runs = mlflow.search_runs(
        filter_string="tags.fitgate.command = 'fix'", search_all_experiments=True
    )
    return list(runs["status"])


def test_three_jobs_that_start_together_in_an_empty_folder_are_all_recorded(monkeypatch):
    jobs = [subprocess.Popen([*FIX, f"{job}.csv"], stdout=subprocess.DEVNULL) for job in "abc"]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert statuses(monkeypatch) == ["FINISHED"] * 3


@pytest.mark.parametrize(
    "moment",
    [
        "alembic.op.add_column",
        "mlflow.tracking.client.MlflowClient.log_batch",
        "fitgate.files.delimited.write",
    ],
    ids=["creating the store", "recording", "writing the output"],
)
def test_a_kill_leaves_a_usable_store_and_no_half_output(faulty, monkeypatch, moment):
    interrupted(signal.SIGKILL, moment)
    if "log_batch" in moment:  # the output comes before the record
        assert len(fitgate.read_table("out.csv")) == len(faulty)
    else:
        assert not Path("out.csv").exists()
    assert "FINISHED" not in statuses(monkeypatch)
    assert fitgate.verify(fitgate.fix(faulty, "y").run_id, faulty)


def test_sigterm_marks_the_run_as_killed(monkeypatch):
    interrupted(signal.SIGTERM, "fitgate.repair.loop.run_steps")
    assert statuses(monkeypatch) == ["KILLED"]


def test_an_error_marks_the_run_as_failed_and_is_raised(store):
    with pytest.raises(FitgateError, match="No feature is left"):
        fitgate.fix(independent() * 0, experiment="failing")
    (run,) = store.search_runs([store.get_experiment_by_name("failing").experiment_id])
    assert run.info.status == "FAILED" and "No feature is left" in run.data.tags["fitgate.error"]
    with pytest.raises(FitgateError, match="did not finish"):
        fitgate.load(run.info.run_id)


@pytest.mark.parametrize("state", ["down", "silent"])
def test_without_its_server_the_user_has_the_result_and_the_cause(
    faulty, monkeypatch, caplog, state
):
    monkeypatch.setattr("fitgate.audit.store.PATIENCE", 0.5 if state == "silent" else 60)
    with reserved_port() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        port = closed if state == "down" else silent.getsockname()[1]
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:hunter2@127.0.0.1:{port}")
        result = fitgate.fix(faulty, "y")
    assert result.passed and result.run_id is None
    assert ("connection refused" if state == "down" else "did not answer") in result.recording_error
    assert result.recording_error in caplog.text and "hunter2" not in caplog.text


def test_jobs_that_log_the_same_new_table_at_once_are_all_recorded(store, monkeypatch):
    together, log_inputs = threading.Barrier(4), SqlAlchemyStore.log_inputs
    waited = set()

    def at_once(self, run_id, *given, **named):
        if run_id not in waited:
            waited.add(run_id)
            together.wait(60)
        log_inputs(self, run_id, *given, **named)

    monkeypatch.setattr(SqlAlchemyStore, "log_inputs", at_once)
    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(fitgate.check, [independent(77, seed=77)] * 4))
    assert [report.recording_error for report in reports] == [None] * 4
    assert all(store.get_run(report.run_id).inputs.dataset_inputs for report in reports)
