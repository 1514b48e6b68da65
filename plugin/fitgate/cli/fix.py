"""`fitgate fix`."""

from typing import Any

from fitgate.cli.flags import Data, with_flags
from fitgate.cli.output import REPORTS, conclude, progress
from fitgate.cli.paths import beside, require_distinct_files, writable
from fitgate.core.settings import FIX_OPTIONS, CommandSettings, Settings


@with_flags({Settings: FIX_OPTIONS, CommandSettings: ("output", *REPORTS)})
def fix(data: Data, options: dict[str, Any]) -> int:
    """Repair a table, check it again, and record every choice."""
    settings, files = Settings.among(options), CommandSettings.among(options)
    output = writable(data, files.output)
    require_distinct_files(data, files)
    origin_file = None
    if settings.rebalance not in (None, "weights"):
        origin_file = writable(data, beside(output, "row_origin", ".csv"))
    with progress():
        from fitgate.files import write_table
        from fitgate.gate.opening import open_table
        from fitgate.recording import fix_table
        from fitgate.report.console import fix_view, harmless
        from fitgate.report.junit import write_junit

        table = open_table(data, settings)
        result = fix_table(table, settings)
        parents = result.row_origin["parent"].to_numpy(int, na_value=-1)
        write_table(result.data, output, source=table.source, source_rows=parents)
        written = [f"Wrote {output}."]
        if origin_file:
            write_table(result.row_origin, origin_file)
            written.append(f"{origin_file} tells real rows from invented ones.")
    if files.junit:
        write_junit(result.after, files.junit)
    return conclude(result, files, fix_view(result), harmless(" ".join(written)))
