"""Real MLflow servers on loopback, and a way to look into a store."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlparse

import mlflow
import pandas as pd
import pytest
import requests


@contextmanager
def reserved_port():
    """A loopback port that is ours, and refuses connections since nothing listens on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def serving(folder, *arguments, health="health"):
    """The URL of an `mlflow` command that serves on a free port until the block ends."""
    with reserved_port() as port:
        url = f"http://127.0.0.1:{port}"
    command = [
        sys.executable,
        "-m",
        "mlflow",
        *arguments,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    environment = {
        **os.environ,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # several idle processes, slow to start
    }
    log = Path(folder, "server.log")
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + 240
        while not _answers(f"{url}/{health}"):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _answers(url):
    with suppress(requests.ConnectionError):
        return requests.get(url).ok
    return False


def use_store(monkeypatch, uri):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    return mlflow.MlflowClient()


def artifacts(run_id):
    """The folder of a run in a local store."""
    return Path(urlparse(mlflow.get_run(run_id).info.artifact_uri).path)


def logged_table(run_id, name):
    return pd.DataFrame(**json.loads((artifacts(run_id) / name).read_text()))


def children(run_id):
    """A run's child runs, by name."""
    client = mlflow.MlflowClient()
    experiment = client.get_run(run_id).info.experiment_id
    found = client.search_runs([experiment], f"tags.mlflow.parentRunId = '{run_id}'")
    return {run.info.run_name: run for run in found}


@pytest.fixture(scope="session")
def store_file(tmp_path_factory):
    return tmp_path_factory.mktemp("store") / "mlflow.db"


@pytest.fixture
def store(store_file, monkeypatch):
    """A client of a local store that tests share, since making one takes seconds."""
    return use_store(monkeypatch, f"sqlite:///{store_file}")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The URL of a tracking server, and the folder where it keeps its store and artifacts."""
    folder = tmp_path_factory.mktemp("server")
    with serving(folder, "server", "--workers", "1") as url:
        yield url, folder


@pytest.fixture
def remote(server, monkeypatch):
    """A client of the tracking server, which runs are then recorded in."""
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "120")  # other tests share the processors
    return use_store(monkeypatch, server[0])
