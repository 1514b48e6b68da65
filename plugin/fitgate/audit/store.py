"""Reaches the tracking store, and waits for it only as long as it keeps answering."""

import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from math import inf
from typing import Any, TypeVar

import mlflow
from mlflow import MlflowClient
from mlflow.entities import DatasetInput, Experiment
from mlflow.environment_variables import (
    MLFLOW_EXPERIMENT_ID,
    MLFLOW_EXPERIMENT_NAME,
    MLFLOW_HTTP_REQUEST_TIMEOUT,
)
from mlflow.exceptions import MlflowException

from fitgate.audit import databases, mlflow_internals
from fitgate.audit.isolation import without_log_lines, without_secrets
from fitgate.audit.mlflow_internals import (
    is_database,
    is_databricks,
    is_local_folder,
    is_server,
)
from fitgate_expectations.errors import FitgateError

Answer = TypeVar("Answer")

DEFAULT_EXPERIMENT = "fitgate"
#: Seconds that a remote store may be silent. MLflow's own retries take four minutes.
PATIENCE = 5
#: Seconds that a request may take while the store shows that it is alive, as a busy one does.
LONGEST_REQUEST = 120
_NO_SUCH_ENDPOINT = ("ENDPOINT_NOT_FOUND", "NOT_IMPLEMENTED")
_OLD_FOLDER = (
    "this MLflow no longer opens a folder as a store. Set MLFLOW_ALLOW_FILE_STORE=true to go on "
    "using it, or MLFLOW_TRACKING_URI=sqlite:///mlflow.db for a database, to which "
    "`mlflow migrate-filestore` copies the old runs"
)


