"""A pandas frame part-way through its repair."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.remedies.base import with_gaps
from fitgate.remedies.impute.base import Imputer
from fitgate.remedies.rebalance.plan import Plan
from fitgate.repair.draft import Draft, Replayable
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.arrays import Ints, Mask


class FrameDraft(Draft):
    """The draft of a pandas frame."""

    profile: FrameProfile

    def __init__(self, table: Table, settings: Settings) -> None:
        super().__init__(table, settings)
        self._input_rows = np.arange(table.profile.row_count)
        self._resampled: pd.DataFrame | None = None

    @property
    def data(self) -> pd.DataFrame:
        return self.profile.frame

    @property
    def row_origin(self) -> pd.DataFrame:
        origin = self._resampled
        if origin is None:
            origin = Plan.of_rows(np.arange(len(self.data))).origins(self.data.index)
        positions = pd.array(self._input_rows, dtype="Int64")
        parents = {
            name: positions.take(origin[name].to_numpy(np.intp, na_value=-1), allow_fill=True)
            for name in ("parent", "second_parent")
        }
        return origin.assign(**parents).set_axis(self.data.index)

    def drop_unlabelled(self, target: str) -> None:
        self.keep_rows(~np.isnan(self.profile.values(target)))

    def keep_rows(self, kept: Mask) -> None:
        """Leave out the other rows, before any is invented."""
        self._input_rows = self._input_rows[kept]
        self.profile = self.real_rows = self._changed(self.data.take(np.flatnonzero(kept)))

    def record_changes(self, step: str, rows: Ints, name: str) -> None:
        """Note the cells of a column that a step is about to replace, or to leave out."""
        old = self.profile.series(name).iloc[rows].to_numpy(object)
        found = {"step": step, "row": self._input_rows[rows], "column": name, "old": old}
        self.changes.append(pd.DataFrame(found).astype({"old": object}))

    def replace_columns(self, columns: Mapping[str, pd.Series]) -> None:
        """Give these columns other cells, before any row is invented."""
        frame = self.data.copy(deep=False)
        for name, cells in columns.items():
            frame.isetitem(self.profile.names.index(name), cells)
        self.profile = self.real_rows = self._changed(frame)

    def apply(self, step: Replayable) -> None:
        real, shared = self.real_rows, self.real_rows is self.profile
        assert isinstance(real, FrameProfile)
        self.profile = self._changed(step.transform(self.data))
        self.real_rows = self.profile if shared else self._changed(step.transform(real.frame))

    def narrow(self, names: Sequence[str]) -> None:
        shared = self.real_rows is self.profile
        self.profile = self.profile.narrowed(names)
        assert isinstance(self.real_rows, FrameProfile)
        self.real_rows = self.profile if shared else self.real_rows.narrowed(names)

    def impute(self, imputer: Imputer, predictors: Sequence[str]) -> list[Decision]:
        known = self.profile.narrowed(predictors).frame
        completed, decisions = FrameProfile(imputer.fit_transform(known)), imputer.decisions_
        changed = [d.column for d in decisions if d.action in ("fill", "add_column") and d.column]
        if changed:
            frame, filled = self.data.copy(deep=False), {}
            for name in changed:
                cells = completed.series(name)
                if name in self.profile.names:
                    gaps = np.flatnonzero(np.isnan(self.profile.values(name)))
                    filled[name] = self._input_rows[gaps]
                    frame.isetitem(self.profile.names.index(name), cells)
                else:
                    frame = pd.concat([frame, cells], axis=1)
            self.filled = filled
            self.profile = self.real_rows = self._changed(frame)
        return decisions

    def resample(self, carried: Sequence[str]) -> list[Decision]:
        # imbalanced-learn is slow to import.
        from fitgate.remedies.rebalance.rebalancer import Rebalancer

        settings = self.settings
        assert settings.target is not None and settings.rebalance is not None
        position, labels = self.profile.names.index(settings.target), self.data.columns
        others = self.profile.narrowed([n for n in self.profile.names if n != settings.target])
        sampler = Rebalancer(
            settings.rebalance,
            ratio=settings.ratio,
            random_state=settings.seed,
            kinds=others.settled_kinds(others.names),
            passengers=carried,
            target_kind="class",
        )
        frame, classes = sampler.fit_resample(others.frame, self.profile.series(settings.target))
        frame = pd.concat([frame.iloc[:, :position], classes, frame.iloc[:, position:]], axis=1)
        frame.columns = labels
        self._resampled = sampler.row_origin_
        real = (sampler.row_origin_["origin"] == "original").to_numpy()
        for name in settings.ids if not real.all() else ():
            position = self.profile.names.index(name)
            frame.isetitem(position, with_gaps(frame.iloc[:, position], ~real))
        self.profile = self._changed(frame)
        self.real_rows = self.profile if real.all() else self._changed(frame[real])
        return list(sampler.decisions_)

    def _changed(self, frame: pd.DataFrame) -> FrameProfile:
        return self.profile.changed(frame)
