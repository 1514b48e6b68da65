"""Checks the keywords of a public function, and lays them over those of a config file."""

from collections.abc import Callable, Iterable
from functools import wraps
from inspect import signature
from os import PathLike
from typing import Any, ParamSpec, TypeVar

from fitgate.core.config import read_config
from fitgate.core.options import refuse_unknown
from fitgate.core.settings import FILE_LAYOUT, Settings, refuse_idle
from fitgate.core.study_options import StudyOptions
from fitgate_expectations.errors import FitgateError

#: The names of some columns, or of one.
Names = Iterable[Any]
Keywords = ParamSpec("Keywords")
Result = TypeVar("Result")


def takes_options(function: Callable[Keywords, Result]) -> Callable[Keywords, Result]:
    """Refuse an option that does nothing for the call, and take those not passed from `config`."""
    declared = signature(function)
    known = declared.parameters

    @wraps(function)
    def call(*args: Keywords.args, **kwargs: Keywords.kwargs) -> Result:
        if idle := sorted(
            (kwargs.keys() - known.keys()) & {*Settings.rules(), *StudyOptions.rules()}
        ):
            raise FitgateError(f"{idle[0]} does nothing for `{function.__name__}`. Leave it out.")
        refuse_unknown(kwargs, list(known))
        asked = declared.bind(*args, **kwargs).arguments
        if asked.get("target") is None:  # an unnamed target must not hide the config file's
            asked.pop("target", None)
        stored = read_config(asked["config"]) if asked.get("config") else {}
        stored.pop("suite", None)  # a suite named there is the command's alone
        if "impute" in known:
            refuse_idle(asked, stored)
        layout = [name for name in FILE_LAYOUT if asked.get(name) is not None]
        if layout and not isinstance(asked.get("table", ""), str | PathLike):
            raise FitgateError(f"{layout[0]} applies to a file, and this is a frame. Leave it out.")
        merged: Any = {name: stored[name] for name in stored if name in known} | asked
        return function(**merged)  # type: ignore[call-arg]

    return call
