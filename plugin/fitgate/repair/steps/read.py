"""Reads new data as the training table was read, and infers nothing."""

import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from fitgate.core.decisions import Decision
from fitgate.core.settings import Settings
from fitgate.files import ReadOptions, Source, read_source
from fitgate.gate.opening import declared_kinds, numeric_target, with_yes_no_target
from fitgate.repair.draft import Draft
from fitgate.repair.steps.base import Step
from fitgate_expectations.checks.unreadable import UNREADABLE
from fitgate_expectations.findings import Finding
from fitgate_expectations.table import cells, conforming, dates
from fitgate_expectations.table.columns import FEATURES, UNSEEN, Column, Kind
from fitgate_expectations.table.frames import column_names
from fitgate_expectations.wording import counted

if TYPE_CHECKING:
    from fitgate_expectations.engines.spark.rows import Rows

# How values are spelled carries over to new files; a sheet or a title row belongs to one file.
_SPELLINGS = ("gaps", "decimal", "date_format")
_BY_CHANCE = 0.01


class NewDataWarning(UserWarning):
    """New data differs from the training table in a way that the repair could cope with.

    Examples
    --------
    >>> import fitgate, pandas as pd, warnings
    >>> result = fitgate.fix(pd.DataFrame({"town": ["Ayr", "Rye"] * 5}), track=False)
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = result.transform(pd.DataFrame({"town": ["Ely"]}))
    >>> print(caught[0].message)
    'town' has an unseen level in 1 row. It is kept as it is.
    """


