"""`fitgate check`."""

from typing import Any

from fitgate.cli.flags import Data, with_flags
from fitgate.cli.output import REPORTS, conclude, progress
from fitgate.cli.paths import require_distinct_files
from fitgate.core.settings import CHECK_OPTIONS, CommandSettings, Settings


@with_flags({Settings: CHECK_OPTIONS, CommandSettings: (*REPORTS, "suite", "against")})
def check(data: Data, options: dict[str, Any]) -> int:
    """Check a table, and record the verdict."""
    settings, files = Settings.among(options), CommandSettings.among(options)
    require_distinct_files(data, files)
    with progress():
        from fitgate.against import open_against
        from fitgate.recording import check_table
        from fitgate.report.console import report_view
        from fitgate.report.junit import write_junit

        report = check_table(*open_against(data, settings, files.against), files.suite)
    if files.junit:
        write_junit(report, files.junit)
    return conclude(report, files, report_view(report))
