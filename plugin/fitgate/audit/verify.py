"""Replays a recorded run on a table, and compares the digests."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from fitgate.audit.environment import environment
from fitgate.audit.isolation import quietly
from fitgate.audit.load import RecordedRun
from fitgate.audit.manifest import INPUT_DIGEST, MANIFEST, SUITE, output_entry, table_entry
from fitgate.core.settings import Settings
from fitgate.files import ReadOptions, read_source
from fitgate.gate.opening import open_table
from fitgate.gate.run import run_gate
from fitgate.repair.loop import repair_table
from fitgate.repair.storage import require_known_format
from fitgate_expectations.progress import announce
from fitgate_expectations.table.frames import as_frame, is_spark_frame
from fitgate_expectations.wording import counted, listed

#: On another platform or with other versions, figures may differ by this share of their scale.
TOLERANCE = 1e-6

Entry = Mapping[str, Any]


@dataclass(frozen=True)
class Verification:
    """Whether a replay matched the record, and what was compared. It is true if it did."""

    passed: bool
    messages: tuple[str, ...]

    def __bool__(self) -> bool:
        return self.passed


def verify(run_id: str, table: Any) -> Verification:
    """Prove that a run was made on this table, and that it gives the same result again.

    Parameters
    ----------
    run_id : str
        A run of `check` or `fix`. No new run is recorded.
    table : DataFrame or path
        The table that the run was given.

    Returns
    -------
    Verification
        With `passed`, and `messages` that name whatever differs.
    """
    run = RecordedRun(run_id)
    run.require(INPUT_DIGEST, "holds no digest of a table", "`check` or `fix`")
    with run.files(MANIFEST) as folder:
        record = json.loads((folder / MANIFEST).read_text("utf-8"))
    require_known_format(record)
    settings = Settings.among(record["settings"])
    if isinstance(table, str | PathLike):
        table = read_source(table, ReadOptions(**settings.pick("Reading"))).frame
    if is_spark_frame(table):
        given = table_entry(table, table.count())
    else:
        given = table_entry(table := as_frame(table), len(table))
    if given["digest"] != record["input"]["digest"]:
        opening = "This is not the table that the run was given."
        return Verification(False, (opening, *_differences(record["input"], given)))

    announce("Replaying the run")
    with quietly():
        output = _replay(run, record, table, settings.replace(track=False, gaps=()))
    passed, messages = _compare(record, output)
    same = f"The input matches in all {counted(given['rows'], 'row')} (digest {given['digest']})."
    return Verification(passed, (same, *messages))


def _replay(run: RecordedRun, record: Entry, table: Any, settings: Settings) -> Entry:
    opened = open_table(table, settings)
    if record["command"] == "fix":
        return output_entry(repair_table(opened, settings))
    if not record["own_suite"]:
        return output_entry(run_gate(opened, settings))
    from fitgate.gate.gx.suites import open_suite

    with run.files(SUITE) as folder:
        return output_entry(run_gate(opened, settings, open_suite(folder / SUITE)))


def _compare(record: Entry, now: Entry) -> tuple[bool, list[str]]:
    then, is_fix = record["output"], record["command"] == "fix"
    what = "repaired table" if is_fix else "verdict"
    if now["digest"] == then["digest"]:
        return True, [f"The replay gives the same {what} (digest {now['digest']})."]
    changed = [
        f"{name} was {was} and is {environment()[name]}"
        for name, was in record["environment"].items()
        if environment().get(name, was) != was
    ]
    tolerance = TOLERANCE if changed else 0
    compare = _differences if is_fix else _verdict_differences
    differences = list(compare(then, now, tolerance))
    context = (
        f"The run was made elsewhere: {'; '.join(changed)}."
        if changed
        else "The platform and the versions are the same."
    )
    if changed and not differences:
        return True, [f"The replay gives the same {what} within {TOLERANCE:g}.", context]
    return False, [f"The replay gives another {what}.", *differences, context]


def _differences(then: Entry, now: Entry, tolerance: float = 0) -> Iterator[str]:
    if then["rows"] != now["rows"]:
        yield f"It has {counted(now['rows'], 'row')}, where the run had {then['rows']:,}."
    old, new = then["columns"], now["columns"]
    if not (old and new):
        yield "A Spark table has one digest, which matches only an equal Spark table."
        return
    if absent := [name for name in old if name not in new]:
        yield f"It lacks {listed(absent)}."
    if extra := [name for name in new if name not in old]:
        yield f"It also has {listed(extra)}."
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield "Its columns are in another order."
    differing = [name for name in old if new.get(name, old[name]) != old[name]]
    if tolerance:
        differing = [name for name in differing if not _close_column(then, now, name, tolerance)]
    if differing and then["rows"] == now["rows"]:
        yield f"Cells differ in {listed(differing, most=20)}."


def _close_column(then: Entry, now: Entry, name: str, tolerance: float) -> bool:
    old, new = then["figures"].get(name), now["figures"].get(name)
    if not (old and new and isinstance(spread := old[1], float)):
        return False
    return all(_close(a, b, 1e-15, tolerance * spread) for a, b in zip(old, new, strict=True))


def _verdict_differences(then: Entry, now: Entry, tolerance: float) -> Iterator[str]:
    if then["findings"] != now["findings"]:
        yield "The findings differ."
    for check, old in then["figures"].items():
        new = now["figures"].get(check, [])
        pairs = zip(old, new, strict=False)
        if len(old) != len(new) or not all(_close(a, b, tolerance, tolerance) for a, b in pairs):
            yield f"The {check} check measures {new}, where the run measured {old}."


def _close(a: Any, b: Any, relative: float, absolute: float) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=relative, abs_tol=absolute)
    return bool(a == b)
