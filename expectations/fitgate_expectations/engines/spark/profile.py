"""Answers the checks' questions about a Spark DataFrame."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.profile import InfiniteCells, Profile, UnreadableCells
from fitgate_expectations.engines.spark import counts
from fitgate_expectations.engines.spark.jobs import tables, total
from fitgate_expectations.engines.spark.moments import Summed
from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.engines.spark.sample import SampleProfile, draw, sample_size
from fitgate_expectations.engines.spark.spearman import spearman
from fitgate_expectations.engines.spark.survey import Survey, Tally
from fitgate_expectations.engines.tallies import SPARE_VALUES
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.findings import Verdict
from fitgate_expectations.limits import require_size
from fitgate_expectations.stats.collinearity.correlation import Correlations
from fitgate_expectations.stats.collinearity.vif import Moments
from fitgate_expectations.stats.rows.duplicates import Duplicates
from fitgate_expectations.table.cells import Level
from fitgate_expectations.table.columns import Column, Kind
from fitgate_expectations.table.conventions import Conventions


class SparkProfile(Profile):
    """The profile of rows that are keyed with `seed`. No job runs until something is asked.

    A table that is no larger than the reference sample is judged on the driver, where it then is.
    """

    def __init__(
        self,
        rows: Rows,
        kinds: Mapping[str, str] | None,
        seed: int,
        conventions: Conventions | None = None,
    ) -> None:
        require_size(0, len(rows.aliases))
        super().__init__(list(rows.aliases), kinds, conventions)
        self.rows, self.seed = rows, seed
        self._sample_was_lent = False

    def narrowed(self, names: Sequence[str]) -> Self:
        """The profile of some columns, which keeps what is known of them."""
        narrow = copy(self)
        narrow.names, narrow.rows = tuple(names), self.rows.narrowed(names)
        return narrow

    def changed(self, rows: Rows) -> "SparkProfile":
        """The profile of this table after a step of its repair, whose columns keep their kinds."""
        roles = Conventions(target=self.conventions.target)
        return SparkProfile(rows, self.settled_kinds(self.names), self.seed, roles)

    @cached_property
    def row_count(self) -> int:
        return self.rows.frame.count()

    def judged(self, judge: Callable[[Profile], Verdict]) -> Verdict:
        self._sample_was_lent = False
        verdict = judge(self)
        if self.at_hand():
            return verdict
        sample = {
            "rows": self._sample.row_count,
            "table_rows": self.row_count,
            "seed": self.seed,
            "used_for": "values" if self._sample_was_lent else "kinds",
        }
        return replace(verdict, details={**verdict.details, "sample": sample})

    def at_hand(self) -> FrameProfile | None:
        return self._sample if self._sampled_share >= 1 else None

    def in_memory(self, names: Sequence[str]) -> FrameProfile:
        self._sample_was_lent = True
        return self._sample

    def columns(self, names: Sequence[str]) -> tuple[Column, ...]:
        return self._sample.columns(names)

    def gap_counts(self, names: Sequence[str]) -> dict[str, int]:
        return {name: self._tallies[name].gaps for name in names}

    def infinite_cells(self, names: Sequence[str]) -> dict[str, InfiniteCells]:
        counts = {name: self._tallies[name].infinite for name in names}
        return {name: InfiniteCells(count, None) for name, count in counts.items() if count}

    def unreadable_cells(self, names: Sequence[str]) -> dict[str, UnreadableCells]:
        return {
            name: UnreadableCells(
                tally.unreadable, pd.DataFrame({"column": name, "value": tally.examples})
            )
            for name in names
            if (tally := self._tallies[name]).unreadable
        }

    def gap_patterns(self, names: Sequence[str], most: int) -> list[tuple[tuple[str, ...], int]]:
        if whole := self.at_hand():
            return whole.gap_patterns(names, most)
        return counts.gap_patterns(self.rows, self.columns(names), most)

    def duplicates(self, names: Sequence[str], target: str | None) -> Duplicates:
        if whole := self.at_hand():
            return whole.duplicates(names, target)
        label = None if target is None else self._sample.column(target)
        return counts.duplicates(self.rows, self.columns(names), label)

    def level_counts(self, name: str, most: int) -> dict[Level, int] | None:
        sampled = self._sample.level_counts(name, most)
        if sampled is None or self.at_hand():
            return sampled
        key, limit = ("value counts", name), most + SPARE_VALUES
        found = self._cache.get(key) or counts.value_counts(self.rows, name, limit)
        if key not in self._cache and len(found.rows) == limit:
            return None
        return self.once(key, lambda: found).levels(self._sample.column(name), most)

    def correlations(self, names: Sequence[str], method: str) -> Correlations:
        if self.at_hand() or not names:
            return self._sample.correlations(names, method)
        if method == "kendall":
            raise FitgateError(
                f"Kendall's tau cannot be merged across executors, and this table has over "
                f'{sample_size(self.rows):,} rows. Use method="spearman", which also ranks.'
            )
        if method == "pearson":
            return self._pairwise(method, names, lambda: self._summed(names).pearson())
        gaps = self.gap_counts(names)
        return self._pairwise(
            method, names, lambda: spearman(self.rows, self._sample, gaps, self.row_count)
        )

    def moments(self, names: Sequence[str]) -> Moments:
        if self.at_hand() or not names:
            return self._sample.moments(names)
        return self.once(
            ("moments", *names), lambda: self._summed(names).moments(self._sample, self.row_count)
        )

    def means(self, names: Sequence[str]) -> dict[str, float]:
        """The mean of each ordered column, over all rows."""
        means = self._summed(names).means if names else np.empty(0)
        origins = [column.origin for column in self.columns(names)]
        return dict(zip(names, (means + origins).tolist(), strict=True))

    def _summed(self, names: Sequence[str]) -> Summed:
        return self._pairwise("sums", names, lambda: Summed.measure(self.rows, self._sample, names))

    @cached_property
    def _sampled_share(self) -> float:
        return sample_size(self.rows) / self.row_count

    @cached_property
    def _drawn(self) -> dict[str, pa.ChunkedArray]:
        return dict(zip(self.names, draw(self.rows, self._sampled_share).columns, strict=True))

    @cached_property
    def _surveyed(self) -> dict[str, tuple[Tally, pa.Array]]:
        survey = self._survey(self.names, Survey.of)
        return dict(zip(self.names, zip(survey.tallies, survey.extremes, strict=True), strict=True))

    @cached_property
    def _tallies(self) -> dict[str, Tally]:
        """The survey's tallies, and those of one more pass over whatever must be read first."""
        tallies = {name: self._surveyed[name][0] for name in self.names}
        columns = [
            column
            for column in self.columns(self.names)
            if column.style.gaps
            or column.tick_box
            or self._drawn[column.name].type in (pa.string(), pa.large_string())
            or (column.kind is Kind.DATE and not column.dtype)
        ]
        if names := [column.name for column in columns]:
            typed = self._survey(names, partial(Survey.of_typed, columns))
            tallies.update(zip(names, typed.tallies, strict=True))
        return tallies

    def _survey(self, names: Sequence[str], of: Callable[[pa.Table], Survey]) -> Survey:
        if self._sampled_share >= 1:
            return of(pa.table({name: self._drawn[name] for name in names}))
        survey: Survey = total(self.rows.measured(names), lambda batches: map(of, tables(batches)))
        return survey

    @cached_property
    def _sample(self) -> SampleProfile:
        drawn = pa.table({name: self._drawn[name] for name in self.names})
        extremes = [self._surveyed[name][1] for name in self.names]
        return SampleProfile(
            drawn, extremes, self.kinds, self.conventions, self.rows, self.row_count
        )
