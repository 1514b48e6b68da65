"""Runs that gather what is logged, keep it private, and never fail the work."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar, cast

import mlflow
from mlflow.entities import DatasetInput, Metric, Param, RunTag

from fitgate import __version__
from fitgate.audit import mlflow_internals
from fitgate.audit.environment import environment
from fitgate.audit.isolation import quietly
from fitgate.audit.mlflow_internals import DESCRIPTION_TAG, NAME_TAG, PARENT_TAG, TABLES_TAG
from fitgate.audit.session import Session
from fitgate.audit.text import description, safe_key, safe_value, storable
from fitgate.core.json_values import jsonable
from fitgate.core.results import Shown
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import option

Value = TypeVar("Value")

#: The tag that says what a run is: "check", "fix", "log" and so on, or a child's "step".
COMMAND = "fitgate.command"
#: The metric that stands for infinity, which MLflow would show as 1.79769...
METRIC_CAP = 999_999
_LONGEST_NAME = 250


class Run:
    """An open run, from `recording` or `child`. What is logged is sent when its block ends.

    Unless the store `takes_rows`, all that is logged passes through `shareable`. No method raises
    for a fault of the store: `error` then says why, and `id` is None.
    """

    def __init__(self, session: Session, folder: Path, name: str, is_child: bool) -> None:
        self._session, self._folder, self._name, self._is_child = session, folder, name, is_child
        self._id: str | None = None
        self._url: str | None = None
        self._params: dict[str, str] = {}
        self._metrics: dict[str, float] = {}
        self._tags: dict[str, str] = {}
        self._tables: list[str] = []
        self._datasets: list[DatasetInput] = []
        self._unsearched: set[Path] = set()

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

    def stamped(self, result: Value) -> Value:
        """The result with this run's id and address, or with the reason that there is no run."""
        stamp = {"run_id": self.id, "run_url": self.id and self._url, "recording_error": self.error}
        known = {name: value for name, value in stamp.items() if hasattr(result, name)}
        return cast(Value, replace(cast(Any, result), **known))

    def protect(self, table: Table, settings: Settings | None = None, typed: Any = None) -> None:
        """Keep this table's cells out of all that follows. What the user `typed` may hold some."""
        if not self.takes_rows:
            self._session.privacy.protect(table, settings or Settings())
            self._session.privacy.allow([typed, environment()])

    def shareable(self, value: Value) -> Value:
        """A result, a record or a text, as this store may have it."""
        return value if self.takes_rows else self._session.privacy.shareable(value)

    def guarded(self) -> AbstractContextManager[None]:
        """A block whose exception becomes `error`, for code that only prepares the record."""
        return self._session.preparing()

    def child(self, name: str, command: str = "step") -> AbstractContextManager[Run]:
        """A block that gives a nested run."""
        return _opened(self._session, name, command, self._id, is_child=True)

    def verdict(self, passed: bool) -> None:
        """Put the verdict before the name, and in `passed`. A child's is not the run's verdict."""
        if not self._is_child:
            name = safe_value(f"{'PASSED' if passed else 'FAILED'} {self._name}")
            self._tags |= {NAME_TAG: name[:_LONGEST_NAME], "fitgate.passed": str(passed).lower()}
            self._metrics["passed"] = float(passed)

    def params(self, values: Mapping[str, Any]) -> None:
        """Log settings, under any names."""
        self._params |= {safe_key(k): safe_value(v) for k, v in self.shareable(values).items()}

    def metrics(self, values: Mapping[str, float | None]) -> None:
        """Log figures, under any names. None and NaN are left out, and infinity is capped."""
        for name, value in self.shareable(values).items():
            if value is not None and not math.isnan(value):
                finite = math.copysign(METRIC_CAP, value) if math.isinf(value) else value
                self._metrics[safe_key(name)] = float(finite)

    def tags(self, values: Mapping[str, Any]) -> None:
        """Log labels to search by."""
        self._tags |= {safe_key(k): safe_value(v) for k, v in self.shareable(values).items()}

    def describe(self, lines: Iterable[str]) -> None:
        """Set the Markdown description. Pass users' text through `text.literal`."""
        self._tags[DESCRIPTION_TAG] = description(self.shareable(list(lines)))

    def dataset(self, dataset: DatasetInput) -> None:
        """Log a table's lineage."""
        self._datasets.append(dataset)

    def path(self, name: str) -> Path:
        """Where to write fitted state. It is sent as it is, unless its JSON holds a cell."""
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self._unsearched.add(path)
        return path

    def stored(self, name: str, value: Any) -> None:
        """Log JSON values that a program will read back, as `path` does."""
        with self.guarded():
            self.path(name).write_text(_as_json(value), "utf-8")

    def text(self, name: str, text: str) -> None:
        """Log a text file."""
        self._write(name, self.shareable(text))

    def page(self, result: Shown) -> None:
        """Log a result's HTML report."""
        self._write("report.html", self.shareable(result).to_html())

    def json(self, name: str, value: Any) -> None:
        """Log records as strict JSON."""
        self._write(name, _as_json(self.shareable(value)))

    def table(self, name: str, records: Sequence[Any]) -> None:
        """Log dicts or dataclasses as a `.json` file that the UI shows as a table, if any."""
        if rows := jsonable(self.shareable(records)):
            columns = list(dict.fromkeys(column for row in rows for column in row))
            data = [[_cell(row.get(column)) for column in columns] for row in rows]
            self._write(name, json.dumps({"columns": columns, "data": data}, default=str))
            self._tables.append(name)

    def _write(self, name: str, text: str) -> None:
        with self.guarded():
            self._unsearched.discard(path := self.path(name))
            path.write_text(storable(text), "utf-8")

    def _withhold_state_with_cells(self) -> None:
        files = {one for path in self._unsearched for one in (path, *path.rglob("*"))}
        for file in sorted(one for one in files if one.suffix == ".json" and one.is_file()):
            if self._session.privacy.holds_a_cell(json.loads(file.read_text("utf-8"))):
                raise FitgateError(
                    f"{file.name} would hold a value that few rows share, and the store is not on "
                    f"this machine. Pass {option('log_data', True)} to allow that"
                )

    def _create(self, command: str, parent: str | None) -> None:
        session, store = self._session, self._session.store
        tags = {**session.tags, COMMAND: command} | ({PARENT_TAG: parent} if parent else {})
        name = safe_value(self._name)[:_LONGEST_NAME]
        created = store.call(store.client.create_run, session.experiment_id, None, tags, name)
        self._id = created.info.run_id
        self._url = store.run_url(session.experiment_id, self._id)
        if session.is_here:  # a repaired table is too large to write twice
            self._folder = mlflow_internals.local_folder(created.info.artifact_uri)

    def _send(self, run_id: str) -> None:
        """The artifacts go first: without them a repair is lost, and the rest only describes it."""
        session, store, may_go = self._session, self._session.store, self.takes_rows
        with self.guarded():
            if not may_go:
                self._withhold_state_with_cells()
            may_go = True
        if may_go and not session.is_here and any(self._folder.iterdir()):
            with session.reaching():
                store.transfer(store.client.log_artifacts, run_id, str(self._folder))
        if self._tables:
            listed = [{"path": name, "type": "table"} for name in dict.fromkeys(self._tables)]
            self._tags[TABLES_TAG] = json.dumps(listed)
        metrics = [Metric(key, value, _now(), 0) for key, value in self._metrics.items()]
        params = [Param(*item) for item in self._params.items()]
        tags = [RunTag(*item) for item in self._tags.items()]
        with session.reaching():
            store.call(store.client.log_batch, run_id, metrics, params, tags, synchronous=True)
            for dataset in self._datasets:
                store.log_input(run_id, dataset)

    def _close(self, status: str) -> None:
        if self._id is None:
            return
        if status != "KILLED":
            self._send(self._id)
        store = self._session.store
        with self._session.reaching():
            status = "FAILED" if self.error and status == "FINISHED" else status
            store.call(mlflow_internals.end_run, store.client, self._id, status, _now())


