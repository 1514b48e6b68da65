"""Reads a target as classes, and refuses one that has none to balance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fitgate.remedies.base import is_table
from fitgate.remedies.rebalance.quotas import require_classes
from fitgate_expectations.defaults import TARGET_KINDS
from fitgate_expectations.engines import targets
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.errors import FitgateError, require_choice
from fitgate_expectations.stats.arrays import Ints
from fitgate_expectations.table import cells
from fitgate_expectations.table.conforming import conformed
from fitgate_expectations.table.conventions import Conventions
from fitgate_expectations.table.frames import as_frame
from fitgate_expectations.wording import counted, option


@dataclass(frozen=True)
class Classes:
    """The target's name, its labels in sorted order, and each row's position among them."""

    name: str
    labels: list[Any]
    codes: Ints

    def counts(self, rows: Ints | slice = slice(None)) -> dict[Any, int]:
        """How many of `rows` each class has."""
        counts = np.bincount(self.codes[rows], minlength=len(self.labels))
        return dict(zip(self.labels, counts.tolist(), strict=True))


def read_classes(y: Any, target_kind: str | None = None) -> Classes:
    """The classes of `y`: one column of labels, or a one-hot matrix."""
    require_choice("target_kind", target_kind, (None, *TARGET_KINDS))
    series = _as_series(y)
    name = "y" if series.name is None else str(series.name)
    profile = FrameProfile(series.to_frame(name), None, Conventions(target=name), screen=False)
    if unlabelled := profile.gap_counts([name])[name]:
        raise FitgateError(
            f"The target {name!r} has no label in {counted(unlabelled, 'row')}. "
            "Drop those rows first, since a label is never imputed."
        )
    kind = targets.target_kind(profile, name, target_kind)
    codes, found = cells.distinct(conformed(profile.column(name), series))
    if not kind.has_classes:
        what = "a count" if kind is targets.TargetKind.COUNT else "continuous"
        raise FitgateError(
            f"The target {name!r} is {what}, with {len(found):,} different values, and only "
            "classes can be rebalanced. Turn it into yes/no, or pass "
            f"{option('target_kind', 'class')}."
        )
    labels = found.tolist()
    levels = [cells.as_level(label) for label in labels]
    order = sorted(range(len(labels)), key=lambda i: (isinstance(levels[i], str), levels[i]))
    classes = Classes(name, [labels[i] for i in order], np.argsort(order)[codes])
    require_classes(classes.counts())
    return classes


def take_labels(y: Any, rows: Ints, index: pd.Index) -> Any:
    """The labels at `rows`, in the sort of container that `y` is."""
    if is_table(y) or isinstance(y, pd.Series):
        return (as_frame(y) if is_table(y) else y).take(rows).set_axis(index)
    return [y[row] for row in rows] if isinstance(y, list) else np.asarray(y)[rows]


def _as_series(y: Any) -> pd.Series:
    if isinstance(y, pd.Series):
        return y
    if y is None or not np.size(y) or not np.ndim(y):
        raise FitgateError("Rebalancing needs the target: y should be a 1d array of labels.")
    if np.ndim(y) == 1:
        return pd.Series(y if isinstance(y, list) else np.asarray(y), name=getattr(y, "name", None))
    frame = as_frame(y) if is_table(y) else pd.DataFrame(np.asarray(y))
    if frame.shape[1] == 1:
        return frame.iloc[:, 0].rename(frame.columns[0] if is_table(y) else None)
    if frame.isin([0, 1]).all(axis=None) and (frame.sum(axis=1) == 1).all():
        return frame.idxmax(axis=1).astype("category")
    raise FitgateError(
        "Multilabel and multioutput targets are not supported. Pass one column of labels."
    )
