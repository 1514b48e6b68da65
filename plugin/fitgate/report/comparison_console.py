"""A comparison for a terminal."""

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from fitgate.compare.comparison import Comparison
from fitgate.report.comparison_tables import main_table, subject
from fitgate.report.console import _facts, _run, _stacked, harmless
from fitgate.report.wording import MECHANISMS


def comparison_view(comparison: Comparison) -> RenderableType:
    """What was studied, the table of results, and last the recommendation."""
    advice = comparison.recommendation
    (label, *headings), rows = main_table(comparison)
    figures = Table(label, box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        figures.add_column(heading, justify="right", overflow="fold")
    for row in rows:
        figures.add_row(*map(Text, row), style="bold" if row[0] == advice.method else None)
    facts = [("study", comparison.design), *(("table", note) for note in comparison.notes)]
    facts += [("gaps", MECHANISMS)] if comparison.study == "imputers" else []
    remarks = [("noise", remark) for remark in comparison.remarks]
    return _stacked(
        Text.assemble((comparison.study.upper(), "bold"), "  ", harmless(subject(comparison))),
        _facts(facts),
        figures,
        _facts([*remarks, *_run(comparison)]),
        _facts([("advice", advice.text), ("option", f"fitgate fix {advice.option}")]),
    )
