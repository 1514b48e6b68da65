"""The Expectation on wrong labels."""

from typing import ClassVar, Literal

from fitgate_expectations.checks.base import Check
from fitgate_expectations.checks.labels import LABELS
from fitgate_expectations.gx.base import Limit, TableExpectation, limit_field


class ExpectLabelNoiseToBeBelow(TableExpectation):
    """Expect the estimated share of wrong labels in `target` to be below `threshold`.

    Where the features say too little to tell a wrong label from a hard row, it succeeds with no
    observed value, and its details say why.

    Parameters
    ----------
    target : str
        The column of classes.
    threshold : float, default=0.03
        The share that fails.
    target_kind : {"class", "count", "continuous"}, optional
        The target's kind, if it should not be inferred. Only classes are judged.
    columns, exclude : list of str, optional
        The features to use, by default all, and those to leave out.
    kinds : dict, optional
        Kinds of columns that should not be inferred, as in `{"zip": "category"}`.

    Examples
    --------
    >>> from fitgate.expectations import ExpectLabelNoiseToBeBelow
    >>> ExpectLabelNoiseToBeBelow(target="species", exclude=["ring"]).threshold
    0.03
    """

    target: str
    threshold: Limit = limit_field(LABELS)
    target_kind: Literal["class", "count", "continuous"] | None = None

    check: ClassVar[Check] = LABELS
    sentence: ClassVar[str] = (
        "The estimated share of wrong labels in $target must be below $threshold."
    )
