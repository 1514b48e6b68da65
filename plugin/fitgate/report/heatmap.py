"""Lays out the clustered lower triangle of a correlation matrix."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from fitgate.core.results import Report
from fitgate.report.charts import Bar, Chart
from fitgate.report.names import shortened, together
from fitgate.report.overview import measurement, statistic
from fitgate_expectations.stats.arrays import Floats, Ints, reaches

# Orange to blue. Pairs under the limit stay pale, so that failures differ in lightness alone.
_NEGATIVE = ("#f4f5f7", "#fbeee0", "#f9e0c4", "#f5cfa3", "#d9730d", "#b35806", "#7f3b08")
_POSITIVE = ("#f4f5f7", "#e4edf7", "#d2e2f3", "#bad3ec", "#3a7fc4", "#1f5da3", "#0d3a73")
_PALE_SHADES = 4
_UNKNOWN = "#c9cdd3"
COLOURS = (*_NEGATIVE[:0:-1], *_POSITIVE, _UNKNOWN, "#ffffff")
_ZERO, _NO_VALUE, _BLANK = len(_POSITIVE) - 1, len(COLOURS) - 2, len(COLOURS) - 1

_MOST_NUMBERED = 12
_MOST_NAMED = 80
_CLOSE_UP = 36
# Few enough for one failing pair to be seen in a narrow pane.
_MOST_DOTS = 170
_MOST_HINTS = 300
_MOST_RANKED_PAIRS = 10
_LONGEST_LABEL = 28
_LETTER_WIDTH = 0.62


class Cell(NamedTuple):
    """A pair that shows its value, or offers it on hover."""

    row: int
    column: int
    value: float
    failing: bool
    hint: str


class Grid(NamedTuple):
    """A triangle with names on its diagonal. Lengths are in cells; a cell is `cell` pixels wide."""

    caption: str
    labels: list[tuple[str, str]]
    paths: dict[str, str]
    cells: list[Cell]
    numbered: bool
    cell: int
    font: float
    width: float


class Picture(NamedTuple):
    """A triangle of too many columns to name, as a PNG in a data URI."""

    caption: str
    source: str


class Heatmaps(NamedTuple):
    """What is drawn of one table's correlations. With a `picture`, the `grid` is a close-up."""

    statistic: str
    limit: float
    columns: int
    failing_pairs: int
    grid: Grid
    picture: Picture | None
    has_unknown: bool
    colours: tuple[str, ...] = COLOURS

    @property
    def strongest(self) -> Chart:
        """The strongest pairs, as bars."""
        bars = [
            Bar(cell.hint, abs(cell.value), f"{cell.value:z.3f}", cell.failing)
            for cell in self.grid.cells[:_MOST_RANKED_PAIRS]
        ]
        return Chart(
            "Strongest pairs",
            bars,
            limit=self.limit,
            legend=f"limit {self.limit:g}",
            whole_labels=True,
        )


def heatmaps(report: Report) -> Heatmaps | None:
    """The heatmaps of a report, if it correlated anything."""
    measured = measurement(report, "correlation")
    limit = measured.threshold
    if report.correlations is None or len(report.correlations) < 2 or limit is None:
        return None
    matrix = report.correlations.to_numpy()
    order = clustered_order(matrix)
    matrix, names = matrix[np.ix_(order, order)], list(report.correlations.index[order])
    np.fill_diagonal(matrix, 0)
    has_unknown = bool(np.isnan(matrix).any())
    picture, caption = None, ""
    if len(names) > _MOST_NAMED:
        picture = _picture(matrix, limit)
        closest = _most_correlated(matrix)
        matrix, names = matrix[np.ix_(closest, closest)], [names[at] for at in closest]
        caption = f"The {len(names)} columns in the strongest pairs."
    return Heatmaps(
        statistic(measured.details["method"]),
        limit,
        len(order),
        measured.details["pair_count"],
        _grid(matrix, names, limit, caption),
        picture,
        has_unknown,
    )


