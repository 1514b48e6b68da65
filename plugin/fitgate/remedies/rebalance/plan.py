"""What a sampler sees of a table, and the plan that it answers with."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.remedies.base import assemble, name_order
from fitgate.remedies.distance import Scaling, categorical
from fitgate.remedies.margins import Margin
from fitgate.remedies.rules import Rules, unbounded
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.table.columns import FEATURES, Kind
from fitgate_expectations.threads import in_threads

NO_ROW = -1


class Features:
    """The columns that feed a distance, encoded and sorted by name."""

    def __init__(
        self, frame: pd.DataFrame, kinds: Mapping[str, Kind], passengers: Collection[str]
    ) -> None:
        profile = FrameProfile(frame, kinds, screen=False)
        candidates = sorted(set(profile.names).difference(passengers), key=name_order)
        typed = profile.of_kind(candidates, FEATURES)
        self.names = [name for name in typed if not np.isnan(profile.values(name)).all()]
        self.columns = profile.columns(self.names)
        self.values = [profile.values(name) for name in self.names]
        self.coded = categorical(self.columns)
        #: Numbers and dates have values in between; flags and categories do not.
        self.gradual = [j for j, c in enumerate(self.columns) if c.kind in (Kind.NUMBER, Kind.DATE)]

    @cached_property
    def scaling(self) -> Scaling:
        """The whole table's means and standard deviations."""
        return Scaling.measure(self.columns, self.values)

    def points(self, rows: Ints) -> Floats:
        """These rows, standardised."""
        matrix = np.empty((len(rows), len(self.names)), order="F")
        for values, out in zip(self.values, matrix.T, strict=True):
            out[:] = values[rows]
        return self.scaling.apply(matrix)


@dataclass(frozen=True)
class Plan:
    """The real rows to keep, in order, and the rows to invent, all by input position.

    An invented row starts as a copy of its template. Then each of `edits`, keyed by a position in
    `features`, gives the invented rows' encoded values there; a NaN keeps the template's cell.
    """

    kept: Ints
    templates: Ints
    synthetic: Mask
    parents: Ints
    second_parents: Ints
    features: Features | None = None
    edits: Mapping[int, Callable[[], Floats]] = field(default_factory=dict)
    notes: tuple[Decision, ...] = ()

    @classmethod
    def of_rows(cls, rows: Ints) -> Self:
        """The plan that picks `rows`: the first pick of each is the original, the rest copies."""
        kept, first_picks = np.unique(rows, return_index=True)
        copies = np.delete(rows, first_picks)
        return cls(kept, copies, np.zeros(len(copies), bool), copies, np.full(len(copies), NO_ROW))

    @cached_property
    def rows(self) -> Ints:
        """The input row that each output row starts from."""
        return np.concatenate([self.kept, self.templates])

    def build(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The resampled table."""
        rows, index = self.rows, self._index(frame.index)
        names = self.features.names if self.features else []
        edited, (ruled, computed) = {names[j]: j for j in self.edits}, self._ruled_edits()

        def resample(series: pd.Series) -> object:
            cells = series.array.take(rows)
            taken = pd.Series(cells, index=index, dtype=series.dtype, copy=False)
            j = edited.get(str(series.name))
            if j is None or self.features is None:
                return taken
            column, values = self.features.columns[j], ruled[j] if j in ruled else self.edits[j]()
            changed = np.flatnonzero(~np.isnan(values))
            margin = Margin.measure(column, self.features.values[j], series, own_level=False)
            margin = unbounded(margin, series) if j in computed else margin
            return margin.write(taken, len(self.kept) + changed, values[changed])

        cells = in_threads(resample, [series for _, series in frame.items()])
        return assemble(cells, frame.columns, index)

    def origins(self, index: pd.Index) -> pd.DataFrame:
        """Each output row's origin and parents."""
        real = len(self.kept)
        sorts = np.concatenate([np.zeros(real, np.int8), self.synthetic + np.int8(1)])
        parents = np.concatenate([self.kept, self.parents], dtype=np.int64)
        seconds = np.concatenate([np.full(real, NO_ROW), self.second_parents], dtype=np.int64)
        origins = {
            "origin": pd.array(["original", "copy", "synthetic"], dtype="str").take(sorts),
            "parent": pd.arrays.IntegerArray(parents, parents == NO_ROW),
            "second_parent": pd.arrays.IntegerArray(seconds, seconds == NO_ROW),
        }
        return pd.DataFrame(origins, index=index, copy=False)

    def _ruled_edits(self) -> tuple[dict[int, Floats], Collection[int]]:
        """The edits that a rule governs, changed to keep it, and the columns of its identities."""
        if not (self.features and self.edits):
            return {}, ()
        features, unedited = self.features, np.full(len(self.templates), np.nan)
        rules = Rules.learn(features.columns, features.values, stored=False)
        edits = {j: self.edits.get(j, unedited.copy)() for j in rules.governed}
        made_up = {j: ~np.isnan(values) for j, values in edits.items()}
        cells = {
            j: np.where(made_up[j], edits[j], features.values[j][self.templates]) for j in edits
        }
        rules.enforce(cells, made_up)
        return {j: np.where(made_up[j], cells[j], np.nan) for j in edits}, rules.computed

    def _index(self, index: pd.Index) -> pd.Index:
        """Real rows keep their labels. Invented ones count on, or else take their template's."""
        if not len(self.templates) or not pd.api.types.is_integer_dtype(index):
            return index.take(self.rows)
        start = int(index.max()) + 1
        real = index if len(self.kept) == len(index) else index.take(self.kept)
        return real.append(pd.RangeIndex(start, start + len(self.templates), name=index.name))
