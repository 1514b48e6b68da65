"""Writes a repaired table, and beside it what must never be one of its columns."""

from contextlib import suppress

import pandas as pd

from fitgate.core.settings import Settings
from fitgate.files import Source, beside, locate, read_table, require_writable, write_table
from fitgate.files.locations import Location, PathLike
from fitgate.files.paths import lies_in
from fitgate.repair.result import FixResult
from fitgate_expectations.errors import FitgateError

#: The files beside an output: the columns of each, and what it is for.
_SIDE_FILES = {
    "row_origin": (["origin", "parent", "second_parent"], "tells real rows from invented ones"),
    "weights": (["class", "class_weight"], "holds the class weights, to pass to the model"),
}


class Output:
    """Where a repair goes. A place that cannot be written is refused at once, before any work."""

    def __init__(self, path: PathLike, settings: Settings, input_path: PathLike | None) -> None:
        self.place, self._input = locate(path), input_path
        self._sides = {label: beside(path, label, ".csv") for label in _SIDE_FILES}
        self._wanted = {None: None, "weights": "weights"}.get(settings.rebalance, "row_origin")
        for place in [self.place, *([self._sides[self._wanted]] if self._wanted else [])]:
            require_writable(place, input_path=input_path)
        #: A sentence for each file that was written or removed.
        self.done: list[str] = []

    def write(self, result: FixResult, source: Source | None = None) -> None:
        """Write the table in its source's spelling, and leave no side file of an earlier one."""
        parents = result.row_origin["parent"].to_numpy(int, na_value=-1)
        write_table(result.data, self.place, source=source, source_rows=parents)
        self.done.append(f"Wrote {self.place}.")
        for label, (columns, purpose) in _SIDE_FILES.items():
            side = result.row_origin
            if label == "weights":
                side = pd.DataFrame((result.class_weights or {}).items(), columns=columns)
            place = self._sides[label]
            if label == self._wanted and len(side):
                write_table(side, place)
                self.done.append(f"{place} {purpose}.")
            elif self._is_stale(place, columns):
                place.unlink()
                self.done.append(f"Removed {place}, which was about an earlier output.")

    def _is_stale(self, place: Location, columns: list[str]) -> bool:
        """Whether a repair wrote this file. One of the user's own may have the same name."""
        with suppress(FitgateError, OSError):
            is_input = self._input and lies_in(place, locate(self._input))
            return place.exists() and not is_input and list(read_table(place)) == columns
        return False
