"""A comparison's tables as text, for the console, the HTML report and MLflow."""

from collections.abc import Callable, Sequence
from math import isfinite
from typing import NamedTuple

import pandas as pd

from fitgate.compare.comparison import Comparison
from fitgate.report.wording import figure
from fitgate_expectations.wording import counted

#: Each measure's heading.
HEADINGS = {
    "auc": "AUC",
    "r2": "R²",
    "f_score": "F score",
    "brier": "Brier",
    "worst_vif": "worst VIF",
    "chi2_score": "chi-squared score",
}
_FORMATS: dict[str, Callable[[float], str]] = {
    "rate": lambda share: f"{share * 100:g}%",
    "noise": lambda share: f"{share * 100:g}%",
    "noise_rank": "{:,.0f}".format,
    "columns": lambda count: f"{round(count, 1):,g}",
    "worst_vif": lambda vif: figure("vif", vif),
    "chi2_score": "{:,.2f}".format,
    "f_score": "{:,.2f}".format,
}


class TextTable(NamedTuple):
    """A header, and rows whose first cell is their label."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def subject(comparison: Comparison) -> str:
    """The table, and how much of it was studied."""
    size = f"{counted(comparison.rows, 'row')}, {counted(comparison.features, 'feature')}"
    target = f", target {comparison.target!r}" if comparison.target else ""
    return f"{comparison.source}: {size}{target}"


def main_table(comparison: Comparison) -> TextTable:
    """The results, with the imputers side by side."""
    if comparison.study != "imputers":
        return text_table(comparison.results.drop(columns="kept", errors="ignore"))
    results, noise = comparison.results.assign(noise=0.0), comparison.details["noise"]
    trials = pd.concat([results, noise[noise["noise"] > 0]], ignore_index=True)
    trials["shown"] = _cells(trials, "error")
    keys = ["mechanism", "rate", "noise"]
    abreast = trials.pivot_table("shown", keys, "method", aggfunc="first", sort=False)
    return text_table(abreast.reset_index())


def text_table(table: pd.DataFrame) -> TextTable:
    """Any of a comparison's tables, with each margin beside its figure."""
    names = [name for name in table if not name.endswith("_margin")]
    rows = zip(*(_cells(table, name) for name in names), strict=True)
    return TextTable([heading(name) for name in names], list(rows))


def heading(name: str) -> str:
    """What people call a column of a comparison's tables."""
    return HEADINGS.get(name, name.replace("_", " "))


def cell(name: str, value: float | str) -> str:
    """One value of such a column."""
    if isinstance(value, str):
        return value
    return "-" if pd.isna(value) else _FORMATS.get(name, "{:.3f}".format)(value)


def _cells(table: pd.DataFrame, name: str) -> list[str]:
    cells = [cell(name, value) for value in table[name]]
    if (margins := table.get(f"{name}_margin")) is None:
        return cells
    pairs = zip(cells, margins, strict=True)
    return [f"{text} ±{margin:.3f}" if isfinite(margin) else text for text, margin in pairs]
