"""`fitgate apply`."""

import warnings
from typing import Any

from fitgate.cli.flags import Data, Run, with_flags
from fitgate.cli.output import PASSED, progress, show
from fitgate.cli.paths import writable
from fitgate.core.settings import CommandSettings, Settings
from fitgate_expectations.wording import counted


@with_flags({Settings: ("Reading",), CommandSettings: ("output",)})
def apply(run: Run, data: Data, options: dict[str, Any]) -> int:
    """Give new data the same columns and fills as a recorded repair."""
    reading = Settings.among(options).pick("Reading")
    output = writable(data, CommandSettings.among(options).output)
    with progress(), warnings.catch_warnings(record=True) as caught:
        from fitgate.audit.load import load
        from fitgate.files import write_table
        from fitgate.repair.recipe import NewDataWarning
        from fitgate.report.console import harmless

        recipe = load(run)
        source = recipe.read(data, **{name: reading[name] for name in reading if name in options})
        repaired = recipe.transform(source.frame)
        write_table(repaired, output, source=source)
    surprises = [str(w.message) for w in caught if issubclass(w.category, NewDataWarning)]
    size = f"{counted(len(repaired), 'row')}, {counted(repaired.shape[1], 'column')}"
    show(*map(harmless, (*source.notes, *surprises, f"Wrote {output}: {size}.")))
    return PASSED
