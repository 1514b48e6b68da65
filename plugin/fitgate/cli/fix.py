"""`fitgate fix`."""

from functools import partial
from typing import Any

from fitgate.cli.flags import Data, with_flags
from fitgate.cli.output import REPORTS, conclude, progress
from fitgate.cli.paths import require_distinct_files, writable
from fitgate.core.settings import FIX_OPTIONS, CommandSettings, Settings


@with_flags({Settings: FIX_OPTIONS, CommandSettings: ("output", "against", *REPORTS)})
def fix(data: Data, options: dict[str, Any]) -> int:
    """Repair a table, check it again, and record every choice."""
    settings, files = Settings.among(options), CommandSettings.among(options)
    place = writable(data, files.output)
    require_distinct_files(data, files)
    with progress():
        from fitgate.against import open_against
        from fitgate.recording import fix_table
        from fitgate.repair.output import Output
        from fitgate.report.console import fix_view, harmless
        from fitgate.report.junit import write_junit

        output = Output(place, settings, data)
        table, settings = open_against(data, settings, files.against, for_repair=True)
        result = fix_table(table, settings, deliver=partial(output.write, source=table.source))
    if files.junit:
        write_junit(result.after, files.junit)
    return conclude(result, files, fix_view(result), harmless(" ".join(output.done)))
