"""The Jinja filters that set the records' sentences."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from markupsafe import Markup, escape

from fitgate.report.console import harmless
from fitgate.report.names import shortened
from fitgate_expectations.findings import Finding

_LONGEST_NAME = 60
_COMMAND = re.compile(r"`((?:fitgate[ .]|--|\w+=)[^`]*)`")


def prose(sentence: str, names: Iterable[str | None] = ()) -> Markup:
    """A sentence with commands set as code, and any very long one of `names` shortened."""
    for name in names:
        if name and len(name) > _LONGEST_NAME:
            sentence = sentence.replace(repr(name), repr(shortened(name, _LONGEST_NAME)))
    return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(harmless(sentence)))))


def advice(findings: Iterable[Finding]) -> list[tuple[Finding, str, str]]:
    """Each finding with what was seen and its next step, which is blank if the next repeats it."""
    split: list[tuple[Finding, str, str]] = []
    for finding in findings:
        seen, step = " ".join(filter(None, (finding.seen, finding.quote))), finding.advice
        if split and split[-1][2] == step:
            split[-1] = (*split[-1][:2], "")
        split.append((finding, seen, step))
    return split


def runs(records: Iterable[Any], *fields: str) -> list[list[Any]]:
    """Neighbouring records that agree in some fields. Jinja's `groupby` would sort them."""
    grouped = groupby(records, lambda record: [getattr(record, field) for field in fields])
    return [list(run) for _, run in grouped]
