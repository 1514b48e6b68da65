"""The `fitgate` command. Heavy imports wait inside each command, so that `--help` is quick."""

import atexit
import gc
import sys
import traceback
from collections.abc import Sequence

import typer

from fitgate.cli import apply, check, compare, fix, runs, sample
from fitgate.cli.flags import flagged, with_select_value
from fitgate.cli.output import CANNOT_RUN, complain
from fitgate.cli.signals import unwinding_on_sigterm
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import for_command_line

_COMMANDS = (check.check, fix.fix, apply.apply, runs.why, runs.verify, sample.sample)
_COMPARISONS = (compare.imputers, compare.selectors, compare.rebalancers)


def _app(words: Sequence[str]) -> typer.Typer:
    """The commands. Only one that is named gets its flags, since those load every check."""
    app = typer.Typer(
        help="Gate and repair training data. Exit status: 0 passed, 1 failed the gate, "
        "2 could not run, 3 passed but could not be recorded.",
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    studies = typer.Typer(help="Try each remedy on a table, and say which suits it.")
    for group, commands in ((app, _COMMANDS), (studies, _COMPARISONS)):
        for command in commands:
            body = flagged(command) if command.__name__ in words else lambda: None
            group.command(command.__name__, help=command.__doc__)(body)
    app.add_typer(studies, name="compare")
    return app


def main() -> None:
    """Run a command. Status 1 always means a failed gate, and never a crash."""
    # Importing GX and MLflow makes many lasting objects, and scanning them for garbage, during
    # the imports and again on exit, slows a small job.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    words = list(with_select_value(sys.argv[1:] or ["--help"]))
    try:
        with unwinding_on_sigterm(), for_command_line():
            status = _app(words)(words, prog_name="fitgate", standalone_mode=False)
    except (FitgateError, OSError) as error:
        complain(str(error))
        status = CANNOT_RUN
    except Exception as error:
        if hasattr(error, "format_message"):  # Typer's usage errors
            complain(f"{error.format_message().rstrip('.')}. See `fitgate --help`.")
        else:
            traceback.print_exc()
        status = CANNOT_RUN
    sys.exit(status)
