"""Runs that gather what is logged, send it in a few requests, and never fail the work."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
from mlflow.entities import DatasetInput, Metric, Param, RunTag
from mlflow.tracking.context.registry import resolve_tags
from mlflow.utils.mlflow_tags import MLFLOW_LOGGED_ARTIFACTS, MLFLOW_PARENT_RUN_ID, MLFLOW_RUN_NOTE
from mlflow.utils.time import get_current_time_millis

from fitgate import __version__
from fitgate.audit.isolation import quietly
from fitgate.audit.store import Store, is_on_this_machine
from fitgate.audit.text import description, safe_key, safe_value, storable
from fitgate.core.json_values import jsonable
from fitgate_expectations.errors import FitgateError

#: The tag that says what a run is: "check", "fix", "log" and so on, or a child's "step".
COMMAND = "fitgate.command"


class _Session:
    """What a run shares with its children. The first `error` is the one that the user hears."""

    def __init__(self) -> None:
        self.store = Store()
        self.experiment_id: str | None = None
        self.takes_rows = False
        self.tags: dict[str, str] = {}
        self.error: str | None = None

    @contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.error = self.error or (
                f"Could not record the run in {self.store.name}: {self.store.cause(error)}; "
                "mend that, or pass `--no-track`."
            )


class Run:
    """An open run, from `recording` or `child`. What is logged is sent when its block ends.

    No method raises for a fault of the store: `error` then holds one sentence, and `id` is None.
    """

    def __init__(self, session: _Session, folder: Path) -> None:
        self._session, self._folder = session, folder
        self._id: str | None = None
        self._params: dict[str, str] = {}
        self._metrics: dict[str, float] = {}
        self._tags: dict[str, str] = {}
        self._tables: list[str] = []
        self._datasets: list[DatasetInput] = []

    @property
    def id(self) -> str | None:
        """The run's id, unless recording has failed."""
        return None if self.error else self._id

    @property
    def error(self) -> str | None:
        """Why recording failed, if it has. Read it after the block."""
        return self._session.error

    @property
    def takes_rows(self) -> bool:
        """Whether the user's rows may be logged."""
        return self._session.takes_rows

    def guarded(self) -> AbstractContextManager[None]:
        """A block whose exception becomes `error`, for code that only prepares the record."""
        return self._session.guarded()

    def child(self, name: str, command: str = "step") -> AbstractContextManager[Run]:
        """A block that gives a nested run."""
        return _opened(self._session, name, command, self._id)

    def params(self, values: Mapping[str, Any]) -> None:
        """Log settings, under any names."""
        self._params |= {safe_key(name): safe_value(value) for name, value in values.items()}

    def metrics(self, values: Mapping[str, float | None]) -> None:
        """Log figures, under any names. None is left out."""
        self._metrics |= {safe_key(k): float(v) for k, v in values.items() if v is not None}

    def tags(self, values: Mapping[str, Any]) -> None:
        """Log labels to search by."""
        self._tags |= {safe_key(name): safe_value(value) for name, value in values.items()}

    def describe(self, lines: Iterable[str]) -> None:
        """Set the Markdown description. Pass users' text through `text.literal`."""
        self._tags[MLFLOW_RUN_NOTE] = description(lines)

    def dataset(self, dataset: DatasetInput) -> None:
        """Log a table's lineage."""
        self._datasets.append(dataset)

    def path(self, name: str) -> Path:
        """Where to write the artifact of this name."""
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def text(self, name: str, text: str) -> None:
        """Log a text file, such as `report.html`."""
        with self.guarded():
            self.path(name).write_text(storable(text), "utf-8")

    def json(self, name: str, value: Any) -> None:
        """Log records as strict JSON."""
        self.text(name, json.dumps(jsonable(value), allow_nan=False, indent=1))

    def table(self, name: str, records: Sequence[Any]) -> None:
        """Log dicts or dataclasses as a `.json` file that the UI shows as a table, if any."""
        if rows := jsonable(records):
            columns = list(dict.fromkeys(column for row in rows for column in row))
            data = [[_cell(row.get(column)) for column in columns] for row in rows]
            self.text(name, json.dumps({"columns": columns, "data": data}, default=str))
            self._tables.append(name)

    def _create(self, name: str, command: str, parent: str | None) -> None:
        session, store = self._session, self._session.store
        tags = {**session.tags, COMMAND: command}
        tags |= {MLFLOW_PARENT_RUN_ID: parent} if parent else {}
        created = store.call(
            store.client.create_run, session.experiment_id, None, tags, safe_value(name)[:250]
        )
        self._id = created.info.run_id

    def _send(self, run_id: str) -> None:
        store, now = self._session.store, get_current_time_millis()
        if self._tables:
            listed = [{"path": name, "type": "table"} for name in dict.fromkeys(self._tables)]
            self._tags[MLFLOW_LOGGED_ARTIFACTS] = json.dumps(listed)
        store.call(
            store.client.log_batch,
            run_id,
            [Metric(key, value, now, 0) for key, value in self._metrics.items()],
            [Param(*item) for item in self._params.items()],
            [RunTag(*item) for item in self._tags.items()],
            synchronous=True,
        )
        for dataset in self._datasets:
            store.log_input(run_id, dataset)
        if any(self._folder.iterdir()):
            store.transfer(run_id, store.client.log_artifacts, run_id, str(self._folder))

    def _close(self, status: str) -> None:
        if self._id is None:
            return
        if status != "KILLED":
            with self.guarded():
                self._send(self._id)
        with self.guarded():
            status = "FAILED" if self.error and status == "FINISHED" else status
            self._session.store.end_run(self._id, status, get_current_time_millis())


@contextmanager
def recording(
    command: str,
    name: str,
    *,
    experiment: str | None = None,
    log_data: bool = False,
    needs_rows: bool = False,
) -> Iterator[Run]:
    """Open a run, nested under the active one if there is one, around some work.

    An exception marks it FAILED, and an interruption KILLED. With `needs_rows`, a store that may
    not hold the user's rows is refused before the block starts.
    """
    session = _Session()
    with quietly():
        with session.guarded():
            session.store.connect()
            chosen = session.store.experiment(experiment)
            session.takes_rows = log_data or is_on_this_machine(chosen.artifact_location)
            context = {**resolve_tags(), "fitgate.version": __version__}
            session.tags = {key: safe_value(value) for key, value in context.items()}
            session.experiment_id = chosen.experiment_id
        if needs_rows and not (session.error or session.takes_rows):
            raise FitgateError(
                "This repair stores rows of your table as donors, and the run's artifacts would "
                "leave this machine. Pass `--log-data` to allow that, or `--no-track`."
            )
        active = mlflow.active_run()
        with _opened(session, name, command, active.info.run_id if active else None) as run:
            yield run


@contextmanager
def _opened(session: _Session, name: str, command: str, parent: str | None) -> Iterator[Run]:
    with TemporaryDirectory(prefix="fitgate-", ignore_cleanup_errors=True) as folder:
        run = Run(session, Path(folder))
        try:
            if not session.error:
                with session.guarded():
                    run._create(name, command, parent)
            yield run
            run._close("FINISHED")
        except Exception as error:
            # A message may quote a cell.
            said = f": {error}" if session.takes_rows else ""
            run.tags({"fitgate.error": f"{type(error).__name__}{said}"})
            run._close("FAILED")
            raise
        except BaseException:
            run._close("KILLED")
            raise


def _cell(value: Any) -> Any:
    return ", ".join(map(str, value)) if isinstance(value, list) else value
