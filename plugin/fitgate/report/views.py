"""The ways in which a result shows itself. `core.results.Shown` calls these by name."""

from os import PathLike

from rich.console import RenderableType

from fitgate.compare.comparison import Comparison
from fitgate.core.results import Report
from fitgate.files import atomic_file
from fitgate.repair.result import FixResult
from fitgate.report.comparison_console import comparison_view
from fitgate.report.console import as_text, fix_view, report_view
from fitgate.report.html import notebook_frame, render_html

Result = Report | FixResult | Comparison


def console(result: Result) -> RenderableType:
    """The result, for a terminal."""
    if isinstance(result, Comparison):
        return comparison_view(result)
    return fix_view(result) if isinstance(result, FixResult) else report_view(result)


def text(result: Result) -> str:
    """The same as plain text."""
    return as_text(console(result))


def html(result: Result, path: str | PathLike[str] | None = None) -> str:
    """The self-contained page, which is also written to `path` if one is given."""
    page = render_html(result)
    if path is not None:
        with atomic_file(path) as file:
            file.write(page.encode())
    return page


def notebook(result: Result) -> str:
    """The page, for a notebook."""
    return notebook_frame(html(result))
