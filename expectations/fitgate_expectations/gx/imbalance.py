"""The Expectation on class balance."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.imbalance import IMBALANCE
from fitgate_expectations.engines.profile import Profile
from fitgate_expectations.gx.base import FitgateExpectation, Limit, limit_field


class ExpectClassImbalanceToBeBelow(FitgateExpectation):
    """Expect the largest class of `column` to be under `threshold` times the smallest.

    A single class fails. A count or a continuous column is not assessed, and ordered scores such
    as ratings get a warning at most.

    Parameters
    ----------
    column : str
        The target.
    threshold : float, default=4
        The ratio that fails.
    target_kind : {"class", "count", "continuous"}, optional
        What the target is, in place of a guess.

    Examples
    --------
    >>> import fitgate.expectations as fxe, great_expectations as gx, pandas as pd
    >>> table = pd.DataFrame({"y": ["no"] * 9 + ["yes"]})
    >>> batch = gx.get_context(mode="ephemeral").data_sources.pandas_default.read_dataframe(table)
    >>> batch.validate(fxe.ExpectClassImbalanceToBeBelow(column="y")).result["observed_value"]
    9.0
    """

    column: str
    threshold: Limit = limit_field(IMBALANCE)
    target_kind: Literal["class", "count", "continuous"] | None = None

    check: ClassVar[Check] = IMBALANCE
    sentence: ClassVar[str] = (
        "The largest class of $column must be under $threshold times the smallest."
    )

    @classmethod
    def fields_for(cls, exclude: Sequence[str], options: Mapping[str, Any]) -> dict[str, Any]:
        return {"column": options["target"], "target_kind": options["target_kind"]}

    def options(self, profile: Profile) -> dict[str, Any]:
        return {"target": self.column, "target_kind": self.target_kind}