@dataclass(frozen=True, eq=False)
class Read(Step):
    """How each feature and the target are read, so that later steps see plain values alone."""

    name = "read"
    options = ("kinds", "gaps", "decimal", "date_format", "positive_above")

    target: str | None
    positive_above: float | None
    #: Each with the dtype that it has after this step.
    columns: tuple[Column, ...] = ()
    #: The columns that had unreadable cells. Those became gaps, as they do in new data.
    lenient: tuple[str, ...] = ()
    #: Whether the repaired table keeps those dtypes.
    keeps_dtypes: bool = True
    #: False for a repair of format 1, which does not know how its numbers and dates were spelled.
    knows_styles: bool = True
    #: For each category with rare levels, the share of the training rows that had one.
    rare_shares: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def fit(cls, draft: Draft) -> Self:
        profile, settings = draft.profile, draft.settings
        found = [column for column in profile.columns(profile.names) if column.kind in FEATURES]
        strays = profile.unreadable_cells([column.name for column in found])
        counts = {name: unreadable.cell_count for name, unreadable in strays.items()}
        sample = profile.in_memory(profile.names)
        columns, changed, decisions, rare_shares = [], [], [], {}
        for described in found:
            series = sample.evidence(described.name)
            is_target = described.name == settings.target
            column = _with_output_type(described, series, described.name in counts, is_target)
            is_changed = conforming.conformed(column, series) is not series
            unseen_gaps = column.style.gaps and not profile.at_hand()
            if is_changed or unseen_gaps or column.name in counts:
                changed.append(column)
            if reason := _reason(column, described, counts.get(column.name), is_changed):
                decisions.append(Decision(cls.name, "note", column.name, reason))
            columns.append(column.shareable())
            if column.rare:
                codes = column.shareable().encode(sample.series(column.name))
                rare_shares[column.name] = float(np.mean(codes == UNSEEN))
        if changed:
            with warnings.catch_warnings(action="ignore", category=NewDataWarning):
                draft.apply(cls((), None, None, tuple(changed), tuple(counts)))
        if settings.target is not None and settings.positive_above is not None:
            columns = [column for column in columns if column.name != settings.target]
            columns.append(numeric_target(settings.target, profile.conventions))
        read = (settings.target, settings.positive_above, tuple(columns), tuple(counts))
        return cls(tuple(decisions), *read, keeps_dtypes=not draft.numeric, rare_shares=rare_shares)

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        changed = {}
        for position, column, dtype in _found(self.columns, frame):
            if not conforming.is_as_trained(column, dtype):
                series = frame.iloc[:, position]
                if (new := self.conformed(column, series)) is not series:
                    changed[position] = new
        return with_yes_no_target(_with_columns(frame, changed), self._target, self.positive_above)

    def read(self, path: Any, settings: Settings, given: Mapping[str, Any]) -> Source:
        """A file of new data. Of the `given` options, those that differ overrule what is known."""
        known = {column.name: column for column in self.columns}
        as_trained = {name: getattr(settings, name) for name in _SPELLINGS}
        options = {n: v for n, v in given.items() if n not in as_trained or v != as_trained[n]}
        if not self.knows_styles:
            known = {name: column for name, column in known.items() if column.levels}
            options = as_trained | options
        options["gaps"] = (*settings.gaps, *ReadOptions(options.get("gaps", ())).gaps)
        kinds = {n: kind for n, kind in declared_kinds(settings).items() if n not in known}
        source = read_source(
            path, ReadOptions(**options, kinds=kinds, columns=known, keep_empty_rows=True)
        )
        # What the file left as text must be judged in the style that it was read in.
        changed = {
            position: self.conformed(as_read, source.frame.iloc[:, position])
            for position, column, dtype in _found(self.columns, source.frame)
            if (as_read := source.settled.columns.get(column.name))
            and as_read.dtype
            and isinstance(dtype, pd.StringDtype)
        }
        return replace(source, frame=_with_columns(source.frame, changed)) if changed else source

    def conformed(self, column: Column, series: pd.Series) -> pd.Series:
        """One column of new data, or a refusal that names what does not fit."""
        if len(rows := column.unreadable(series)):
            if column.name not in self.lenient:
                if column.name == self.target:  # it is only carried through
                    return series
                raise conforming.refusal(column, series, rows)
            message = (
                f"{column.name!r} cannot be read in {counted(len(rows), 'row')}. Such a cell is a "
                "gap, as it was in the training table."
            )
            warnings.warn(message, NewDataWarning, stacklevel=4)
        return conforming.conformed(column, series)

    def warn_of_levels(self, column: Column, series: pd.Series) -> None:
        """Warn of unknown levels, unless the training table's rare ones would be as many."""
        if not (unseen := int(np.count_nonzero(column.encode(series) == UNSEEN))):
            return
        if share := self.rare_shares.get(column.name):
            from scipy.special import bdtrc

            if bdtrc(unseen - 1, len(series), share) > _BY_CHANCE:
                return
        level = "a rare or unseen level" if column.pooled else "an unseen level"
        message = f"{column.name!r} has {level} in {counted(unseen, 'row')}. It is kept as it is."
        warnings.warn(message, NewDataWarning, stacklevel=4)

    def with_trained_dtypes(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Repaired rows, with integers and booleans again where a gap had made floats of them."""
        whole = [c for c in self.columns if c.dtype[:3].lower() in ("int", "uin", "boo")]
        if not (whole and self.keeps_dtypes):
            return frame
        changed = {
            position: conforming.with_trained_dtype(column, frame.iloc[:, position])
            for position, column, dtype in _found(whole, frame)
            if str(dtype) != column.dtype
        }
        return _with_columns(frame, changed)

    def transform_spark(self, rows: "Rows") -> "Rows":
        from fitgate.gate.spark import with_yes_no_target
        from fitgate.repair.spark.reading import conformed

        rows = conformed(rows, self.columns, self.lenient, self.conformed)
        return with_yes_no_target(rows, self._target, self.positive_above)

    @classmethod
    def review(cls, findings: Iterable[Finding], draft: Draft) -> Iterator[Finding]:
        """The repair made gaps of unreadable cells, which is no answer to them."""
        yield from (found for found in draft.findings_before if found.check == UNREADABLE.name)
        yield from findings

    def restricted_to(self, names: Collection[str]) -> Self:
        columns = tuple(column for column in self.columns if column.name in names)
        lenient = tuple(name for name in self.lenient if name in names)
        shares = {name: share for name, share in self.rare_shares.items() if name in names}
        return replace(self, columns=columns, lenient=lenient, rare_shares=shares)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "columns": [column.to_state() for column in self.columns]}

    @classmethod
    def from_state(cls, decisions: tuple[Decision, ...], state: Mapping[str, Any]) -> Self:
        columns = tuple(map(Column.from_state, state["columns"]))
        return cls(decisions, **{**state, "columns": columns, "lenient": tuple(state["lenient"])})

    @property
    def _target(self) -> Column | None:
        return next((column for column in self.columns if column.name == self.target), None)


def _found(columns: Iterable[Column], frame: pd.DataFrame) -> Iterator[tuple[int, Column, object]]:
    """The position and the dtype of each of the columns that the frame has."""
    positions = {name: position for position, name in enumerate(column_names(frame))}
    dtypes = frame.dtypes.tolist()
    for column in columns:
        if (position := positions.get(column.name)) is not None:
            yield position, column, dtypes[position]


def _with_columns(frame: pd.DataFrame, changed: Mapping[int, pd.Series]) -> pd.DataFrame:
    if changed:
        frame = frame.copy(deep=False)
    for position, series in changed.items():
        frame.isetitem(position, series.array)
    return frame


def _with_output_type(
    column: Column, series: pd.Series, has_strays: bool, is_target: bool
) -> Column:
    """Text stays text only if any program would read it alike: plain numbers, and ISO dates."""
    if column.dtype or column.kind is Kind.CATEGORY or column.levels:
        return column
    style = column.style
    if column.kind is Kind.DATE:
        is_plain = dates.is_iso(style) or style.is_clock
        stays = not cells.holds_numbers(series) and is_plain and (style.is_clock or not has_strays)
    else:
        stays = conforming.is_plain(column, series) and not (has_strays or column.tick_box)
    if stays and not is_target:
        return column
    values = column.values(cells.distinct(series)[1])
    if stays and values.dropna().is_unique:  # or `1` and `1.0` would be two classes to a model
        return column
    if column.kind is Kind.DATE:
        return replace(column, dtype=str(values.dtype))
    if values.dtype.kind == "b":
        return replace(column, dtype="boolean")
    is_whole = values.dtype.kind in "iu" and column.step
    return replace(column, dtype="Int64" if is_whole else "float64")


def _reason(column: Column, described: Column, strays: int | None, changed: bool) -> str | None:
    name = column.name
    if strays:
        return f"Took {counted(strays, 'unreadable cell')} of {name!r} for a gap."
    if column.tick_box:
        return f"Read {name!r} as a tick box, in which an empty cell means no."
    if column.dtype != described.dtype:
        return f"Read the text of {name!r} as {column.kind}s."
    if changed and not column.style.gaps:
        return f"Spelled each level of {name!r} in its commonest way."
    return None
