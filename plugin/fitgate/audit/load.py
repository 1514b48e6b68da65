"""Finds a recorded run, and opens the repair that it holds."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import mlflow
from mlflow.exceptions import MlflowException

from fitgate.audit import databases, mlflow_internals
from fitgate.audit.runs import COMMAND
from fitgate.audit.store import Store
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import command

if TYPE_CHECKING:
    from fitgate.repair.recipe import Recipe

_ELSEWHERE = "Work in the folder where the run was recorded, or set MLFLOW_TRACKING_URI."


def load(run_id: str) -> Recipe:
    """Open the repair that `fix` or `log` recorded. One that was altered since is refused.

    Parameters
    ----------
    run_id : str
        The run's id, in the store that MLflow is set to use. Its model's URI will do too:
        `runs:/RUN/model`, `models:/NAME/VERSION` or `models:/NAME@ALIAS`.

    Returns
    -------
    Recipe
        With `transform(table)`, `why(column)` and `decisions`.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> run_id = fitgate.fix(pd.DataFrame({"age": range(30, 51)}), impute="mean").run_id
    >>> fitgate.load(run_id).transform(pd.DataFrame({"age": [None, 35]}))["age"].tolist()
    [40, 35]
    """
    from fitgate.audit.model import HAS_REPAIR, REPAIR_FILES, open_logged

    run = RecordedRun(run_id)
    run.require(HAS_REPAIR, "holds no repair", command("fix"))
    with run.files(*REPAIR_FILES) as folder:
        return open_logged(folder, run.tags)


class RecordedRun:
    """A run to read from, by its id or its model's URI. Looking for one never creates a store."""

    def __init__(self, run_id: str) -> None:
        if not isinstance(run_id, str) or not run_id:
            raise FitgateError(
                f"A run id is text, not {run_id!r}. A result has none if it was not recorded."
            )
        self.id, self._store = run_id, (store := Store())
        if store.is_absent:
            raise FitgateError(f"There is no MLflow store at {store.name}. {_ELSEWHERE}")
        what = "model" if run_id.startswith("models:/") else "run"
        with self._explaining(f"There is no {what} {run_id!r} in {store.name}. {_ELSEWHERE}"):
            store.connect()
            self.id = self._run_of(run_id)
            run = store.call(store.client.get_run, self.id)
        self.tags: Mapping[str, str] = run.data.tags
        self._status = run.info.status
        if run.info.lifecycle_stage == "deleted":
            logging.getLogger("fitgate").warning(
                "Run %s was deleted, and `mlflow gc` will remove it for good. "
                "Restore it, or use another.",
                self.id,
            )

    def require(self, tag: str, lack: str, makers: str) -> None:
        """Refuse a run that is unfinished, or lacks what `tag` stands for."""
        tags, status = self.tags, self._status
        if COMMAND in tags and status != "FINISHED":
            raise FitgateError(f"Run {self.id} did not finish: it is {status}. Use one that did.")
        if tag in tags:
            return
        if tags.get(COMMAND) == "step":
            parent = tags[mlflow_internals.PARENT_TAG]
            raise FitgateError(f"Run {self.id} is one step of run {parent}. Use that id.")
        maker = f"`{tags[COMMAND]}`" if COMMAND in tags else "something other than fitgate"
        raise FitgateError(
            f"Run {self.id} was made by {maker}, and {lack}. Use the id of a run of {makers}."
        )

    def names(self) -> set[str]:
        """The names of the run's artifacts, without those in folders."""
        with self._explaining():
            return {
                one.path for one in self._store.call(self._store.client.list_artifacts, self.id)
            }

    @contextmanager
    def files(self, *names: str) -> Iterator[Path]:
        """A temporary folder with these artifacts, by their last names."""
        store = self._store
        with TemporaryDirectory(prefix="fitgate-") as folder:
            with self._explaining():
                download = store.call(mlflow_internals.downloader, store.client, self.id)
                for name in names:
                    store.transfer(download, name, Path(folder, Path(name).name))
            yield Path(folder)

    def json(self, name: str) -> Any:
        """The values in a JSON artifact."""
        with self.files(name) as folder, self.reading(name):
            return json.loads((folder / Path(name).name).read_text("utf-8"))

    @contextmanager
    def reading(self, name: str) -> Iterator[None]:
        """A block that takes an artifact apart, and fails in one line if it is not as written."""
        try:
            yield
        except FitgateError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise FitgateError(
                f"{name} of run {self.id} is damaged ({type(error).__name__}: {error}). "
                "Restore the file, or record the run again."
            ) from error

    def _run_of(self, reference: str) -> str:
        store = self._store
        if not reference.startswith("models:/"):
            return reference.removeprefix("runs:/").lstrip("/").partition("/")[0]
        if mlflow_internals.is_database(registry := mlflow.get_registry_uri()):
            store.call(databases.require_same_schema, registry)
        if run_id := store.call(mlflow_internals.run_of_model, store.client, reference):
            return run_id
        raise FitgateError("the model names no run. Register it from `runs:/RUN/model`")

    @contextmanager
    def _explaining(self, if_absent: str = "") -> Iterator[None]:
        try:
            yield
        except Exception as error:
            code = error.error_code if isinstance(error, MlflowException) else None
            store = self._store
            message = f"Could not read {self.id!r} from {store.name}: {store.fault(error)}"
            is_absent = if_absent and code == "RESOURCE_DOES_NOT_EXIST"
            # The cause may spell out a password.
            raise FitgateError(if_absent if is_absent else message) from None
