"""The self-contained HTML report: no network, no script, and none of the user's rows."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import escape

from fitgate.compare.comparison import Comparison
from fitgate.core.results import Report
from fitgate.repair.result import FixResult
from fitgate.report import drift, filters, overview, panels, wording
from fitgate.report.comparison_page import comparison_context
from fitgate.report.console import harmless
from fitgate.report.heatmap import heatmaps
from fitgate.report.names import shortened, telling_apart
from fitgate_expectations.wording import counted


def render_html(result: Report | FixResult | Comparison) -> str:
    """The page of a result."""
    if isinstance(result, Comparison):
        return render_page("comparison.html", **comparison_context(result))
    if isinstance(result, Report):
        with telling_apart(result.kinds):
            return _check_page(result)
    with telling_apart({**result.before.kinds, **result.after.kinds}):
        return _fix_page(result)


def _check_page(report: Report) -> str:
    return render_page(
        "check.html",
        report=report,
        tiles=overview.tiles(report),
        heatmaps=heatmaps(report),
        sections=panels.sections(report),
    )


def _fix_page(result: FixResult) -> str:
    return render_page(
        "fix.html",
        result=result,
        tiles=overview.tiles(result.after, result.before),
        heatmaps={"Before": heatmaps(result.before), "After": heatmaps(result.after)},
        sections=panels.compared_sections(result.before, result.after),
    )


def render_page(template: str, **context: Any) -> str:
    """Fill one of `templates/`, escaping every value. Pages extend `base.html`."""
    return _environment().get_template(template).render(context)


def notebook_frame(page: str) -> str:
    """A page in a frame of its own, so that its styles and a notebook's stay apart."""
    return (
        f'<iframe title="fitgate report" sandbox srcdoc="{escape(page)}" '
        'style="width:100%;height:720px;border:1px solid #dde2e8;border-radius:8px"></iframe>'
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("fitgate.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: harmless(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(drift=drift, overview=overview, wording=wording, counted=counted)
    environment.filters.update(
        short=shortened, prose=filters.prose, runs=filters.runs, advice=filters.advice
    )
    return environment
