"""What a check declares. The gate, its GX suite, the options and the reports all read this."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.findings import Severity, Verdict
from fitgate_expectations.progress import announce


@dataclass(frozen=True)
class Limit:
    """A value that fails when it is reached, and the option that sets it, if one does."""

    default: float
    option: str | None = None
    help: str = ""
    above: float = 0
    at_most: float = 1

    def among(self, options: Mapping[str, Any]) -> float:
        """The limit that some options set."""
        return float(options.get(self.option or "", self.default))


@dataclass(frozen=True, kw_only=True)
class Check:
    """One question that the gate asks of a table.

    Attributes
    ----------
    name, title : str
        Its name in a finding, and in a heading.
    judge : callable or None
        `judge(profile, names, threshold, **options)` gives the verdict on the columns `names`.
        None where something else raises its findings, as a repair does those of `signal`.
    limit, severity
        Where it fails, and how badly.
    critical_limit : Limit or None
        Where a milder failure turns critical.
    unit : {"number", "share", "p-value"}
        How its figures are shown.
    counts_invented_rows : bool
        Whether it judges the rows that resampling made, which would fake duplicates and leaks.
    options : tuple of str
        The options that `judge` takes as keywords. If "target" is one, it is among `names` too.
    requires : tuple of str
        The options without which the gate leaves it out.
    exempt : str or None
        The option that lists columns to spare.
    lane : str or None
        What it shares with other checks and is dear to compute. Checks may run at the same time,
        but those of one lane run in turn.
    """

    name: str
    title: str
    judge: Callable[..., Verdict] | None
    limit: Limit
    severity: Severity = "critical"
    critical_limit: Limit | None = None
    unit: Literal["number", "share", "p-value"] = "number"
    counts_invented_rows: bool = False
    options: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    exempt: str | None = None
    lane: str | None = None

    def run(
        self, profile: Profile, names: Sequence[str], threshold: float, **options: Any
    ) -> Verdict:
        """The verdict, with whatever the engine adds about how it was reached."""
        announce(f"Checking {self.name}")
        judge = self.judge
        assert judge is not None
        return profile.judged(lambda table: judge(table, names, threshold, **options))
