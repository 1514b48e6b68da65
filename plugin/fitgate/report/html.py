"""The self-contained HTML report: no network, no script, and none of the user's rows."""

from functools import cache, singledispatch
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import escape

from fitgate.compare.comparison import Comparison
from fitgate.core.results import Report
from fitgate.repair.result import FixResult
from fitgate.report import filters, overview, panels, wording
from fitgate.report.charts import shortened
from fitgate.report.comparison_page import comparison_context
from fitgate.report.console import harmless
from fitgate.report.heatmap import heatmaps
from fitgate_expectations.wording import counted


@singledispatch
def render_html(result: object) -> str:
    """The page of a `Report`, a `FixResult`, or any other result that has registered one."""
    raise TypeError(f"A {type(result).__name__} has no HTML report.")


@render_html.register
def _check_page(report: Report) -> str:
    return render_page(
        "check.html",
        report=report,
        tiles=overview.tiles(report),
        heatmaps=heatmaps(report),
        sections=panels.sections(report),
    )


@render_html.register
def _fix_page(result: FixResult) -> str:
    return render_page(
        "fix.html",
        result=result,
        tiles=overview.tiles(result.after, result.before),
        heatmaps={"Before": heatmaps(result.before), "After": heatmaps(result.after)},
        sections=panels.compared_sections(result.before, result.after),
    )


@render_html.register
def _comparison_page(comparison: Comparison) -> str:
    return render_page("comparison.html", **comparison_context(comparison))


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
    environment.globals.update(overview=overview, wording=wording, counted=counted)
    environment.filters.update(
        short=shortened, prose=filters.prose, runs=filters.runs, advice=filters.advice
    )
    return environment
