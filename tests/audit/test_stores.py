"""Stores that are old, busy, limited or on Databricks, and the ways to name a run in one."""

import ast
import hashlib
import shutil
import sqlite3
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import requests
from mlflow.models import Model
from mlflow.store._unity_catalog.registry.rest_store import UcModelRegistryStore

import fitgate
from fitgate import FitgateError
from fitgate.audit import mlflow_internals
from tests.samples import independent
from tests.servers import artifacts, children, use_store

#: The last migration of MLflow 3.4.
OLD_SCHEMA = "71994744cf8e"


@contextmanager
def proxy(url, refusal):
    """The URL of a way to a server, which answers with `refusal(path)` where that is a status."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content = refusal(self.path), b""
            if not status:
                headers = {"Content-Type": self.headers.get("Content-Type")}
                answer = requests.request(self.command, url + self.path, data=body, headers=headers)
                status, content = answer.status_code, answer.content
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{relay.server_port}"
        finally:
            relay.shutdown()


def test_a_database_of_another_mlflow_is_never_migrated(store, store_file, monkeypatch):
    old = Path(shutil.copy(store_file, "old.db")).resolve()
    with closing(sqlite3.connect(old)) as database:
        database.executescript(
            f"DROP TABLE jobs; UPDATE alembic_version SET version_num = '{OLD_SCHEMA}'"
        )
    before = hashlib.sha256(old.read_bytes()).digest()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{old}")
    report = fitgate.check(independent())
    assert report.passed and f"`mlflow db upgrade sqlite:///{old}`" in report.recording_error
    with pytest.raises(FitgateError, match="never migrates"):
        fitgate.load("any")
    assert hashlib.sha256(old.read_bytes()).digest() == before


def test_an_old_mlruns_folder_gets_the_whole_remedy_which_works(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", str(Path("mlruns").resolve()))
    assert "MLFLOW_ALLOW_FILE_STORE=true" in fitgate.check(independent()).recording_error
    monkeypatch.setenv("MLFLOW_ALLOW_FILE_STORE", "true")
    assert (artifacts(fitgate.fix(independent()).run_id) / "repaired.parquet").exists()


@pytest.mark.xdist_group("server")
@pytest.mark.parametrize(
    ("path", "statuses"), [("log-batch", [429] * 3), ("log-inputs", [404] * 9)], ids=str
)
def test_a_busy_or_limited_server_gets_the_whole_repair(
    server, remote, faulty, monkeypatch, path, statuses
):
    monkeypatch.delenv("MLFLOW_HTTP_REQUEST_TIMEOUT")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "1")  # three retries then take 6 s
    left = list(statuses)
    with proxy(server[0], lambda asked: path in asked and left and left.pop()) as url:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
        result = fitgate.fix(faulty, "y", impute="mean")
        assert result.recording_error is None and fitgate.verify(result.run_id, faulty)
    use_store(monkeypatch, server[0])
    assert len(left) < len(statuses)
    runs = [remote.get_run(result.run_id), *children(result.run_id).values()]
    assert {run.info.status for run in runs} == {"FINISHED"}


def test_the_artifacts_are_stored_even_if_the_figures_are_refused(store, faulty, monkeypatch):
    def refuse(*_, **__):
        raise mlflow.MlflowException("no room")

    monkeypatch.setattr(mlflow.MlflowClient, "log_batch", refuse)
    assert "no room" in fitgate.fix(faulty, "y", experiment="refusing").recording_error
    runs = store.search_runs([store.get_experiment_by_name("refusing").experiment_id])
    assert {run.info.status for run in runs} == {"FAILED"}
    assert any((artifacts(run.info.run_id) / "model/repair/recipe.json").exists() for run in runs)


def test_a_bug_of_ours_is_not_blamed_on_the_store(store, store_file, monkeypatch):
    monkeypatch.setattr("fitgate.audit.summaries.report_metrics", lambda _: {}["absent"])
    error = fitgate.check(independent()).recording_error
    assert "a bug in fitgate (KeyError('absent') at" in error and store_file.name not in error


def test_a_repair_loads_by_its_model_s_uri_and_a_deleted_one_warns(store, faulty, caplog):
    result = fitgate.fix(faulty, "y")
    store.create_registered_model("m")
    store.create_model_version("m", f"runs:/{result.run_id}/model", result.run_id)
    store.set_registered_model_alias("m", "best", "1")
    for uri in (f"runs:/{result.run_id}/model", "models:/m/1", "models:/m@best"):
        pd.testing.assert_frame_equal(fitgate.load(uri).transform(faulty), result.transform(faulty))
    with pytest.raises(FitgateError, match="There is no model 'models:/m/2'"):
        fitgate.load("models:/m/2")
    assert "deleted" not in caplog.text
    store.delete_run(result.run_id)
    assert fitgate.load(result.run_id) and f"Run {result.run_id} was deleted" in caplog.text


def test_by_mock_databricks_gets_an_absolute_experiment_and_a_signature(store, faulty, monkeypatch):
    """No workspace is reached: a local store stands in for it, under its name."""
    with monkeypatch.context() as mock:
        mock.setattr(mlflow, "get_tracking_uri", lambda: "databricks")
        mock.setattr(mlflow, "get_registry_uri", lambda: "databricks-uc")
        mock.setattr("fitgate.audit.store.MlflowClient", lambda _: store)
        mock.setattr(mlflow_internals, "workspace_url", lambda _: "https://workspace.invalid")
        result = fitgate.fix(faulty, "y", ids=["customer"])
    experiment = store.get_run(result.run_id).info.experiment_id
    assert store.get_experiment(experiment).name == "/Shared/fitgate"
    assert result.run_url.startswith(f"https://workspace.invalid/ml/experiments/{experiment}/runs/")
    model = artifacts(result.run_id) / "model"
    assert not (model.parent / "repaired.parquet").exists()
    UcModelRegistryStore._validate_model_signature(None, str(model))
    assert Model.load(model).signature.outputs.input_names() == list(result.data)
    batch = faulty.drop(columns="y")
    served = mlflow.pyfunc.load_model(str(model)).predict(batch)
    pd.testing.assert_frame_equal(served, result.transform(batch), check_dtype=False)


def test_every_private_name_of_mlflow_stands_in_one_file():
    public = ("entities", "environment_variables", "exceptions", "models", "types", "types.schema")
    allowed = {"mlflow", *(f"mlflow.{name}" for name in public)}
    users = set()
    for path in Path(mlflow_internals.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            modules += [node.module] if isinstance(node, ast.ImportFrom) else []
            owner = ast.unparse(node.value) if isinstance(node, ast.Attribute) else ""
            is_private = owner.endswith(("client", "mlflow")) and node.attr.startswith("_")
            if (is_private and node.attr != "__version__") or any(
                name.startswith("mlflow") and name not in allowed for name in modules
            ):
                users.add(path.name)
    assert users == {"mlflow_internals.py"}
