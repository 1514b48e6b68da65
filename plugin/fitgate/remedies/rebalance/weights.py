"""Class weights: the remedy for imbalance that invents no rows."""

from typing import Any

from fitgate.remedies.rebalance.classes import read_classes
from fitgate.remedies.rebalance.quotas import balanced_weights


def class_weights(y: Any, *, target_kind: str | None = None) -> dict[Any, float]:
    """A weight for each class, so that all classes count the same in a fit.

    Parameters
    ----------
    y : array-like
        The labels, none of them missing.
    target_kind : {"class"}, default=None
        Treat as classes what looks like a count.

    Returns
    -------
    dict
        Weights by label, ready for a classifier's `class_weight`.

    Examples
    --------
    >>> import fitgate
    >>> fitgate.class_weights(["clean"] * 8 + ["buggy"] * 2)
    {'buggy': 2.5, 'clean': 0.625}
    """
    return balanced_weights(read_classes(y, target_kind).counts())
