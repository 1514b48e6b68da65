"""Reaches the tracking store: creates a local one safely, and never waits long for a remote one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any, TypeVar

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import DatasetInput, Experiment, RunStatus
from mlflow.environment_variables import (
    MLFLOW_EXPERIMENT_ID,
    MLFLOW_EXPERIMENT_NAME,
    MLFLOW_HTTP_REQUEST_TIMEOUT,
)
from mlflow.exceptions import MlflowException
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.tracking import fluent
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request
from mlflow.utils.uri import get_uri_scheme, is_fuse_or_uc_volumes_uri, is_local_uri
from sqlalchemy import NullPool, StaticPool, create_engine, make_url

from fitgate.audit.isolation import quietly, without_secrets
from fitgate.files import atomic_path
from fitgate_expectations.errors import FitgateError

Answer = TypeVar("Answer")

DEFAULT_EXPERIMENT = "fitgate"
#: Seconds that a remote store has for one request. MLflow's own retries take four minutes.
PATIENCE = 5
# Alembic, which builds the tables, keeps its state in globals.
_building = threading.Lock()


class Store:
    """The tracking store that MLflow is set to use. `file` is its SQLite file, if it has one."""

    client: MlflowClient

    def __init__(self) -> None:
        self._uri = mlflow.get_tracking_uri()
        self.file = _sqlite_file(self._uri)
        self.name = str(self.file or without_secrets(self._uri))
        self._given_up = False

    @property
    def is_absent(self) -> bool:
        """Whether this is a local store that has yet to be created."""
        return self.file is not None and not (self.file.exists() and self.file.stat().st_size)

    def connect(self) -> None:
        """Open the store, creating it if need be."""
        if self.file and self.is_absent:
            with quietly():
                self._create(self.file)
        if not self.file:
            self.call(self._knock)
        # No limit here: a database that has answered may need new tables.
        self.client = self._start(MlflowClient, self._uri).result()

    def call(self, request: Callable[..., Answer], *args: Any, **kwargs: Any) -> Answer:
        """Make one request, and give the store up if it does not answer in time."""
        answer = self._start(request, *args, **kwargs)
        limit = MLFLOW_HTTP_REQUEST_TIMEOUT.get() if MLFLOW_HTTP_REQUEST_TIMEOUT.defined else None
        patience = limit or PATIENCE
        if not wait([answer], None if self.file else patience).done:
            self._given_up = True
            raise TimeoutError(f"it did not answer within {patience} seconds")
        return answer.result()

    def transfer(self, run_id: str, request: Callable[..., Answer], *args: Any) -> Answer:
        """Move a run's files, which may take as long as the store keeps answering."""
        answer = self._start(request, *args)
        while not wait([answer], 1).done:
            self.call(self.client.get_run, run_id)
        return answer.result()

    def log_input(self, run_id: str, dataset: DatasetInput) -> None:
        """Link a run to a dataset."""
        try:
            self.call(self.client.log_inputs, run_id, [dataset])
        except MlflowException:  # if another job added the same one first, it is now found
            self.call(self.client.log_inputs, run_id, [dataset])

    def end_run(self, run_id: str, status: str, end_time: int) -> None:
        """Set a run's final status."""
        # The client's `set_terminated` prints the server's URL, with any password in it.
        update = self.client._tracking_client.store.update_run_info
        self.call(update, run_id, RunStatus.from_string(status), end_time, None)

    def experiment(self, name: str | None) -> Experiment:
        """The named experiment, else the active run's, else the user's choice, else our own."""
        active = mlflow.active_run()
        chosen_id = active.info.experiment_id if active else fluent._active_experiment_id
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
            raise FitgateError(f"the experiment {found.name!r} was deleted")
        return found

    def cause(self, error: BaseException) -> str:
        """What went wrong, as a short clause that holds no password."""
        root = error
        while inner := root.__cause__ or root.__context__:
            root = inner
        if isinstance(root, ConnectionError) and root.strerror:  # under four layers of wrapping
            return root.strerror.lower()
        lines = without_secrets(str(error)).strip().splitlines() or [type(error).__name__]
        return lines[0][:300].rstrip(". ")

    def _knock(self) -> None:
        """Try the connection once, where MLflow would retry for minutes. Any answer will do."""
        scheme = get_uri_scheme(self._uri)
        if scheme in DATABASE_ENGINES:
            create_engine(self._uri, poolclass=NullPool).connect().close()
        elif scheme in ("http", "https"):
            server = get_default_host_creds(self._uri)
            http_request(server, "/health", "GET", max_retries=0, retry_codes=())

    def _named(self, name: str) -> Experiment:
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

    def _start(self, request: Callable[..., Answer], *args: Any, **kwargs: Any) -> Future[Answer]:
        if self._given_up:
            raise TimeoutError("it stopped answering")
        answer: Future[Answer] = Future()

        def ask() -> None:
            try:
                answer.set_result(request(*args, **kwargs))
            except BaseException as error:
                answer.set_exception(error)

        with quietly():
            context = copy_context()
        # Unlike a pool's thread, a daemon that is still retrying does not delay the exit.
        threading.Thread(target=context.run, args=(ask,), daemon=True).start()
        return answer

    def _create(self, file: Path) -> None:
        """Build the tables in memory: two builders, or one that is killed, ruin them for good."""
        from mlflow.store.db.utils import _initialize_tables

        file.parent.mkdir(parents=True, exist_ok=True)
        lock = file.with_name(f".{file.name}.lock")
        with _building, FileLock(lock):
            if self.is_absent:
                # On disk, each of MLflow's migrations would wait for its own writes.
                memory = create_engine("sqlite://", poolclass=StaticPool)
                _initialize_tables(memory)
                if self.is_absent:  # MLflow itself does not take our lock
                    with atomic_path(file) as temporary, memory.connect() as built:
                        built.exec_driver_sql("VACUUM INTO ?", (str(temporary),))
                memory.dispose()
        with suppress(OSError):  # whoever still holds it will find the store made
            lock.unlink()


def is_on_this_machine(artifact_location: str) -> bool:
    """Whether artifacts stay here. A server on localhost may pass them on, so it does not count."""
    local = is_local_uri(artifact_location, is_tracking_or_registry_uri=False)
    return bool(local and not is_fuse_or_uc_volumes_uri(artifact_location))


def _sqlite_file(uri: str) -> Path | None:
    database = (
        make_url(uri).database if uri.startswith(("sqlite:///", "sqlite+pysqlite:///")) else None
    )
    if not database or database.startswith((":memory:", "file:")):
        return None
    return Path(database).absolute()
