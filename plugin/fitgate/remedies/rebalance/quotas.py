"""How many rows, or how much weight, each class should have. Pure arithmetic on class counts."""

from collections.abc import Iterator, Mapping
from numbers import Real
from typing import TypeVar

from fitgate.core.decisions import Decision
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.wording import counted, listed, option

Label = TypeVar("Label")

_ROUNDING = 1e-6  # so that 0.29 of 100 rows is 29
#: A result of more rows than the first is refused if it is over so many times the table.
_ALWAYS_ALLOWED_ROWS, _MOST_GROWTH = 1_000_000, 10


def class_quotas(counts: Mapping[Label, int], method: str, ratio: float = 1.0) -> dict[Label, int]:
    """The number of rows that each class ends with. Classes without rows are left out.

    `ratio` is the smallest class over the largest. "under" cuts the large classes down to it, and
    "over" and "smote" raise the small ones. A class that already meets it stays as it is.
    """
    if not isinstance(ratio, Real) or not 0 < ratio <= 1:
        raise FitgateError(
            f"ratio cannot be {ratio!r}. It is the smallest class over the largest, so use a "
            "number above 0 and up to 1, such as 0.5 for one row to two."
        )
    present = require_classes(counts)
    if method == "under":
        most = int(min(present.values()) / ratio + _ROUNDING)
        return {label: min(rows, most) for label, rows in present.items()}
    least = int(max(present.values()) * ratio + _ROUNDING)
    quotas = {label: max(rows, least) for label, rows in present.items()}
    before, after = sum(present.values()), sum(quotas.values())
    if after > max(_ALWAYS_ALLOWED_ROWS, _MOST_GROWTH * before):
        raise FitgateError(
            f"Raising {counted(len(present), 'class', 'classes')} to {least:,} rows each would "
            f"turn {before:,} rows into {after:,}, and the limit is {_MOST_GROWTH} times as many. "
            f"Lower {option('ratio')}, merge the rare classes, or use class weights."
        )
    return quotas


def balanced_weights(counts: Mapping[Label, int]) -> dict[Label, float]:
    """A weight for each class's rows, so that classes weigh the same and a row averages 1."""
    present = require_classes(counts)
    share = sum(present.values()) / len(present)
    return {label: share / rows for label, rows in present.items()}


def class_decisions(
    how: str, target: str, label: object, before: int, kept: int, invented: int
) -> Iterator[Decision]:
    """The record of one class: of its rows `before`, `how` kept some and invented others."""
    after = kept + invented
    share = invented / max(after, 1)
    change = f"{how} took class {str(label)!r} from {before:,} to {counted(after, 'row')}"
    if kept < before:
        reason = f"{change}, dropping {counted(before - kept, 'real row')}."
        yield Decision("rebalance", "drop_rows", target, reason, count=before - kept)
    if invented:
        reason = f"{change}, of which {invented:,} ({share:.1%}) are invented."
        yield Decision(
            "rebalance", "add_rows", target, reason, "invented_share", share, count=invented
        )
    elif kept == before:
        reason = f"{how} left class {str(label)!r} at its {counted(before, 'row')}."
        yield Decision("rebalance", "note", target, reason, count=before)


def require_classes(counts: Mapping[Label, int]) -> dict[Label, int]:
    """The counts of the classes that have rows. Fewer than two are refused."""
    present = {label: int(rows) for label, rows in counts.items() if rows}
    if len(present) < 2:
        found = f"only one class, {listed(present)}" if present else "no class"
        raise FitgateError(
            f"The target has {found}, so there is nothing to balance. "
            "Check that it is the right column, and that the split kept every class."
        )
    return present
