"""Every option of `check` and `fix`, with its default."""

from collections.abc import Mapping
from math import inf
from typing import Any

from fitgate.core.accepting import accepted_entries
from fitgate.core.options import Option, Options, declare
from fitgate_expectations import defaults
from fitgate_expectations.errors import FitgateError, require_choice
from fitgate_expectations.wording import listed, option

IMPUTERS = ("bayesian", "knn", "mean")
REBALANCERS = ("weights", "over", "under", "smote")
CLEANERS = ("cells", "labels")
#: The options that `check` and `fix` take, by name or by group.
CHECK_OPTIONS = ("Columns", "Limits", "seed", "Reading", "Record")
FIX_OPTIONS = (*CHECK_OPTIONS, "Repair")
#: The options that say where a table stands in its file.
FILE_LAYOUT = ("sheet", "header", "separator", "encoding", "skip_rows")


def _names(help: str) -> Any:
    return declare((), "Columns", list, help)


def _reading(holds: type, help: str, **rules: Any) -> Any:
    return declare(None, "Reading", holds, help, **rules)


class Settings(Options):
    """Checked options. Each check adds the options of its own limits."""

    target: str | None = declare(None, "Columns", str, "The column that a model will predict.")
    ids: tuple[str, ...] = _names("Carry this column through, and never judge it.")
    ignore: tuple[str, ...] = _names("Leave this column out.")
    allow_leak: tuple[str, ...] = _names("Accept this column although it predicts the target.")
    kinds: Mapping[str, str] = declare(
        None, "Columns", dict, "Set a column's kind.", choices=defaults.COLUMN_KINDS
    )
    target_kind: str | None = declare(
        None, "Columns", str, "Set the target's kind.", choices=defaults.TARGET_KINDS
    )
    positive_above: float | None = declare(
        None, "Columns", float, "Turn the target into yes/no: yes above this value."
    )

    method: str = declare(
        "spearman", "Limits", str, "The correlation to use.", choices=defaults.CORRELATION_METHODS
    )
    correlation_threshold: float
    vif_threshold: float
    leakage_threshold: float
    fail_on: str = declare(
        "critical",
        "Limits",
        str,
        "The mildest finding that fails.",
        choices=("critical", "warning"),
    )
    accept: Mapping[str, str] = declare(
        (), "Limits", list, "Live with CHECK, or with CHECK:COLUMN.", parse=accepted_entries
    )

    keep: tuple[str, ...] = declare((), "Repair", list, "Never drop this column.")
    clean: tuple[str, ...] = declare(
        (), "Repair", list, "Refill suspect cells, or leave out suspect labels.", choices=CLEANERS
    )
    select: bool | str = declare(
        True,
        "Repair",
        bool,
        "Drop correlated columns, and give back what that costs a model.",
        choices=("autospearman",),
    )
    variant: str = declare(
        "default", "Repair", str, "Whose AutoSpearman rules.", choices=("default", "rnalytica")
    )
    impute: str | None = declare(
        "bayesian", "Repair", str, "How to fill gaps.", choices=(*IMPUTERS, "none")
    )
    neighbors: int = declare(
        0,
        "Repair",
        int,
        "Rows for kNN (0 for 5), or to correct a Bayesian fill.",
        bounds=(-1, 1000),
    )
    lean: bool = declare(False, "Repair", bool, "Impute from the kept columns alone.")
    indicators: bool = declare(False, "Repair", bool, "Add a was-missing column per filled one.")
    rebalance: str | None = declare(
        None, "Repair", str, "How to handle imbalance.", choices=(*REBALANCERS, "none")
    )
    ratio: float = declare(1.0, "Repair", float, "Small class to large, resampled.", bounds=(0, 1))
    reselect: bool = declare(True, "Repair", bool, "Drop columns that the repair made collinear.")
    seed: int = declare(
        0, "Repair", int, "The seed of every random choice.", bounds=(-1, 2**32 - 1)
    )

    gaps: tuple[str, ...] = declare(
        (), "Reading", list, "One more spelling of a gap, as TEXT or COLUMN=TEXT."
    )
    sheet: str | None = _reading(str, "The sheet of a workbook.")
    header: bool | None = _reading(bool, "Whether the first row holds names.")
    separator: str | None = _reading(str, "The character between cells.")
    decimal: str | None = _reading(str, "The decimal mark.", choices=(".", ","))
    date_format: str | None = _reading(str, "How dates are spelled, such as %d/%m/%Y.")
    encoding: str | None = _reading(str, "The text encoding, if not UTF-8.")
    skip_rows: int | None = _reading(int, "Rows above the header.", bounds=(-1, inf))

    track: bool = declare(True, "Record", bool, "Record the run in MLflow.")
    experiment: str | None = declare(None, "Record", str, "The MLflow experiment to record in.")
    log_data: bool = declare(False, "Record", bool, "Log rows to a remote store too.")

    def __init__(self, **values: Any) -> None:
        from fitgate_expectations.checks.catalog import CHECKS

        super().__init__(**values)
        for what in self.clean:
            require_choice("clean", what, CLEANERS)
        for entry in self.accept:
            if not entry.startswith("expect_"):  # GX's own, in a user's suite
                require_choice("accept", entry.partition(":")[0], [check.name for check in CHECKS])
        for name in ("rebalance", "positive_above", "target_kind"):
            if getattr(self, name) is not None and self.target is None:
                raise FitgateError(f"{name} needs a target. Name one with {option('target')}.")
        if self.target in (*self.ids, *self.ignore):
            raise FitgateError(f"The target {self.target!r} cannot also be an id or be ignored.")
        if both := set(self.ignore) & {*self.ids, *self.keep}:
            raise FitgateError(
                f"{listed(sorted(both))} cannot be both ignored and kept. Choose one."
            )

    @classmethod
    def rules(cls) -> dict[str, Option]:
        # Imported late, so that `fitgate --help` loads neither NumPy nor pandas.
        from fitgate_expectations.checks.catalog import CHECKS

        limits = (limit for check in CHECKS for limit in (check.limit, check.critical_limit))
        return cls.declared | {
            one.option: Option(
                one.default, "Limits", float, one.help, bounds=(one.above, one.at_most)
            )
            for one in limits
            if one and one.option
        }

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        """The columns that the options name, by what each is used as."""
        return {
            "the target": () if self.target is None else (self.target,),
            "an id": self.ids,
            "a column to ignore": self.ignore,
            "a column to keep": self.keep,
            "an allowed leak": self.allow_leak,
            "a column of a given kind": tuple(self.kinds),
        }


