"""Turns every feature into floats that any model takes, at a bounded width and of full rank."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, NamedTuple, Self

import numpy as np

from fitgate.core.decisions import Decision
from fitgate.remedies.select.elimination import dependent_losses
from fitgate.repair.draft import Draft
from fitgate.repair.steps.computing import Computing
from fitgate_expectations.engines.learning import labelled_sample
from fitgate_expectations.limits import FEWEST_SHARING_ROWS
from fitgate_expectations.stats.arrays import Floats
from fitgate_expectations.stats.collinearity.vif import inflate, measure_moments
from fitgate_expectations.table.columns import DAY, FEATURES, Column, Kind
from fitgate_expectations.wording import listed

#: A category becomes at most this many columns.
MOST_INDICATORS = 32
_MOST_RANKED_CELLS, _FEWEST_RANKED_ROWS = 10_000_000, 20_000
_LONGEST_LEVEL = 40
# What LightGBM and XGBoost refuse in a name.
_REFUSED = re.compile(r'[\x00-\x1f",:<\[\]{}]')


class Output(NamedTuple):
    """One column of floats.

    A number's gaps become `fill`. A category's column is 1 for the levels with these `codes`, or
    with `rest` for every other level, for unseen ones and for gaps.
    """

    name: str
    source: str
    codes: Sequence[int] = ()
    rest: bool = False
    fill: float = np.nan

    def of(self, values: Floats) -> Floats:
        """Its values, from those of its source."""
        if self.rest:
            return np.isin(values, self.codes, invert=True).astype(np.float64)
        if self.codes:
            return np.equal(values, self.codes[0]).astype(np.float64)
        return np.where(np.isnan(values), self.fill, values)


@dataclass(frozen=True, eq=False)
class Encode(Computing):
    """Numbers and flags stay, dates become days, and categories become indicators."""

    name = "encode"

    outputs: tuple[Output, ...] = ()

    @classmethod
    def fit(cls, draft: Draft) -> Self | None:
        if not draft.numeric:
            return None
        draft.remove_dropped()
        settings, table = draft.settings, draft.real_rows.in_memory(draft.profile.names)
        names = [name for name in table.names if name != settings.target]
        features = table.of_kind([name for name in names if name not in settings.ids], FEATURES)
        columns = [column.shareable() for column in table.columns(features)]
        values = _in_days(
            columns, {one.name: one.encode(table.series(one.name)) for one in columns}
        )
        planned = [
            output
            for column in columns
            for output in _outputs(column, values[column.name], fill=bool(settings.impute))
        ]
        redundant = _redundant(planned, values, settings.keep)
        kept = [output for at, output in enumerate(planned) if at not in redundant]
        outputs = _safely_named(kept, set(table.names))
        used = {output.source for output in outputs}
        decisions: list[Decision] = []
        for name in names:
            twins = [twin for at, twin in redundant.items() if planned[at].source == name]
            decisions += _decisions(name, outputs, twins)
        read = tuple(column for column in columns if column.name in used)
        return cls(tuple(decisions), read, outputs).applied_to(draft)

    @property
    def made(self) -> list[str]:
        return [output.name for output in self.outputs]

    def compute(self, values: dict[str, Floats]) -> list[Floats]:
        values = _in_days(self.columns, values)
        return [output.of(values[output.source]) for output in self.outputs]

    def state(self) -> dict[str, Any]:
        return super().state() | {"outputs": [list(output) for output in self.outputs]}

    @classmethod
    def from_state(cls, decisions: tuple[Decision, ...], state: Mapping[str, Any]) -> Self:
        outputs = tuple(Output(*output) for output in state["outputs"])
        return super().from_state(decisions, {**state, "outputs": outputs})


def _in_days(columns: Sequence[Column], values: dict[str, Floats]) -> dict[str, Floats]:
    return values | {one.name: values[one.name] / DAY for one in columns if one.kind is Kind.DATE}


def _outputs(column: Column, values: Floats, *, fill: bool) -> Iterator[Output]:
    """A category's commonest level is the reference, and has no column."""
    name = column.name
    if column.kind is not Kind.CATEGORY:
        yield Output(name, name, fill=float(np.nanmean(values)) if fill else np.nan)
        return
    sizes = np.bincount(values[values >= 0].astype(np.intp), minlength=len(column.levels))
    common = np.argsort(-sizes, kind="stable")[:MOST_INDICATORS]
    codes = common[sizes[common] >= FEWEST_SHARING_ROWS].tolist()
    for code in sorted(codes[1:]):
        yield Output(f"{name}={str(column.levels[code])[:_LONGEST_LEVEL]}", name, [code])
    if codes and sizes[codes].sum() < len(values):
        yield Output(f"{name}=(other)", name, codes, rest=True)


def _redundant(
    outputs: Sequence[Output], values: Mapping[str, Floats], keep: Collection[str]
) -> dict[int, str]:
    """The positions of the outputs that others determine, each with the source of one of those."""
    if not outputs:
        return {}
    most = max(_MOST_RANKED_CELLS // len(outputs), _FEWEST_RANKED_ROWS)
    rows = labelled_sample(np.zeros(len(values[outputs[0].source])), most)
    sample = {name: column[rows] for name, column in values.items()}
    design = np.array([output.of(sample[output.source]) for output in outputs]).T
    moments = measure_moments(design)
    left, found = np.flatnonzero(~np.isnan(moments.correlation.diagonal())), {}
    # An indicator goes before a number does, and a column to keep last of all.
    is_number = np.array([not output.codes for output in outputs])
    is_kept = np.array([output.source in keep for output in outputs])
    for spared in (is_number | is_kept, is_kept, np.zeros_like(is_kept)):
        relations = inflate(moments.subset(left)).relations
        if not len(relations):
            break
        for loss in dependent_losses(relations, spared[left]):
            found[int(left[loss.column])] = outputs[left[loss.rival]].source
        left = np.setdiff1d(left, list(found))
    return found


def _safely_named(outputs: Sequence[Output], names: Collection[str]) -> tuple[Output, ...]:
    """Names that are no other column's, even to a model that reads a space as an underscore."""
    taken: set[str] = set()
    named = []
    for output in outputs:
        stem = _REFUSED.sub("_", output.name)
        name = next(
            name
            for name in chain([stem], (f"{stem}_{number}" for number in count(2)))
            if name.replace(" ", "_") not in taken and (name == output.source or name not in names)
        )
        taken.add(name.replace(" ", "_"))
        named.append(output._replace(name=name))
    return tuple(named)


def _decisions(name: str, outputs: Sequence[Output], twins: Sequence[str]) -> Iterator[Decision]:
    """What became of one column. `twins` are the columns that determine a part of it."""
    made = [output.name for output in outputs if output.source == name]
    if made == [name]:
        return
    if made:
        reason = f"Encoded {name!r} as {listed(made)}."
    elif twins:
        reason = f"Left {name!r} out of the numeric output."
    else:
        reason = f"Left {name!r} out of the numeric output: a model could learn nothing from it."
    if twins:
        reason += f" What {listed(dict.fromkeys(twins))} and others say exactly is not said again."
    yield Decision(Encode.name, "drop_column", name, reason)
    for output in made:
        yield Decision(Encode.name, "add_column", output, f"Made {output!r} from {name!r}.")
