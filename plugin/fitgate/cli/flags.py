"""Turns declared options into command-line flags."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from fitgate.core.config import CONFIG_FILE, read_config
from fitgate.core.options import Option, Options
from fitgate.core.settings import Settings, refuse_idle
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import flag

Command = Callable[..., int]
#: Options of some sets, chosen by name or by group.
Offered = Mapping[type[Options], tuple[str, ...]]
# As a `Path`, a URL would lose a slash.
Data = Annotated[
    str, typer.Argument(help="A CSV, TSV, Parquet, Excel, ARFF or JSON Lines file, or its URL.")
]
Run = Annotated[str, typer.Argument(help="The id of a run of `fitgate fix`.")]

_CONFIG = typer.Option(
    help=f"A file of options, in place of ./{CONFIG_FILE}.", rich_help_panel="Output"
)
_offers: dict[Command, Offered] = {}


def with_flags(offered: Offered) -> Callable[[Command], Command]:
    """Offer a command some options. Its last parameter gets their values in a dict."""

    def note(command: Command) -> Command:
        _offers[command] = offered
        return command

    return note


def flagged(command: Command) -> Command:
    """The command as Typer takes it: with a flag for each option, laid over the config file's."""
    if command not in _offers:
        return command
    *arguments, _ = inspect.signature(command).parameters.values()
    flags = [
        _flag(name, options.rules()[name])
        for options, chosen in _offers[command].items()
        for name in options.names(*chosen)
    ]

    @wraps(command)
    def run(config: Path | None, **given: Any) -> int:
        positional = [given.pop(argument.name) for argument in arguments]
        has_config = config or Path(CONFIG_FILE).exists()
        stored = read_config(config or CONFIG_FILE) if has_config else {}
        takes_repair, asked = "impute" in given, _values(given, stored)
        if takes_repair:
            refuse_idle(asked, stored)
        return command(*positional, stored | asked)

    parameters = [*arguments, *flags, _keyword("config", Annotated[Path | None, _CONFIG])]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def with_select_value(arguments: Sequence[str]) -> Iterator[str]:
    """`--select` is a switch that may also take a method, which Typer cannot declare."""
    methods = Settings.declared["select"].choices
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        if argument == "--no-select":
            yield "--select=false"
        elif argument == "--select" and following not in (*methods, "true", "false"):
            yield "--select=true"
        else:
            yield argument


def _values(given: Mapping[str, Any], stored: Mapping[str, Any]) -> dict[str, Any]:
    asked = {name: value for name, value in given.items() if value not in (None, [])}
    if "kinds" in asked:
        asked["kinds"] = {**stored.get("kinds", {}), **dict(map(_pair, asked["kinds"]))}
    if asked.get("select") in ("true", "false"):
        asked["select"] = asked["select"] == "true"
    return asked


def _flag(name: str, rule: Option) -> inspect.Parameter:
    spelled, help = flag(name), rule.help
    holds: Any = list[str] if rule.holds in (list, dict) else rule.holds
    if rule.holds is bool and rule.choices:
        holds = str
        help += f" Name {rule.choices[0]} for that method alone, or pass {flag(f'no_{name}')}."
    elif rule.holds is bool:
        spelled += f"/{flag(f'no_{name}')}"
    else:
        help += f" One of {', '.join(rule.choices)}." if rule.choices else ""
        help += f" Default: {rule.default}." if rule.default not in (None, ()) else ""
    details = typer.Option(
        *filter(None, (spelled, rule.short_flag)),
        help=help,
        metavar="COLUMN=KIND" if rule.holds is dict else None,
        show_default=False,
        rich_help_panel=rule.group,
    )
    return _keyword(name, Annotated[holds | None, details])


def _keyword(name: str, annotation: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=annotation)


def _pair(text: str) -> tuple[str, str]:
    column, equals, kind = text.rpartition("=")
    if not equals:
        raise FitgateError(f"--kind takes COLUMN=KIND, such as zip=category, not {text!r}.")
    return column, kind
