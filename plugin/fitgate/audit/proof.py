"""The steps of a verification. Each says what it compared, or raises `Mismatch`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from fitgate import __version__
from fitgate.audit.cells import INVENTED, LEFT_OUT, REPAIRED
from fitgate.audit.differences import Entry, table_differences, verdict_differences
from fitgate.audit.load import RecordedRun
from fitgate.audit.manifest import (
    SUITE,
    findings_digest,
    output_entry,
    repaired_entry,
    table_entry,
    transformed,
)
from fitgate.audit.model import HAS_REPAIR, REPAIR_FILES, open_logged
from fitgate.audit.references import stored_reference
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.files import ReadOptions, read_source
from fitgate.gate.comparing import open_like
from fitgate.gate.opening import open_table
from fitgate.gate.run import run_gate
from fitgate.remedies.base import with_gaps
from fitgate.repair.loop import repair_table
from fitgate.repair.recipe import Recipe
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.table.frames import as_frame, column_names, is_spark_frame
from fitgate_expectations.wording import counted

#: On another platform or with other versions, figures may differ by this share of their scale.
TOLERANCE = 1e-6


class Mismatch(Exception):
    """Something is not as the record says. Its arguments are sentences."""


class Proof:
    """A run, its `record.json`, the table that it is said to have been given, and our versions."""

    def __init__(self, run: RecordedRun, record: Entry, given: Any, versions: Entry) -> None:
        self._run, self._record, self._given = run, record, given
        self._table: Any = None  # as the run read it
        self._opened: Table | None = None
        self._maker, self._output = record["fitgate"], record["output"]
        self._is_fix, self._has_repair = record["command"] == "fix", HAS_REPAIR in run.tags
        self._settings = Settings.among(record["settings"]).replace(track=False)
        if record["format"] == 1 and self._settings.select:  # it then meant the published method
            self._settings = self._settings.replace(select="autospearman")
        self._changed = [
            f"{name} was {was} and is {versions[name]}"
            for name, was in record["environment"].items()
            if versions.get(name, was) != was
        ]

    def sentences(self) -> Iterator[str]:
        """What each step found, until one fails."""
        yield self._same_input()
        if self._has_repair:
            yield from self._stored_repair()
        elif not self._is_fix:
            yield self._stored_report()
        if self._maker == __version__ or (self._is_fix and not self._has_repair):
            yield from self._replay()
        else:
            yield (
                f"The work was not replayed: fitgate {self._maker} did it, and {__version__} may "
                "decide differently."
            )

    def _same_input(self) -> str:
        then = self._record["input"]
        differences: list[str] = []
        for table, opened in self._readings():
            rows = table.count() if is_spark_frame(table) else len(table)
            if not (found := table_differences(then, table_entry(table, rows))):
                self._table, self._opened = table, opened
                return f"The input matches in all {counted(rows, 'row')} (digest {then['digest']})."
            differences = differences or found
        if self._maker != __version__ and isinstance(self._given, str | PathLike):
            differences.append(
                f"If the file is the same, fitgate {self._maker} read it differently. Pass the "
                "frame that its `read_table` gives."
            )
        raise Mismatch("This is not the table that the run was given.", *differences)

    def _readings(self) -> Iterator[tuple[Any, Table | None]]:
        """The table as a run opens it, then in the ways that an earlier version may have."""
        given, reading = self._given, self._settings.pick("Reading")
        with suppress(FitgateError):  # another table need not have the columns that options name
            if reference := stored_reference(self._run):
                opened = open_like(given, self._settings, reference.summary)
            else:
                opened = open_table(given, self._settings)
            yield opened.given, opened
        if not isinstance(given, str | PathLike):
            yield given if is_spark_frame(given) else as_frame(given), None
            return
        yield read_source(given, ReadOptions(**reading)).frame, None
        if self._has_repair and self._maker != __version__:
            yield self._recipe.read(given, **reading).frame, None

    def _stored_report(self) -> str:
        with self._run.reading("report.json"):
            findings = self._run.json("report.json")["findings"]
            if findings_digest(findings) != self._output["findings"]:
                raise Mismatch("The findings in report.json are not those that the run recorded.")
        return "The stored report has the recorded findings."

    @cached_property
    def _recipe(self) -> Recipe:
        with self._run.files(*REPAIR_FILES) as folder:
            try:
                return open_logged(folder, self._run.tags)
            except FitgateError as error:
                raise Mismatch(str(error)) from None

    def _stored_repair(self) -> Iterator[str]:
        announce("Running the stored repair")
        recipe = self._recipe
        try:
            repaired = transformed(recipe, self._table)
        except FitgateError as error:
            raise Mismatch("The stored repair refuses the run's own table.", str(error)) from None
        if not is_spark_frame(repaired):
            now, then = self._recorded_rows(repaired)
        elif (rows := repaired.count()) == self._output["rows"] and not self._settings.rebalance:
            now, then = repaired_entry(repaired, rows), self._output
        else:
            yield "The stored repair is unaltered. Spark keeps no list of rows to run it on."
            return
        if differences := table_differences(then, now, TOLERANCE):
            raise Mismatch("The stored repair does not give the recorded output.", *differences)
        yield f"The stored repair gives the recorded output in {counted(now['rows'], 'row')}."

    def _recorded_rows(self, repaired: pd.DataFrame) -> tuple[Entry, Entry]:
        """The entry of the stored repair's rows that the run kept, and what the record has."""
        left_out = self._positions(LEFT_OUT).get("input_row", [])
        kept = np.flatnonzero(~np.isin(np.arange(len(repaired)), left_out))
        if then := self._record.get("real_rows"):
            return repaired_entry(repaired.take(kept)), then
        if (invented := self._positions(INVENTED)).empty:
            return repaired_entry(repaired.take(kept)), self._output
        # Format 1 has one digest for real and invented rows.
        is_invented = np.isin(np.arange(len(kept) + len(invented)), invented["output_row"])
        if (invented["origin"] != "copy").any():
            return repaired_entry(repaired.take(kept)), repaired_entry(self._whole()[~is_invented])
        parents = np.empty(len(is_invented), int)
        parents[~is_invented], parents[is_invented] = kept, invented["parent"]
        copied = repaired.take(parents)
        for at, name in enumerate(column_names(copied)):
            if name in self._settings.ids:
                copied.isetitem(at, with_gaps(copied.iloc[:, at], is_invented))
        return repaired_entry(copied), self._output

    def _whole(self) -> pd.DataFrame:
        """The run's output with its synthetic rows: as it was stored, or else made again."""
        if REPAIRED in self._artifacts:
            with self._run.files(REPAIRED) as folder, self._run.reading(REPAIRED):
                whole = pd.read_parquet(folder / REPAIRED)
            if found := table_differences(self._output, repaired_entry(whole)):
                raise Mismatch(f"{REPAIRED} is not the recorded output.", *found)
            return whole
        whole = self._work().data
        if table_differences(self._output, repaired_entry(whole), TOLERANCE):
            raise FitgateError(
                f"The input matches, but only fitgate {self._maker} can prove this run: it has one "
                "digest for real and synthetic rows, and stored neither. Use that version."
            )
        return whole

    @cached_property
    def _artifacts(self) -> set[str]:
        return self._run.names()

    def _positions(self, name: str) -> pd.DataFrame:
        """One of the run's lists of rows, which has no file if it is empty."""
        with self._run.reading(name):
            if f"{name}.parquet" in self._artifacts:
                with self._run.files(f"{name}.parquet") as folder:
                    return pd.read_parquet(folder / f"{name}.parquet")
            has_rows = f"{name}.json" in self._artifacts
            return pd.DataFrame(**self._run.json(f"{name}.json") if has_rows else {})

    def _work(self) -> Any:
        announce("Replaying the run")
        settings = self._settings if self._opened else self._settings.replace(gaps=())
        opened = self._opened or open_table(self._table, settings)
        opened = replace(opened, reference=stored_reference(self._run))
        if self._is_fix:
            return repair_table(opened, settings)
        if not self._record["own_suite"]:
            return run_gate(opened, settings)
        from fitgate.gate.gx.suites import open_suite

        with self._run.files(SUITE) as folder:
            return run_gate(opened, settings, open_suite(folder / SUITE))

    def _replay(self) -> Iterator[str]:
        then, now = self._output, output_entry(self._work())
        what = "repaired table" if self._is_fix else "verdict"
        if now["digest"] == then["digest"]:
            yield f"The replay gives the same {what} (digest {now['digest']})."
            return
        compare = table_differences if self._is_fix else verdict_differences
        differences = compare(then, now, TOLERANCE if self._changed else 0)
        context = "The platform and the versions are the same."
        if self._changed:
            context = f"The run was made elsewhere: {'; '.join(self._changed)}."
        if differences:
            raise Mismatch(f"The replay gives another {what}.", *differences, context)
        yield from (f"The replay gives the same {what} within {TOLERANCE:g}.", context)
