"""The options of the comparisons, and which of them each one takes."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf
from typing import Any, Literal

from fitgate.core.options import Option, Options, declare
from fitgate.core.settings import Settings
from fitgate_expectations.errors import FitgateError, require_choice

Study = Literal["imputers", "selectors", "rebalancers"]
MECHANISMS = ("MCAR", "MAR", "NI")
#: The rule for a share of cells to remove or corrupt.
SHARE = Option(0, "Study", float, "A share of a column's cells.", bounds=(0, 0.9))


def _several(default: tuple[Any, ...], help: str, **rules: Any) -> Any:
    return declare(default, "Study", list, f"{help} Repeat it for several.", **rules)


class StudyOptions(Options):
    """How the experiments are laid out."""

    repeats: int = declare(2, "Study", int, "How often to run it all.", bounds=(0, 1000))
    max_rows: int = declare(
        10_000, "Study", int, "From a longer table, study a sample this long.", bounds=(19, inf)
    )

    rates: tuple[float, ...] = _several((0.1, 0.2, 0.4), "A share of cells to remove.")
    mechanisms: tuple[str, ...] = _several(
        MECHANISMS, "What decides which cells go.", choices=MECHANISMS
    )
    columns: tuple[str, ...] = _several((), "Remove values from this column alone.")
    noise: tuple[float, ...] = _several((0.1, 0.2), "A share of cells to corrupt.")

    folds: int = declare(5, "Study", int, "The folds of the cross-validation.", bounds=(1, 100))
    model: str = declare(
        "logistic", "Study", str, "The model to score.", choices=("logistic", "forest")
    )
    top_k: int | None = declare(
        None,
        "Study",
        int,
        "Columns for chi-squared and RFE to keep. Default: as many as AutoSpearman does.",
        bounds=(0, inf),
    )

    def __init__(self, **values: Any) -> None:
        super().__init__(**values)
        for name, each in (("rates", "A rate"), ("noise", "A share of noise")):
            shares = {_share(each, text) for text in getattr(self, name)}
            setattr(self, name, tuple(sorted(shares)))
        named = dict.fromkeys(map(mechanism_named, self.mechanisms))
        self.mechanisms = tuple(named)
        if not (self.rates and self.mechanisms):
            raise FitgateError("rates and mechanisms cannot be empty. Give at least one of each.")


_TABLE = ("Columns", "Reading", "track", "experiment", "keep", "leakage_threshold", "seed")
_SELECTION = ("method", "correlation_threshold", "vif_threshold", "variant")
_FOLDS = ("repeats", "max_rows", "folds", "model")

#: The options of each comparison, by name or by group.
OFFERED: dict[Study, dict[type[Options], tuple[str, ...]]] = {
    "imputers": {
        Settings: _TABLE,
        StudyOptions: ("repeats", "max_rows", "rates", "mechanisms", "columns", "noise"),
    },
    "selectors": {Settings: (*_TABLE, *_SELECTION), StudyOptions: (*_FOLDS, "top_k")},
    "rebalancers": {Settings: (*_TABLE, *_SELECTION, "select", "ratio"), StudyOptions: _FOLDS},
}


def offered_names(study: Study) -> Sequence[str]:
    """The name of every option that a comparison takes."""
    return [name for options, chosen in OFFERED[study].items() for name in options.names(*chosen)]


def mechanism_named(name: str) -> str:
    """One of `MECHANISMS`, from its name in either case."""
    require_choice("mechanism", str(name).upper(), MECHANISMS)
    return name.upper()


def _share(name: str, value: Any) -> float:
    with suppress(ValueError):  # the rule refuses what stays text
        value = float(value)
    return float(SHARE.validated(name, value))
