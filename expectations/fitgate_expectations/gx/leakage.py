"""The Expectation on columns that give the target away."""

from typing import ClassVar, Literal

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.leakage import LEAKAGE
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectTargetLeakageToBeBelow(TableExpectation):
    """Expect no single column to predict `target` with a score of `threshold` or more.

    The score is measured out of sample, on a column's values and on its being missing. A sum or
    a product of a few columns that equals the target fails too. A column that proves one class,
    and rows that are ordered in time, are warnings among the details' findings.

    Parameters
    ----------
    target : str
        The column that a model will predict.
    threshold : float, default=0.95
        The score that fails, where 0 is chance and 1 is certainty.
    target_kind : {"class", "count", "continuous"}, optional
        The target's kind, if it should not be inferred.
    columns, exclude : list of str, optional
        The columns to judge, by default all, and those to leave out.
    kinds : dict, optional
        Kinds of columns that should not be inferred, as in `{"zip": "category"}`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectTargetLeakageToBeBelow
    >>> ExpectTargetLeakageToBeBelow(target="churn", exclude=["customer"]).threshold
    0.95
    """

    target: str
    threshold: Limit = limit_field(LEAKAGE)
    target_kind: Literal["class", "count", "continuous"] | None = None

    check: ClassVar[Check] = LEAKAGE
    sentence: ClassVar[str] = (
        "Each column alone must predict $target with a score below $threshold."
    )
