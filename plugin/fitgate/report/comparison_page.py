"""The plots of a comparison's HTML report."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from fitgate.compare.comparison import Comparison
from fitgate.report.charts import Bar, Chart
from fitgate.report.comparison_tables import cell, heading, main_table, subject, text_table

_CHARTED = {
    "selectors": ("auc", "r2", "worst_correlation", "selection_stability", "sign_stability"),
    "rebalancers": ("auc", "recall", "precision", "brier"),
}
_COLUMN_LEADS = {
    "imputers": "Each column's PANDA rank, 1 for the noisiest, and each imputer's error on it.",
    "selectors": "Each column's score on all rows, and the share of folds in which it was kept.",
}


@dataclass(frozen=True)
class Plot:
    """Each method's error against something else, for the `plot` macro of `comparison.html`.

    Positions run from 0 to 1, upwards and to the right. A tick is a position and its label.
    """

    title: str
    x_label: str
    series: Mapping[str, Sequence[tuple[float, float]]]
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    joined: bool


def comparison_context(comparison: Comparison) -> dict[str, Any]:
    """What `comparison.html` shows."""
    columns = comparison.details.get("columns")
    charted = [name for name in _CHARTED.get(comparison.study, ()) if name in comparison.results]
    return {
        "comparison": comparison,
        "subject": subject(comparison),
        "results": main_table(comparison),
        "charts": [_chart(comparison, name) for name in charted],
        "plots": list(_error_plots(comparison)) if comparison.study == "imputers" else [],
        "columns": None if columns is None else text_table(columns),
        "columns_lead": _COLUMN_LEADS.get(comparison.study),
    }


def _chart(comparison: Comparison, measure: str) -> Chart:
    bars = []
    for row in comparison.results.dropna(subset=measure).to_dict("records"):
        value, margin = row[measure], row.get(f"{measure}_margin")
        interval = None if margin is None else (value - margin, value + margin)
        is_chosen = row["method"] == comparison.recommendation.method
        bars.append(
            Bar(row["method"], value, cell(measure, value), interval=interval, chosen=is_chosen)
        )
    title = heading(measure)[0].upper() + heading(measure)[1:]
    if not (ends := [end for bar in bars for end in bar.interval or ()]):
        return Chart(title, bars)
    low, high = math.floor(min(ends) * 20 - 0.01) / 20, math.ceil(max(ends) * 20) / 20
    note = f"Means and their 95% intervals, on a scale from {low:g} to {high:g}."
    return Chart(title, bars, (low, high), note)


def _error_plots(comparison: Comparison) -> Iterator[Plot]:
    results, noise = comparison.results, comparison.details["noise"]
    highest = max(results["error"].max(), noise["error"].max())
    for mechanism, trials in results.groupby("mechanism", sort=False):
        yield _plot(f"Error under {mechanism}", "cells removed", trials, "rate", highest)
    if noise["noise"].any():
        condition = f"{cell('rate', noise['rate'].iloc[0])} {noise['mechanism'].iloc[0]}"
        yield _plot(f"Error with noise, at {condition}", "cells corrupted", noise, "noise", highest)
    methods = results["method"].unique()
    ranked = comparison.details["columns"].melt("noise_rank", methods, "method", "error").dropna()
    if len(ranked):
        label = "noise rank, the noisiest first"
        yield _plot("Error of each column", label, ranked, "noise_rank", ranked["error"].max())


def _plot(title: str, x_label: str, points: pd.DataFrame, x: str, highest: float) -> Plot:
    is_trend, values = x != "noise_rank", sorted(set(points[x]))
    marked = values if is_trend and len(values) <= 8 else [values[0], values[-1]]
    across, step = _scale(values[0], values[-1]), _round_step(highest / 4)
    steps = max(1, math.ceil(highest / step))
    series = {
        method: list(zip(map(across, its[x]), its["error"] / (steps * step), strict=True))
        for method, its in points.groupby("method", sort=False)
    }
    x_ticks = [(across(value), cell(x, value)) for value in marked]
    y_ticks = [(count / steps, f"{count * step:g}") for count in range(steps + 1)]
    return Plot(title, x_label, series, x_ticks, y_ticks, joined=is_trend)


def _scale(low: float, high: float) -> Callable[[float], float]:
    return lambda value: (value - low) / (high - low) if high > low else 0.5


def _round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that reaches `least`."""
    power = 10.0 ** math.floor(math.log10(least or 1))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
