"""Every name of MLflow's that is not part of its public API. A new release is met here alone."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import RunStatus
from mlflow.protos import databricks_pb2
from mlflow.store.db.db_types import DATABASE_ENGINES
from mlflow.tracking import fluent
from mlflow.tracking.context.registry import resolve_tags
from mlflow.utils import (
    autologging_utils,
    credentials,
    databricks_utils,
    file_utils,
    mlflow_tags,
    rest_utils,
)
from mlflow.utils import uri as uris

BAD_REQUEST = databricks_pb2.BAD_REQUEST
PARENT_TAG = mlflow_tags.MLFLOW_PARENT_RUN_ID
NAME_TAG = mlflow_tags.MLFLOW_RUN_NAME
DESCRIPTION_TAG = mlflow_tags.MLFLOW_RUN_NOTE
TABLES_TAG = mlflow_tags.MLFLOW_LOGGED_ARTIFACTS
DATASET_CONTEXT_TAG = mlflow_tags.MLFLOW_DATASET_CONTEXT


def is_database(uri: str) -> bool:
    """Whether a store is a SQL database that this process opens itself."""
    return uris.get_uri_scheme(uri) in DATABASE_ENGINES


def is_server(uri: str) -> bool:
    """Whether a store is a tracking server."""
    return uris.get_uri_scheme(uri) in ("http", "https")


def is_databricks(uri: str) -> bool:
    """Whether a store is a Databricks workspace."""
    return bool(uris.is_databricks_uri(uri))


def is_local_folder(uri: str) -> bool:
    """Whether a URI is a path, and not one that stands for a cloud's storage."""
    local = uris.is_local_uri(uri, is_tracking_or_registry_uri=False) and not is_databricks(uri)
    return bool(local and not uris.is_fuse_or_uc_volumes_uri(uri))


def local_folder(uri: str) -> Path:
    """The path of a URI that `is_local_folder`."""
    return Path(file_utils.local_file_uri_to_path(uri))


def health_status(uri: str) -> int:
    """The HTTP status of one request to a tracking server, without retries."""
    server = credentials.get_default_host_creds(uri)
    answer = rest_utils.http_request(server, "/health", "GET", max_retries=0, retry_codes=())
    return int(answer.status_code)


def workspace_url(uri: str) -> str:
    """The address of a Databricks workspace."""
    host = databricks_utils.get_workspace_url()
    return str(host or databricks_utils.get_databricks_host_creds(uri).host)


def context_tags() -> dict[str, str]:
    """The user, the script and the commit, which a run that a client creates would lack."""
    return dict(resolve_tags())


def chosen_experiment_id() -> str | None:
    """The experiment of `mlflow.set_experiment`."""
    return fluent._active_experiment_id


def autologging_flag() -> Any:
    """The process-wide value that stops autologging while it is true."""
    return autologging_utils._AUTOLOGGING_GLOBALLY_DISABLED


def set_autologging_flag(value: Any) -> None:
    """Replace the value of `autologging_flag`."""
    autologging_utils._AUTOLOGGING_GLOBALLY_DISABLED = value


def end_run(client: MlflowClient, run_id: str, status: str, end_time: int) -> None:
    """`set_terminated`, without its printing the server's URL and any password in it."""
    store = client._tracking_client.store
    store.update_run_info(run_id, RunStatus.from_string(status), end_time, None)


def downloader(client: MlflowClient, run_id: str) -> Callable[[str, Path], None]:
    """Copies one of a run's artifacts to a path. `download_artifacts` draws a progress bar."""
    artifacts = client._tracking_client._get_artifact_repo(run_id)
    return lambda name, path: artifacts._download_file(name, str(path))


def run_of_model(client: MlflowClient, uri: str) -> str | None:
    """The run behind a `models:/` URI, with a version, an alias or a model's id."""
    from mlflow.store.artifact.utils.models import get_model_name_and_version

    key = get_model_name_and_version(client, uri)
    if len(key) == 1:
        return client.get_logged_model(*key).source_run_id
    return client.get_model_version(*key).run_id or None


def schema_versions(engine: Any) -> tuple[str | None, str]:
    """The revision of a database's tables, if it has any, and the one that this MLflow needs."""
    from mlflow.store.db import utils

    return utils._get_schema_version(engine), utils._get_latest_schema_revision()


def create_tables(engine: Any) -> None:
    """Build MLflow's tables in an empty database."""
    from mlflow.store.db import utils

    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    try:
        utils._initialize_tables(engine)
    finally:  # the migrations of MLflow 3.4 configure the root logger
        root.handlers[:] = handlers
        root.setLevel(level)
