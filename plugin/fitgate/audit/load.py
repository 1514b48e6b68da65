"""Finds a recorded run, and opens the repair that it holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.exceptions import MlflowException
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from fitgate.audit.model import HAS_REPAIR, MODEL, REPAIR
from fitgate.audit.runs import COMMAND
from fitgate.audit.store import Store
from fitgate.repair.recipe import Recipe
from fitgate.repair.storage import ARRAYS_FILE, RECIPE_FILE, open_recipe
from fitgate_expectations.errors import FitgateError

_ELSEWHERE = "Work in the folder where the run was recorded, or set MLFLOW_TRACKING_URI."


def load(run_id: str) -> Recipe:
    """Open the repair that `fix` or `log` recorded.

    Parameters
    ----------
    run_id : str
        The run's id, in the store that MLflow is set to use.

    Returns
    -------
    Recipe
        With `transform(table)`, `why(column)` and `decisions`.
    """
    run = RecordedRun(run_id)
    run.require(HAS_REPAIR, "holds no repair", "`fix`")
    with run.files(f"{MODEL}/{REPAIR}/{RECIPE_FILE}", f"{MODEL}/{REPAIR}/{ARRAYS_FILE}") as folder:
        return open_recipe(folder)


class RecordedRun:
    """A run to read from. Looking for one never creates a store."""

    def __init__(self, run_id: str) -> None:
        if not isinstance(run_id, str) or not run_id:
            raise FitgateError(
                f"A run id is text, not {run_id!r}. A result has none if it was not recorded."
            )
        self.id, self._store = run_id, Store()
        if self._store.is_absent:
            raise FitgateError(f"There is no MLflow store at {self._store.name}. {_ELSEWHERE}")
        with self._explaining():
            self._store.connect()
            self._run = self._store.call(self._store.client.get_run, run_id)

    def require(self, tag: str, lack: str, makers: str) -> None:
        """Refuse a run that is unfinished, or lacks what `tag` stands for."""
        tags, status = self._run.data.tags, self._run.info.status
        if COMMAND in tags and status != "FINISHED":
            raise FitgateError(f"Run {self.id} did not finish: it is {status}. Use one that did.")
        if tag in tags:
            return
        if tags.get(COMMAND) == "step":
            parent = tags[MLFLOW_PARENT_RUN_ID]
            raise FitgateError(f"Run {self.id} is one step of run {parent}. Use that id.")
        maker = f"`{tags[COMMAND]}`" if COMMAND in tags else "something other than fitgate"
        raise FitgateError(
            f"Run {self.id} was made by {maker}, and {lack}. Use the id of a run of {makers}."
        )

    @contextmanager
    def files(self, *names: str) -> Iterator[Path]:
        """A temporary folder with these artifacts, by their last names."""
        with TemporaryDirectory(prefix="fitgate-") as folder:
            with self._explaining():
                tracking = self._store.client._tracking_client
                artifacts = self._store.call(tracking._get_artifact_repo, self.id)
                for name in names:
                    # The public `download_artifacts` draws a progress bar.
                    copy = str(Path(folder, Path(name).name))
                    self._store.transfer(self.id, artifacts._download_file, name, copy)
            yield Path(folder)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            code = error.error_code if isinstance(error, MlflowException) else None
            store, found = self._store, hasattr(self, "_run")
            if code == "RESOURCE_DOES_NOT_EXIST" and not found:
                message = f"There is no run {self.id!r} in {store.name}. {_ELSEWHERE}"
            else:
                message = (
                    f"Could not read run {self.id!r} from {store.name}: {store.cause(error)}. "
                    "Check that the store and its artifacts can be reached from here."
                )
            raise FitgateError(message) from None  # the cause may spell out a password