class CommandSettings(Options):
    """What only the command line does: the files that it reads and writes besides the table."""

    output: str | None = declare(
        None, "Output", str, "The file to write; its name sets the format.", short_flag="-o"
    )
    json: bool = declare(False, "Output", bool, "Print the result as JSON, and nothing else.")
    report: str | None = declare(None, "Output", str, "Write the HTML report to this file.")
    junit: str | None = declare(None, "Output", str, "Write JUnit XML to this file.")
    suite: str | None = declare(None, "Limits", str, "A GX suite's JSON file, to run as the gate.")
    against: str | None = declare(None, "Limits", str, "A run or a table to compare this one with.")
    imputations: int = declare(
        5, "Repair", int, "How many tables to draw.", short_flag="-m", bounds=(0, 1000)
    )


def refuse_idle(asked: Mapping[str, Any], stored: Mapping[str, Any]) -> None:
    """Refuse an option that a call asks for, if its other options leave it nothing to do.

    Those of the config file, `stored`, are spared: that file serves every command.
    """
    chosen = {name: rule.default for name, rule in Settings.rules().items()} | {**stored, **asked}
    needs = {
        "ratio": ("rebalance", ("over", "under", "smote")),
        "neighbors": ("impute", ("bayesian", "knn")),
        "indicators": ("impute", IMPUTERS),
        "variant": ("select", (True, "autospearman")),
    }
    for name, (other, uses) in needs.items():
        is_set = name in asked and asked[name] != getattr(Settings, name)
        if is_set and chosen[other] not in uses:
            raise FitgateError(
                f"{option(name)} does nothing without {option(other, uses[0])} or its like. "
                "Leave it out."
            )
