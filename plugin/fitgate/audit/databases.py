"""Creates a SQLite store safely, and keeps MLflow from migrating a database that exists."""

import threading
from contextlib import suppress
from pathlib import Path

import mlflow
from filelock import FileLock
from sqlalchemy import NullPool, StaticPool, create_engine, make_url

from fitgate.audit import mlflow_internals
from fitgate.audit.isolation import without_secrets
from fitgate.files import atomic_path
from fitgate_expectations.errors import FitgateError

# Alembic, which builds the tables, keeps its state in globals.
_building = threading.Lock()


def sqlite_file(uri: str) -> Path | None:
    """The file of a SQLite store."""
    is_sqlite = uri.startswith(("sqlite:///", "sqlite+pysqlite:///"))
    database = make_url(uri).database if is_sqlite else None
    if not database or database.startswith((":memory:", "file:")):
        return None
    return Path(database).absolute()


def is_absent(file: Path) -> bool:
    """Whether a SQLite store has yet to be created."""
    return not (file.exists() and file.stat().st_size)


def create(file: Path) -> None:
    """Build the tables in memory: two builders, or one that is killed, ruin them for good."""
    file.parent.mkdir(parents=True, exist_ok=True)
    lock = file.with_name(f".{file.name}.lock")
    with _building, FileLock(lock):
        if is_absent(file):
            # On disk, each of MLflow's migrations would wait for its own writes.
            memory = create_engine("sqlite://", poolclass=StaticPool)
            mlflow_internals.create_tables(memory)
            if is_absent(file):  # MLflow itself does not take our lock
                with atomic_path(file) as temporary, memory.connect() as built:
                    built.exec_driver_sql("VACUUM INTO ?", (str(temporary),))
            memory.dispose()
    with suppress(OSError):  # whoever still holds it will find the store made
        lock.unlink()


def try_connection(uri: str) -> None:
    """Connect once, where MLflow would retry for minutes."""
    create_engine(uri, poolclass=NullPool).connect().close()


def require_same_schema(uri: str) -> None:
    """Refuse another MLflow's database. Opening it would migrate it, and lock that MLflow out."""
    found, needed = mlflow_internals.schema_versions(create_engine(uri, poolclass=NullPool))
    if found not in (None, needed):
        raise FitgateError(
            f"it belongs to another version of MLflow (its schema is {found}, and MLflow "
            f"{mlflow.__version__} needs {needed}), and fitgate never migrates a store. Install "
            "that version, or set MLFLOW_TRACKING_URI to another store. Or back it up and run "
            f"`mlflow db upgrade {without_secrets(uri)}`, after which no older MLflow opens it"
        )
