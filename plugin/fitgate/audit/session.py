"""One attempt to record: its store, what may go there, and whose fault it was if it failed."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fitgate.audit.isolation import without_secrets
from fitgate.audit.privacy import Privacy
from fitgate.audit.store import Store
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import option


class Session:
    """What a run shares with its children. The first `error` is the one that the user hears."""

    def __init__(self, optional: bool) -> None:
        self.store, self.privacy = Store(), Privacy()
        self.experiment_id = ""
        self.is_here = self.takes_rows = False
        self.tags: dict[str, str] = {}
        self.error: str | None = None
        self._way_out = f" {option('track', False)} works without a record." if optional else ""

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """A block of requests, whose failure is the store's."""
        try:
            yield
        except Exception as error:
            self._fail(f" in {self.store.name}: {self.store.fault(error)}")

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """A block of our own code, whose failure is not the store's."""
        try:
            yield
        except FitgateError as error:
            self._fail(f": {str(error).rstrip('.')}.")
        except OSError as error:
            self._fail(f": {error}. Check that folder's permissions and free space.")
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            self._fail(
                f", through a bug in fitgate ({error!r} at {Path(place.filename).name}:"
                f"{place.lineno}). Please report it."
            )

    def _fail(self, why: str) -> None:
        self.error = self.error or without_secrets(f"Could not record the run{why}{self._way_out}")
