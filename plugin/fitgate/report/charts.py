"""The records behind the `bars` macro of `templates/charts.html`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Bar:
    """One row of a chart. `text` is its figure as shown, a `marked` row is at fault, and a
    `chosen` one is the best.

    With an `interval`, the row is a dot on a line instead of a bar.
    """

    label: str
    value: float
    text: str
    marked: bool = False
    interval: tuple[float, float] | None = None
    chosen: bool = False


@dataclass(frozen=True)
class Chart:
    """Rows on one scale, which runs over `span`. A dashed line marks `limit`, named by `legend`.

    `empty` is shown in place of no rows. `whole_labels` are shortened already.
    """

    title: str
    bars: Sequence[Bar]
    span: tuple[float, float] = (0.0, 1.0)
    note: str = ""
    limit: float | None = None
    legend: str = ""
    logarithmic: bool = False
    empty: str = "Not assessed."
    whole_labels: bool = False

    def position(self, value: float) -> float:
        """How far along the scale a value lies, in per cent. One beyond it stops at its end."""
        low, high = self.span
        if not low < value < high:
            return 100.0 if value >= high > low else 0.0
        if self.logarithmic:
            low, value, high = map(math.log, (low, value, high))
        return round(100 * (value - low) / (high - low), 1)
