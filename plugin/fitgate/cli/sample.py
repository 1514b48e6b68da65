"""`fitgate sample`."""

from typing import Any

from fitgate.cli.flags import Data, with_flags
from fitgate.cli.output import complain, progress, show
from fitgate.cli.paths import beside, writable
from fitgate.core.settings import CommandSettings, Settings


@with_flags(
    {
        Settings: ("ids", "ignore", "kinds", "seed", "Reading", "Record"),
        CommandSettings: ("output", "imputations"),
    }
)
def sample(data: Data, options: dict[str, Any]) -> int:
    """Write several completed tables, for inference. The outcome must be among the columns."""
    settings, files = Settings.among(options), CommandSettings.among(options)
    output = writable(data, files.output)
    with progress():
        from fitgate.cli.sampling import write_samples
        from fitgate.report.console import harmless

        paths = [beside(output, str(number + 1)) for number in range(files.imputations)]
        for path in paths:
            writable(data, path)
        sampled = write_samples(data, paths, settings)
    show(*map(harmless, sampled.lines))
    if sampled.recording_error:
        complain(sampled.recording_error)
    return sampled.status
