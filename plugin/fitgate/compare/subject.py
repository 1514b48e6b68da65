"""The part of a table that a comparison studies: the features that `fix` would use, encoded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.core.settings import Settings
from fitgate.core.study_options import StudyOptions
from fitgate.core.table import Table
from fitgate.repair.frame_draft import FrameDraft
from fitgate.repair.loop import run_steps
from fitgate.repair.steps.read import Read
from fitgate.repair.steps.set_aside import SetAside
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.progress import announce
from fitgate_expectations.stats.arrays import Ints, Mask
from fitgate_expectations.table.columns import FEATURES, Kind
from fitgate_expectations.wording import counted, listed, option

_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Subject:
    """`features` holds floats, and categories by their codes. `labels` is the target as given."""

    source: str
    features: pd.DataFrame
    kinds: Mapping[str, str]
    labels: pd.Series | None
    notes: tuple[str, ...]

    @property
    def ordered(self) -> list[str]:
        """The features that are no categories."""
        return [name for name, kind in self.kinds.items() if kind != Kind.CATEGORY]

    def with_rows(self, rows: Ints | Mask, *notes: str) -> Self:
        """Some of the rows, and why."""
        features = self.features.iloc[rows].reset_index(drop=True)
        labels = None if self.labels is None else self.labels.iloc[rows].reset_index(drop=True)
        return replace(self, features=features, labels=labels, notes=(*self.notes, *notes))


def prepare(table: Table, settings: Settings, options: StudyOptions) -> Subject:
    """The labelled rows and the usable features, or a seeded sample of those rows."""
    announce("Setting aside leaks and non-features")
    profile = table.profile.in_memory(table.profile.names)
    # The first step of a repair. It drops mostly missing numbers only if some imputer follows.
    draft = FrameDraft(replace(table, profile=profile), settings.replace(impute="mean"))
    Read.fit(draft)
    profile = draft.profile
    recipe = run_steps(draft, [SetAside])
    columns = [column for column in recipe.needed if column.kind in FEATURES]
    if not columns:
        raise FitgateError(
            "Every feature is a suspected leak, so nothing is left to compare on. "
            f"Pass {option('allow_leak')} for those that are honest predictors."
        )
    kinds = {c.name: (Kind.NUMBER if c.kind is Kind.DATE else c.kind).value for c in columns}
    aside = [d for d in recipe.decisions if d.step == "set_aside" and d.column not in kinds]
    subject = Subject(
        table.name,
        pd.DataFrame({name: _encoded(profile, name) for name in kinds}),
        kinds,
        None if settings.target is None else profile.series(settings.target),
        (*table.notes, *_notes(aside, profile, settings)),
    ).with_rows(draft.row_origin["parent"].to_numpy(int))
    if (rows := len(subject.features)) < _FEWEST_ROWS:
        raise FitgateError(
            f"The table has {counted(rows, 'usable row')}, too few to tell methods apart. "
            f"Pass {_FEWEST_ROWS} or more."
        )
    if rows <= options.max_rows and profile.row_count == table.profile.row_count:
        return subject
    chosen = np.sort(np.random.default_rng(settings.seed).permutation(rows)[: options.max_rows])
    note = (
        f"Studied a random sample of {len(chosen):,} of the {table.profile.row_count:,} rows. "
        f"{option('max_rows')} sets its size."
    )
    return subject.with_rows(chosen, note)


def _encoded(profile: FrameProfile, name: str) -> object:
    column, values = profile.column(name), profile.values(name)
    if column.kind is not Kind.CATEGORY:
        return values
    codes = np.nan_to_num(values, nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, [str(code) for code in range(len(column.levels))])


def _notes(aside: Sequence[Decision], profile: FrameProfile, settings: Settings) -> Iterator[str]:
    yield from (decision.reason for decision in aside if decision.action == "drop_rows")
    left = [str(d.column) for d in aside if d.action == "keep_column"]
    leaks = [n for n in left if n not in settings.keep or profile.column(n).kind in FEATURES]
    if leaks:
        see = option("allow_leak")
        yield f"Left out {listed(leaks)}, which may give the target away. See {see}."
    unasked = [d for d in aside if d.action == "drop_column" and d.column not in settings.ignore]
    if len(unasked) <= 3:
        yield from (decision.reason for decision in unasked)
    else:
        names = listed(decision.column for decision in unasked)
        yield f"Dropped {len(unasked):,} columns that a repair sets aside too: {names}."
