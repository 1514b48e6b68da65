"""What all imputers share: a table becomes a float matrix, and only its gaps are written back."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fitgate.core.decisions import Decision
from fitgate.remedies.base import (
    Remedy,
    assemble,
    declared_kinds,
    like_input,
    name_order,
    named_columns,
)
from fitgate.remedies.margins import Margin, spare_name
from fitgate.remedies.rules import Rules, unbounded
from fitgate_expectations.errors import FitgateError, require_choice
from fitgate_expectations.stats.arrays import Floats, Mask
from fitgate_expectations.stats.matrices import column_groups
from fitgate_expectations.table.columns import FEATURES, UNSEEN, Column, Kind
from fitgate_expectations.table.kinds import describe
from fitgate_expectations.threads import in_threads
from fitgate_expectations.wording import counted


@dataclass(frozen=True)
class Encoded:
    """A table and its column-major `matrix`, which has a column for each of `columns_`.

    `positions` finds the fitted columns among `series`. `gaps` marks the cells that were missing.
    """

    frame: pd.DataFrame
    series: list[pd.Series]
    positions: dict[str, int]
    matrix: Floats
    gaps: Mask


class Imputer(TransformerMixin, Remedy, ABC):
    """The base of the imputers. A subclass supplies a model of the encoded matrix.

    In that matrix a gap is NaN, and a category is a code from 0, or `UNSEEN` for a new level. Its
    columns are sorted by name, so no model depends on the table's column order. Columns that are
    empty, identifiers or text are not in it.

    Attributes
    ----------
    columns_ : tuple of Column
        The matrix's columns.
    decisions_ : list of Decision
        What filling the training table does.
    """

    decisions_: list[Decision]
    _margins: tuple[Margin, ...]

    def __init__(
        self,
        *,
        categories: str = "level",
        add_indicator: bool = False,
        fill_columns: Iterable[Any] | None = None,
        kinds: Mapping[Any, str] | None = None,
        structural_gaps: Iterable[Any] | None = None,
    ) -> None:
        self.categories = categories
        self.add_indicator = add_indicator
        self.fill_columns = fill_columns
        self.kinds = kinds
        self.structural_gaps = structural_gaps

    @property
    @abstractmethod
    def _how(self) -> str:
        """Ends the sentence "Filled 3 gaps in 'age' ..."."""

    @abstractmethod
    def _fit_matrix(self, matrix: Floats) -> Sequence[Decision]:
        """Learn from the training matrix. Returns notes to record."""

    @abstractmethod
    def _fill_matrix(self, matrix: Floats, wanted: Mask) -> None:
        """Fill the gaps of the `wanted` columns in place. One left as NaN takes the centre."""

    @abstractmethod
    def _model_state(self) -> dict[str, Any]:
        """What `_fit_matrix` learned, as JSON values and NumPy arrays."""

    @abstractmethod
    def _restore_model(self, state: Mapping[str, Any]) -> None:
        """Take back what `_model_state` gave."""

    @property
    def holds_rows(self) -> bool:
        """Whether the fitted state contains rows of the training table."""
        return False

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn how to fill each column of `X`. `y` is never used."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """`fit` and `transform`, reading the cells once."""
        return self._transform(X, self._fit(X))

    def transform(self, X: Any) -> Any:
        """`X` with its gaps filled: the fitted columns in order, indicators, then any others."""
        return self._transform(X, self._encode(X))

    def extend_to(self, rows: int, gaps: Mapping[str, int], means: Mapping[str, float]) -> None:
        """After fitting on a sample, take on the whole table's means and its counts of gaps."""
        margins = {margin.column.name: margin for margin in self._margins}
        for name in margins.keys() & means.keys():
            margins[name] = replace(margins[name], centre=means[name] - margins[name].column.origin)
        self._margins = tuple(margins.values())
        self.decisions_ = [
            self._fill_decision(margins[d.column], gaps[d.column], rows)
            if d.action == "fill"
            else d
            for d in self.decisions_
            if d.column  # a count of the sample's empty rows would mislead
        ]

    def filled_cells(self, X: Any) -> pd.DataFrame:
        """Which cells `transform` fills: a boolean frame, with a column for each that it may."""
        encoded = self._encode(X)
        names = [column.name for column in self.columns_]
        cells = pd.DataFrame(encoded.gaps, index=encoded.frame.index, columns=names)
        filled = set(cells.columns[self._filled])
        return cells[[name for name in self.columns_in_ if name in filled]]

    def decisions_for(self, X: Any) -> list[Decision]:
        """What `transform` does to new data: its fills, unseen levels and empty rows."""
        return list(self._decide(self._encode(X)))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The input's names, then those of the indicators."""
        names = self._input_names(input_features)
        return np.array([*names, *self._indicators.values()], dtype=object)

    def to_state(self) -> dict[str, Any]:
        """The fitted imputer as nested dicts and lists of JSON scalars and NumPy arrays."""
        check_is_fitted(self)
        return {
            "params": {name: _storable(value) for name, value in self.get_params().items()},
            "input": self._columns_state(),
            "margins": [margin.to_state() for margin in self._margins],
            "filled": self._filled.tolist(),
            "indicators": self._indicators,
            "rules": self._rules.to_state(),
            "decisions": list(map(vars, self.decisions_)),
            "model": self._model_state(),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The imputer that `to_state` stored."""
        imputer = cls(**state["params"])
        imputer._restore_columns(state["input"])
        imputer._set_margins([Margin.from_state(m) for m in state["margins"]], state["filled"])
        imputer._indicators = dict(state["indicators"])
        columns, rules = imputer.columns_, state.get("rules")  # format 1 has none
        imputer._rules = Rules.from_state(columns, rules) if rules else Rules(columns)
        imputer.decisions_ = list(map(Decision.from_dict, state["decisions"]))
        imputer._restore_model(state["model"])
        return imputer

    def _fit(self, X: Any) -> Encoded:
        require_choice("categories", self.categories, ("level", "predict"))
        frame = self._learn_columns(X)
        names = self.columns_in_
        chosen = names if self.fill_columns is None else self.fill_columns
        to_fill = set(named_columns(chosen, names, "a column to fill"))
        series = [cells for _, cells in frame.items()]
        margins, left_out = self._measure(series, to_fill)
        self._set_margins(margins, [margin.column.name in to_fill for margin in margins])
        encoded = self._encode(X, series)
        if not margins:
            raise FitgateError(
                "Every column is empty, an identifier or text, so there is nothing to learn from. "
                "Fit on a table with observed features."
            )
        self._indicators = self._name_indicators(encoded.gaps)
        self._rules = Rules.learn(self.columns_, encoded.matrix.T, stored=True)
        notes = self._fit_matrix(encoded.matrix)
        self.decisions_ = [*left_out, *self._decide(encoded), *notes]
        return encoded

    def _transform(self, X: Any, encoded: Encoded) -> Any:
        if (encoded.gaps.any(axis=0) & self._predicted).any():
            encoded.matrix[encoded.gaps.all(axis=1)] = np.nan  # not even a gap's level is a clue
            wanted = self._predicted.copy()
            wanted[self._rules.governed] = True  # a rule needs all of its columns
            self._fill_matrix(encoded.matrix, wanted)
            self._keep_rules(encoded.matrix, encoded.gaps)
        completed = self._completed(encoded, encoded.matrix, encoded.gaps, self._rules.computed)
        if self._names_its_output():  # scikit-learn then allows no column beyond those named
            completed = completed.iloc[:, : len(encoded.positions) + len(self._indicators)]
        return like_input(X, completed)

    def _measure(
        self, table: Sequence[pd.Series], to_fill: set[str]
    ) -> tuple[list[Margin], list[Decision]]:
        kinds = declared_kinds(self.kinds, self.columns_in_)
        measure = Margin.measure if self.holds_rows else Margin.shareable

        def measured(name: str, series: pd.Series) -> Margin | Decision | None:
            named = series if series.name is name else series.rename(name)
            column = describe(named, kinds.get(name), screen=False)
            if column.kind not in FEATURES:
                return None
            values = column.encode(series)
            if not np.isnan(values).all():
                return measure(column, values, series, self.categories == "level")
            reason = f"Left {name!r} as it is, because it has no observed value to learn from."
            return Decision("impute", "note", name, reason, count=len(series))

        found = in_threads(measured, self.columns_in_, table, rows=len(table[0]))
        margins = [one for one in found if isinstance(one, Margin)]
        notes = [one for one in found if isinstance(one, Decision) and one.column in to_fill]
        return sorted(margins, key=lambda margin: name_order(margin.column.name)), notes

    def _set_margins(self, margins: Sequence[Margin], filled: Sequence[bool]) -> None:
        self._margins = tuple(margins)
        self.columns_: tuple[Column, ...] = tuple(margin.column for margin in margins)
        self._filled = np.array(filled, dtype=bool)
        self._predicted = self._filled & np.array([m.gap_level is None for m in margins], bool)
        given = () if self.structural_gaps is None else self.structural_gaps
        self._structural_names = named_columns(given, self.columns_in_, "one with structural gaps")
        self._structural = np.array([c.name in self._structural_names for c in self.columns_], bool)

    def _names_its_output(self) -> bool:
        own = getattr(self, "_sklearn_output_config", {})
        return bool(own.get("transform", get_config()["transform_output"]) != "default")

    def _keep_rules(self, matrix: Floats, gaps: Mask, *, drawn: bool = False) -> None:
        """Change the fills of `matrix` until they keep the rules. Draws may leave the range."""
        for j in np.flatnonzero(self._structural).tolist():
            matrix[gaps[:, j], j] = np.nan
        made_up = {j: gaps[:, j] & ~self._structural[j] for j in self._rules.governed}
        for j, rows in made_up.items():
            if rows.any():
                margin, fills = self._margins[j], matrix[rows, j]
                fills[np.isnan(fills)] = margin.centre
                matrix[rows, j] = fills if drawn else fills.clip(margin.lowest, margin.highest)
        self._rules.enforce({j: matrix[:, j] for j in made_up}, made_up)

    def _name_indicators(self, gaps: Mask) -> dict[str, str]:
        wanted = gaps.any(axis=0) & self._filled & (self._structural | bool(self.add_indicator))
        had_gaps = {self.columns_[j].name for j in np.flatnonzero(wanted)}
        taken = set(self.columns_in_)
        marked = (name for name in self.columns_in_ if name in had_gaps)
        return {name: spare_name(f"{name}_was_missing", taken) for name in marked}

    def _encode(self, X: Any, series: list[pd.Series] | None = None) -> Encoded:
        """`series` are the columns of `X`, if they are at hand."""
        check_is_fitted(self, "columns_")
        frame, positions = self._find_columns(X, (column.name for column in self.columns_))
        series = series or [cells for _, cells in frame.items()]
        matrix = np.empty((len(frame), len(self._margins)), order="F")
        gaps = np.empty(matrix.shape, bool, order="F")

        def read(some: slice) -> None:
            for margin, out in zip(self._margins[some], matrix.T[some], strict=True):
                out[:] = margin.read(series[positions[margin.column.name]])
            np.putmask(matrix.T[some], np.isinf(matrix.T[some]), np.nan)
            np.isnan(matrix.T[some], out=gaps.T[some])

        in_threads(read, column_groups(*matrix.shape))
        for j, margin in enumerate(self._margins):
            if margin.gap_level is not None:
                matrix[gaps[:, j], j] = margin.gap_code
        return Encoded(frame, series, positions, matrix, gaps)

    def _completed(
        self, encoded: Encoded, filled: Floats, unwritten: Mask, beyond_range: Collection[int]
    ) -> pd.DataFrame:
        """The encoded table with its `unwritten` gaps from `filled`, a matrix of the same shape.

        Only the columns `beyond_range` may take values outside their margin's.
        """
        frame, gaps = encoded.frame, encoded.gaps
        cells: list[Any] = list(encoded.series)

        def write(j: int) -> None:
            margin, rows = self._margins[j], np.flatnonzero(unwritten[:, j])
            position = encoded.positions[margin.column.name]
            margin = unbounded(margin, cells[position]) if j in beyond_range else margin
            cells[position] = margin.write(cells[position], rows, filled[rows, j])

        in_threads(write, np.flatnonzero(unwritten.any(axis=0) & self._filled), rows=len(frame))
        fitted = list(encoded.positions.values())
        order = fitted + sorted(set(range(len(cells))).difference(fitted))
        cells, labels = [cells[position] for position in order], frame.columns.take(order)
        if self._indicators:
            at = {column.name: j for j, column in enumerate(self.columns_)}
            end = len(fitted)
            cells[end:end] = [gaps[:, at[name]].astype(np.int8) for name in self._indicators]
            labels = pd.Index([*labels[:end], *self._indicators.values(), *labels[end:]])
        return assemble(cells, labels, frame.index)

    def _decide(self, encoded: Encoded) -> Iterator[Decision]:
        counts = [int(np.count_nonzero(gaps)) for gaps in encoded.gaps.T]
        for j in sorted(range(len(counts)), key=lambda j: encoded.positions[self.columns_[j].name]):
            margin, name = self._margins[j], self.columns_[j].name
            if counts[j] and self._filled[j]:
                yield self._fill_decision(margin, counts[j], len(encoded.frame))
            if margin.column.kind is Kind.CATEGORY and not margin.column.pooled:
                unseen = int(((encoded.matrix[:, j] == UNSEEN) & ~encoded.gaps[:, j]).sum())
                if unseen:
                    reason = f"Kept {counted(unseen, 'cell')} of {name!r} with an unseen level."
                    yield Decision("impute", "note", name, reason, count=unseen)
            if name in self._indicators:
                reason = f"Added {self._indicators[name]!r}, which is 1 where {name!r} had a gap."
                yield Decision("impute", "add_column", self._indicators[name], reason)
        if counts and (empty := int(encoded.gaps.all(axis=1).sum())):
            reason = (
                f"{counted(empty, 'row')} had every feature missing, so the fills there come from "
                "each column's margin alone."
            )
            yield Decision("impute", "note", None, reason, count=empty)

    def _fill_decision(self, margin: Margin, gaps: int, rows: int) -> Decision:
        name, level = margin.column.name, margin.gap_level
        how = self._how if level is None else f"with {level!r}, a level of its own"
        if level is None and name in self._structural_names:
            how = "with one constant, since a gap there means that the row has none"
        reason = f"Filled {counted(gaps, 'gap')} in {name!r} ({gaps / rows:.1%}) {how}."
        return Decision("impute", "fill", name, reason, "missing_share", gaps / rows, count=gaps)


def _storable(option: Any) -> Any:
    """An option as a JSON value. A random generator has none, and is stored as None."""
    if isinstance(option, Mapping):
        return {str(label): str(kind) for label, kind in option.items()}
    if isinstance(option, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(option, Iterable) and not isinstance(option, str):
        return [str(label) for label in option]
    return option.item() if isinstance(option, np.generic) else option