@contextmanager
def recording(
    command: str,
    name: str,
    *,
    experiment: str | None = None,
    log_data: bool = False,
    needs_rows: bool = False,
    optional: bool = True,
) -> Iterator[Run]:
    """Open a run, nested under the active one if there is one, around some work.

    An exception marks it FAILED, and an interruption KILLED. With `needs_rows`, a store that may
    not hold the user's rows is refused before the block starts. Unless the record is `optional`,
    no message offers to go without it.
    """
    session = Session(optional)
    with quietly():
        with session.reaching():
            session.store.connect()
            chosen = session.store.experiment(experiment)
            session.is_here = session.store.keeps_here(chosen)
            session.takes_rows = log_data or session.is_here
            context = {**mlflow_internals.context_tags(), "fitgate.version": __version__}
            session.tags = {key: safe_value(value) for key, value in context.items()}
            session.experiment_id = chosen.experiment_id
        if needs_rows and not (session.error or session.takes_rows):
            raise FitgateError(
                "This repair stores rows of your table as donors, and the run's artifacts would "
                f"leave this machine. Pass {option('log_data', True)} to allow that"
                + (f", or {option('track', False)}." if optional else ".")
            )
        active = mlflow.active_run()
        with _opened(session, name, command, active.info.run_id if active else None) as run:
            yield run


@contextmanager
def _opened(
    session: Session, name: str, command: str, parent: str | None, is_child: bool = False
) -> Iterator[Run]:
    with TemporaryDirectory(prefix="fitgate-", ignore_cleanup_errors=True) as folder:
        run = Run(session, Path(folder), name, is_child)
        try:
            if not session.error:
                with session.reaching():
                    run._create(command, parent)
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


def _now() -> int:
    return time.time_ns() // 1_000_000


def _as_json(value: Any) -> str:
    return json.dumps(jsonable(value), allow_nan=False, indent=1)


def _cell(value: Any) -> Any:
    return ", ".join(map(str, value)) if isinstance(value, list) else value