class Store:
    """The tracking store that MLflow is set to use. `file` is its SQLite file, if it has one."""

    client: MlflowClient

    def __init__(self) -> None:
        self._uri = mlflow.get_tracking_uri()
        self.file = databases.sqlite_file(self._uri)
        self.name = str(self.file or without_secrets(self._uri))
        self._is_local = bool(self.file) or is_local_folder(self._uri)
        self._given_up = False

    @property
    def is_absent(self) -> bool:
        """Whether this is a local store that has yet to be created."""
        return self.file is not None and databases.is_absent(self.file)

    def keeps_here(self, experiment: Experiment) -> bool:
        """Whether runs and artifacts stay on this machine. A server's plain path is its own."""
        return self._is_local and is_local_folder(experiment.artifact_location)

    def connect(self) -> None:
        """Open the store, creating it if need be, and never migrating it."""
        if self.file and self.is_absent:
            with without_log_lines():
                databases.create(self.file)
        elif not self._is_local:
            self._knock()
        if is_database(self._uri):
            self.call(databases.require_same_schema, self._uri)
        try:
            self.client = self.transfer(MlflowClient, self._uri)  # it may have tables to build
        except MlflowException as error:
            if is_local_folder(self._uri) and error.error_code == "INVALID_PARAMETER_VALUE":
                raise FitgateError(_OLD_FOLDER) from error
            raise

    def call(self, request: Callable[..., Answer], *args: Any, **kwargs: Any) -> Answer:
        """Make one request."""
        return self._await(self._start(request, *args, **kwargs), LONGEST_REQUEST)

    def transfer(self, request: Callable[..., Answer], *args: Any) -> Answer:
        """Move files, which may take as long as the store keeps answering."""
        return self._await(self._start(request, *args), inf)

    def log_input(self, run_id: str, dataset: DatasetInput) -> None:
        """Link a run to a dataset, if the store knows of datasets. The tags have its digest too."""
        try:
            self.call(self.client.log_inputs, run_id, [dataset])
        except MlflowException as error:
            if error.error_code not in _NO_SUCH_ENDPOINT:
                # If another job added the same dataset first, it is now found.
                self.call(self.client.log_inputs, run_id, [dataset])

    def run_url(self, experiment_id: str, run_id: str) -> str | None:
        """The address of a run's page, if the store has a UI."""
        if is_databricks(self._uri):
            pages = f"{mlflow_internals.workspace_url(self._uri).rstrip('/')}/ml"
        elif is_server(self._uri):
            pages = f"{re.sub(r'(?<=://)[^/]*@', '', self._uri).partition('?')[0].rstrip('/')}/#"
        else:
            return None
        return f"{pages}/experiments/{experiment_id}/runs/{run_id}"

    def experiment(self, name: str | None) -> Experiment:
        """The named experiment, else the active run's, else the user's choice, else our own."""
        active = mlflow.active_run()
        chosen_id = active.info.experiment_id if active else mlflow_internals.chosen_experiment_id()
        if not (name or chosen_id):
            name, chosen_id = MLFLOW_EXPERIMENT_NAME.get(), MLFLOW_EXPERIMENT_ID.get()
        if name:
            found = self._named(name)
        elif chosen_id:
            found = self.call(self.client.get_experiment, chosen_id)
        else:
            found, attempt = self._named(DEFAULT_EXPERIMENT), 1
            while found.lifecycle_stage == "deleted":  # it keeps its name, and takes no runs
                attempt += 1
                found = self._named(f"{DEFAULT_EXPERIMENT}-{attempt}")
        if found.lifecycle_stage == "deleted":
            raise FitgateError(f"the experiment {found.name!r} was deleted. Restore it")
        return found

    def fault(self, error: BaseException) -> str:
        """What went wrong and what to do about it, on one line that holds no password."""
        if isinstance(error, FitgateError):
            return f"{str(error).rstrip('.')}."
        root = error
        while inner := root.__cause__ or root.__context__:
            root = inner
        lines = without_secrets(str(error)).strip().splitlines() or [type(error).__name__]
        cause = lines[0][:600].rstrip(". ")
        if isinstance(root, ConnectionError) and root.strerror:  # under four layers of wrapping
            cause = root.strerror.lower()
        return f"{cause}. Check that the store and its artifacts can be reached from here."

    def _named(self, name: str) -> Experiment:
        if is_databricks(self._uri) and not name.startswith("/"):
            name = f"/Shared/{name}"  # there an experiment is a file of the workspace
        found = self.call(self.client.get_experiment_by_name, name)
        if found is None:
            # Left to MLflow, artifacts go under the working folder, wherever the database is.
            folder = self.file and str(self.file.parent / "mlruns" / DEFAULT_EXPERIMENT)
            try:
                self.call(self.client.create_experiment, name, folder)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another job was quicker
                    raise
            found = self.call(self.client.get_experiment_by_name, name)
        assert found is not None
        return found

    def _await(self, answer: Future[Answer], longest: float) -> Answer:
        deadline = time.monotonic() + max(longest, _patience())
        while not wait([answer], None if self._is_local else _patience()).done:
            self._knock()
            if time.monotonic() > deadline:
                raise TimeoutError(f"a request was still unanswered after {longest} seconds")
        return answer.result()

    def _knock(self) -> None:
        """Give the store up, unless it shows a sign of life. Any answer will do."""
        if is_server(self._uri) or is_database(self._uri):
            ask = (
                mlflow_internals.health_status if is_server(self._uri) else databases.try_connection
            )
            answer = self._start(ask, self._uri)
            self._given_up = True
            if not wait([answer], _patience()).done:
                raise TimeoutError(f"it did not answer within {_patience()} seconds")
            if answer.result() in (502, 504):
                raise ConnectionError("its gateway cannot reach it")
            self._given_up = False

    def _start(self, request: Callable[..., Answer], *args: Any, **kwargs: Any) -> Future[Answer]:
        if self._given_up:
            raise TimeoutError("it stopped answering")
        answer: Future[Answer] = Future()

        def ask() -> None:
            try:
                with without_log_lines():
                    value = request(*args, **kwargs)
            except BaseException as error:
                answer.set_exception(error)
            else:
                answer.set_result(value)

        # Unlike a pool's thread, a daemon that is still retrying does not delay the exit.
        threading.Thread(target=copy_context().run, args=(ask,), daemon=True).start()
        return answer


def _patience() -> float:
    chosen = MLFLOW_HTTP_REQUEST_TIMEOUT.get() if MLFLOW_HTTP_REQUEST_TIMEOUT.defined else None
    return chosen or PATIENCE
