"""The short verdict for a terminal."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from fitgate.core.results import Report
from fitgate.repair.result import FixResult
from fitgate.report import wording
from fitgate.report.drift import comparison_facts
from fitgate_expectations.findings import Finding
from fitgate_expectations.wording import counted

_MOST_PER_CHECK = 4
_MOST_DRIFTED = 12  # each of those findings is about one column
_COLOURS = {"critical": "bold red", "warning": "yellow", "info": "cyan"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Text with its control characters spelled out, so that a name cannot drive the terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def report_view(report: Report) -> RenderableType:
    """A check: the verdict, the findings, worst first, and what was not assessed."""
    facts = [
        *comparison_facts(report),
        ("columns", wording.kinds_summary(report)),
        *wording.strongest_predictors(report),
        *_context(report),
        *_run(report),
    ]
    return _stacked(
        _headline(report.passed, wording.subject(report)), _findings(report), _facts(facts)
    )


def fix_view(result: FixResult) -> RenderableType:
    """A repair: what was found, what was done, before beside after, and then the one verdict."""
    scored = f"held-out {(result.signal or {}).get('metric')}"
    return _stacked(
        Text.assemble(("Found in ", "dim"), harmless(wording.subject(result.before))),
        _findings(result.before, advise=False),
        _facts(
            [
                *(("file", note) for note in result.before.notes),
                *comparison_facts(result.before),
                *wording.strongest_predictors(result.before),
                *wording.repair_summary(result),
            ]
        ),
        _figures(("check", "before", "after", "limit"), wording.changes(result)),
        _figures((scored, "before", "after", "change"), wording.scores(result)),
        _headline(result.passed, wording.subject(result.after)),
        _findings(result.after),
        _facts(_run(result, ", or ask `fitgate why RUN COLUMN`")),
    )


def as_text(view: RenderableType) -> str:
    """A view as plain text."""
    console = Console(width=100, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(view)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def _headline(passed: bool, subject: str) -> Text:
    verdict = ("PASSED", "bold green") if passed else ("FAILED", "bold red")
    return Text.assemble(verdict, "  ", harmless(subject))


def _findings(report: Report, *, advise: bool = True) -> Table:
    rows = []
    for (severity, check), group in groupby(report.findings, lambda f: (f.severity, f.check)):
        labels = (Text(severity, _COLOURS[severity]), Text(check, "bold"))
        for line in _lines(list(group), advise):
            rows.append((*labels, line))
            labels = (Text(), Text())
    return _grid(rows, labels=2)


def _lines(findings: list[Finding], advise: bool) -> Iterator[str]:
    """The first few findings of a check. Advice that the next one repeats is left to it."""
    most = _MOST_DRIFTED if findings[0].check == "drift" else _MOST_PER_CHECK
    shown = findings if len(findings) <= most else findings[: most - 1]
    parts = [(" ".join(filter(None, (f.seen, f.quote))), f.advice) for f in shown]
    for (seen, step), (_, next_step) in pairwise([*parts, ("", "")]):
        yield f"{seen} {step}" if advise and step not in ("", next_step) else seen
    if rest := len(findings) - len(shown):
        yield f"And {rest:,} more, in the HTML report."


def _context(report: Report) -> Iterator[tuple[str, str]]:
    yield from (("file", note) for note in report.notes)
    # Thin evidence and errors are among the findings already.
    skipped = [item for item in report.not_assessed if item.cause == "not_applicable"]
    for check, group in groupby(skipped, lambda item: item.check):
        items = list(group)
        columns = counted(len({name for item in items for name in item.columns}), "column")
        reason = items[0].reason if len(items) == 1 else f"{columns}; the HTML report says why."
        yield "not assessed", f"{check}: {reason}"


def _figures(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    figures = Table(headings[0], box=None, pad_edge=False, header_style="dim")
    for heading in headings[1:]:
        figures.add_column(heading, justify="right")
    for row in rows:
        figures.add_row(*map(Text, row))
    return figures


def _run(result: Any, more: str = "") -> list[tuple[str, str]]:
    if not result.run_id:
        return []
    url = getattr(result, "run_url", None)
    where = f"at {url}" if url else "with `mlflow ui`"
    return [("run", f"{result.run_id} (see it {where}{more})")]


def _facts(facts: Iterable[tuple[str, str]]) -> Table:
    rows = [
        (Text("" if repeat else label, "dim"), text)
        for label, group in groupby(facts, lambda fact: fact[0])
        for repeat, (_, text) in enumerate(group)
    ]
    return _grid(rows, labels=1)


def _grid(rows: Iterable[tuple[Any, ...]], labels: int) -> Table:
    grid = Table.grid(padding=(0, 2))
    for _ in range(labels):
        grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for *label, text in rows:
        grid.add_row(*label, Text(harmless(text)))
    return grid


def _stacked(*parts: RenderableType) -> Group:
    shown = [part for part in parts if not isinstance(part, Table) or part.row_count]
    return Group(*[item for part in shown for item in ("", part)][1:])