def clustered_order(matrix: Floats) -> Ints:
    """An order that puts correlated columns side by side, whatever the sign."""
    distances = 1 - np.abs(np.nan_to_num(squareform(matrix, checks=False))).clip(max=1)
    return np.asarray(leaves_list(linkage(distances, "average")))


def _shades(values: Floats, limit: float) -> Ints:
    """Each value's position in `COLOURS`."""
    sizes = np.abs(np.nan_to_num(values))
    pale = np.minimum(sizes / limit * _PALE_SHADES, _PALE_SHADES - 1)
    dark_shades = len(_POSITIVE) - _PALE_SHADES
    excess = (sizes - limit) / (1 - limit) if limit < 1 else np.ones_like(sizes)
    dark = _PALE_SHADES + np.clip(excess * dark_shades, 0, dark_shades - 1)
    depths = np.where(reaches(sizes, limit), dark, pale).astype(np.int64)
    return np.where(np.isnan(values), _NO_VALUE, _ZERO + np.where(values < 0, -depths, depths))


def _most_correlated(matrix: Floats) -> list[int]:
    """The positions of the strongest pairs' columns, each with its closest partner."""
    sizes = np.abs(np.nan_to_num(matrix))
    chosen: set[int] = set()
    for position in np.argsort(-sizes.max(axis=1), kind="stable"):
        chosen |= {int(position), int(sizes[position].argmax())}
        if len(chosen) >= _CLOSE_UP:
            break
    return sorted(chosen)


def _grid(matrix: Floats, names: Sequence[str], limit: float, caption: str) -> Grid:
    rows, columns = np.tril_indices(len(names), -1)
    values = matrix[rows, columns]
    shades = _shades(values, limit)
    paths = {}
    for shade in np.unique(shades):
        corners = zip(*(axis[shades == shade].tolist() for axis in (columns, rows)), strict=True)
        paths[COLOURS[shade]] = "".join(f"M{x} {y}h.92v.92h-.92z" for x, y in corners)
    labels = [shortened(name, _LONGEST_LABEL) for name in names]
    strongest = np.argsort(-np.abs(values), kind="stable")[:_MOST_HINTS]
    cells = [
        Cell(
            row,
            column,
            value,
            bool(reaches(abs(value), limit)),
            together([names[column], names[row]]),
        )
        for row, column, value in zip(
            *(part[strongest].tolist() for part in (rows, columns, values)), strict=True
        )
        if not np.isnan(value)
    ]
    numbered = len(names) <= _MOST_NUMBERED
    cell = 44 if numbered else int(np.clip(440 // len(names), 12, 24))
    font = min(13 / cell, 0.86)
    width = max(at + 0.5 + len(label) * font * _LETTER_WIDTH for at, label in enumerate(labels))
    named = list(zip(names, labels, strict=True))
    return Grid(caption, named, paths, cells, numbered, cell, round(font, 3), round(width, 1))


def _picture(matrix: Floats, limit: float) -> Picture:
    caption = f"All {len(matrix):,} columns."
    if (step := -(-len(matrix) // _MOST_DOTS)) > 1:
        # An average would wash out a lone failing pair, so each block shows its strongest.
        starts = np.arange(0, len(matrix), step)
        high, low = (
            pick.reduceat(pick.reduceat(matrix, starts, axis=1), starts, axis=0)
            for pick in (np.fmax, np.fmin)
        )
        matrix = np.where(high >= -low, high, low)
        caption += f" A dot is the strongest of {step} by {step} pairs."
    shades = np.where(np.tri(len(matrix), dtype=bool), _shades(matrix, limit), _BLANK)
    image = Image.fromarray(shades.astype(np.uint8))
    image.putpalette(bytes.fromhex("".join(COLOURS).replace("#", "")))
    image.save(encoded := io.BytesIO(), "PNG")
    return Picture(
        caption, f"data:image/png;base64,{base64.b64encode(encoded.getvalue()).decode()}"
    )
