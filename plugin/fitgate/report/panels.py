"""Turns what each check measured into charts."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from fitgate.core.results import Measurement, Report
from fitgate.report.charts import Bar, Chart
from fitgate.report.names import together
from fitgate.report.overview import measurement
from fitgate.report.wording import figure
from fitgate_expectations.wording import counted

_LARGEST_DRAWN_VIF = 1000.0


class Section(NamedTuple):
    """A heading, what its figures mean, and its charts, which stand two abreast."""

    title: str
    lead: str
    charts: list[Chart]


def sections(report: Report) -> list[Section]:
    """A section for each check that has something to draw."""
    return [
        Section(title, lead, drawn)
        for check, title, lead, draw in _PANELS
        if (drawn := [chart for chart in _charts(report, check, draw) if chart.bars])
    ]


def compared_sections(before: Report, after: Report) -> list[Section]:
    """The same for a repair: each chart before it, then after it, on one scale."""
    found = []
    for check, title, lead, draw in _PANELS:
        charts = []
        for pair in zip(_charts(before, check, draw), _charts(after, check, draw), strict=True):
            if any(chart.bars for chart in pair):
                span = max(chart.span for chart in pair)
                for when, chart in zip(("Before", "After"), pair, strict=True):
                    charts.append(replace(chart, title=f"{when} · {chart.title}", span=span))
        if charts:
            found.append(Section(title, lead, charts))
    return found


_Draw = Callable[[Measurement, Report], list[Chart]]


def _charts(report: Report, check: str, draw: _Draw) -> list[Chart]:
    return draw(measurement(report, check), report)


def _ranked(title: str, values: Mapping[str, float], measured: Measurement, top: float) -> Chart:
    """Values against the check's limit, worst first."""
    limit = measured.threshold
    bars = [
        Bar(name, value, figure(measured.check, value, limit), limit is not None and value >= limit)
        for name, value in sorted(values.items(), key=lambda item: -item[1])
    ]
    legend = f"limit {figure(measured.check, limit)}"
    return Chart(title, bars, (0.0, top), limit=limit, legend=legend)


def _room_for(measured: Measurement) -> float:
    """The end of a scale that shows both the worst value and the limit."""
    return max(measured.observed or 0.0, 1.5 * (measured.threshold or 0.0))


def _vif(measured: Measurement, report: Report) -> list[Chart]:
    top = min(_room_for(measured), max(_LARGEST_DRAWN_VIF, 1.5 * (measured.threshold or 0.0)))
    chart = _ranked("VIF, on a log scale", measured.details.get("vif", {}), measured, top)
    return [replace(chart, span=(1.0, top), logarithmic=True)]


def _leakage(measured: Measurement, report: Report) -> list[Chart]:
    return [_ranked("Score of each column alone", measured.details.get("scores", {}), measured, 1)]


def _classes(measured: Measurement, report: Report) -> list[Chart]:
    counts = measured.details.get("class_counts", {})
    total, largest = sum(counts.values()), max(counts.values(), default=0)
    bars = [
        Bar(
            label,
            rows,
            f"{rows:,} · {rows / total:.1%}",
            largest / rows >= (measured.threshold or 0),
        )
        for label, rows in counts.items()
    ]
    return [Chart("Rows in each class", bars, (0, largest))]


def _gaps(measured: Measurement, report: Report) -> list[Chart]:
    top = min(_room_for(measured), 1.0)
    shares = _ranked("Share missing", measured.details.get("shares", {}), measured, top)
    patterns = [
        Bar(
            f"{number}. {together(pattern['columns']) if pattern['columns'] else '(complete)'}",
            pattern["rows"] / report.rows,
            counted(pattern["rows"], "row"),
        )
        for number, pattern in enumerate(measured.details.get("patterns", ()), 1)
    ]
    charts = [shares, Chart("Commonest patterns of gaps", patterns, whole_labels=True)]
    return charts if measured.observed is None else [replace(c, empty="No gaps.") for c in charts]


def _noise(measured: Measurement, report: Report) -> list[Chart]:
    shares = measured.details.get("shares", {})
    taus = measured.details.get("panda", {})
    ranking = [Bar(name, 1 - tau, f"τ {tau:.3f}") for name, tau in taus.items()]
    return [
        _ranked("Share of cells contradicted", shares, measured, _room_for(measured)),
        Chart(
            "PANDA's ranking, noisiest first",
            ranking,
            (0.0, max((bar.value for bar in ranking), default=0.0)),
            note="A longer bar is a lower τ. The ranking fails nothing.",
        ),
    ]


def _pairs(measured: Measurement, report: Report) -> list[Chart]:
    pairs = measured.details.get("pairs", ())
    bars = [Bar(together(p["columns"]), p["value"], f"{p['value']:.3f}", True) for p in pairs]
    chart = replace(_ranked("Cramér's V", {}, measured, 1), bars=bars, whole_labels=True)
    return [chart if measured.observed is None else replace(chart, empty="No pair fails.")]


_PANELS: tuple[tuple[str, str, str, _Draw], ...] = (
    (
        "vif",
        "Variance inflation",
        "A column that the others predict has an unstable coefficient.",
        _vif,
    ),
    (
        "leakage",
        "Target leakage",
        "How well one column predicts the target: 0 is chance, 1 is certainty.",
        _leakage,
    ),
    (
        "imbalance",
        "Class balance",
        "A class is marked when the largest outnumbers it by the limit.",
        _classes,
    ),
    (
        "association",
        "Associated categories",
        "Pairs of categories that say much the same thing.",
        _pairs,
    ),
    (
        "missingness",
        "Missing values",
        "The columns that have gaps, and which of them go missing together.",
        _gaps,
    ),
    (
        "noise",
        "Attribute noise",
        "A cell is contradicted when the rest of its row predicts a very different value. "
        "PANDA's τ is how little the ranking of noisy rows changes without the column.",
        _noise,
    ),
)
