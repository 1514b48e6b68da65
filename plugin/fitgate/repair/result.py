"""What `fix` returns. The console, the HTML report and MLflow only render it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from fitgate.core.decisions import Decision
from fitgate.core.json_values import jsonable
from fitgate.core.results import Report, Shown
from fitgate_expectations.engines.summary import Summary
from fitgate_expectations.table.cells import Level

if TYPE_CHECKING:  # showing a report must not load scikit-learn
    from fitgate.repair.recipe import Recipe


@dataclass(frozen=True, repr=False, eq=False)
class FixResult(Shown):
    """A repaired table, the proof, and every choice that made it. It is true if it passed.

    Parameters
    ----------
    data : DataFrame
        The repaired table.
    before, after : Report
        The gate's verdicts on the input and on `data`.
    recipe : Recipe
        The fitted repair.
    row_origin : DataFrame
        For each row of `data`, its `origin` ("original", "copy" or "synthetic") and its `parent`
        and `second_parent`, as positions in the input.
    filled : mapping
        For each imputed column, the input positions of its filled cells.
    class_weights : mapping or None
        Each class's weight, after `rebalance="weights"`.
    changes : DataFrame or None
        What `clean` changed, if anything: the `step`, the `row` as a position in the input, the
        `column`, and its `old` value. A row left out for its label has the target's column.
    run_id, run_url, recording_error : str or None
        The MLflow run and its page, or why a run that should have been recorded was not.

    Examples
    --------
    >>> import fitgate, pandas as pd
    >>> result = fitgate.fix(pd.DataFrame({"age": [30, None, 50, 40]}), impute="mean", track=False)
    >>> result.passed, result.data["age"].tolist()
    (True, [30.0, 40.0, 50.0, 40.0])
    """

    data: Any
    before: Report
    after: Report
    recipe: Recipe
    row_origin: Any
    filled: Mapping[str, Any]
    class_weights: Mapping[Level, float] | None = None
    changes: Any = None
    run_id: str | None = None
    run_url: str | None = None
    recording_error: str | None = None

    @property
    def passed(self) -> bool:
        """Whether the repaired table passes the gate."""
        return self.after.passed

    def __bool__(self) -> bool:
        return self.passed

    @property
    def decisions(self) -> tuple[Decision, ...]:
        """Every choice, in the order it was made."""
        return self.recipe.decisions

    @property
    def signal(self) -> Mapping[str, Any] | None:
        """Held-out scores, as `signal["linear"]["before"]` or `signal["trees"]["after"]`."""
        return next((m.details for m in self.after.measurements if m.check == "signal"), None)

    @property
    def summary(self) -> Summary | None:
        """Counts of the input, in which only the columns that the repair needs can break."""
        needed = {column.name for column in self.recipe.needed}
        return self.before.summary and self.before.summary.needing(needed)

    def transform(self, table: Any) -> Any:
        """New data with the same columns and fills. It is never resampled."""
        return self.recipe.transform(table)

    def to_dict(self) -> dict[str, Any]:
        """The result, without the table, as strict JSON values."""
        return {
            "passed": self.passed,
            "run_id": self.run_id,
            "run_url": self.run_url,
            "recording_error": self.recording_error,
            "before": self.before.to_dict(),
            "after": self.after.to_dict(),
            "decisions": jsonable(self.decisions),
            "signal": jsonable(self.signal),
            "class_weights": jsonable(self.class_weights),
        }
