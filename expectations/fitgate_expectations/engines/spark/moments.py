"""Pearson's correlation and what VIF needs, from sums over every row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object
from pyspark.sql import DataFrame

from fitgate_expectations.engines.spark.jobs import (
    Batches,
    encode,
    encoded_blocks,
    opened,
    tables,
    total,
)
from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.engines.spark.sample import SampleProfile
from fitgate_expectations.stats.arrays import Floats, Ints, is_constant
from fitgate_expectations.stats.collinearity.correlation import Correlations, PairSums
from fitgate_expectations.stats.collinearity.dependence import EXACT, relations_despite_gaps
from fitgate_expectations.stats.collinearity.vif import Moments, correlation_despite_gaps
from fitgate_expectations.stats.matrices import count_shared
from fitgate_expectations.stats.normal.em import (
    SAMPLED_ROWS_PER_COLUMN,
    NormalEstimate,
    Sums,
    estimate_normal,
    expect,
    maximise,
)
from fitgate_expectations.table.columns import Column

# Three steps of EM, a leap, and a step that checks it.
_PASSES = 5


@dataclass(frozen=True)
class Summed:
    """The sums of each pair of ordered columns, taken as `(value - centre) * scale`."""

    rows: Rows
    columns: Sequence[Column]
    centre: Floats
    scale: Floats
    sums: PairSums

    @classmethod
    def measure(cls, rows: Rows, sample: SampleProfile, names: Sequence[str]) -> "Summed":
        """One pass. The sample only says about where the values lie, to spare their digits."""
        columns = sample.columns(names)
        known = [column.encode(sample.evidence(column.name)) for column in columns]
        centre = np.array([np.nanmedian(values) for values in known])
        scale = 1 / np.array([np.nanmax(values) / 2 - np.nanmin(values) / 2 for values in known])
        sums = _one_pass(rows, columns, lambda block: PairSums.of((block - centre) * scale))
        return cls(rows, columns, centre, scale, sums)

    def subset(self, positions: Sequence[int]) -> "Summed":
        """The sums of some columns."""
        columns, at = [self.columns[position] for position in positions], list(positions)
        sums = PairSums(*(matrix[np.ix_(at, at)] for matrix in vars(self.sums).values()))
        return Summed(self.rows, columns, self.centre[at], self.scale[at], sums)

    @property
    def means(self) -> Floats:
        """Each column's mean."""
        return self._shared_means().diagonal().copy()

    def pearson(self) -> Correlations:
        """The correlations. Pairs that lie far from their columns' centres take one more pass."""
        matrix, cancelled = self.sums.pearson()
        if len(cancelled):
            means, scale = self._shared_means(), self.scale
            pairs = [(pair, means[pair, pair[::-1]], scale[pair]) for pair in cancelled]
            again = _one_pass(self.rows, self.columns, partial(_PairsAlone.of, pairs=pairs))
            first, second = cancelled.T
            matrix[first, second] = matrix[second, first] = again.correlations()
        return Correlations.tidied(matrix, self.sums.shared)

    def moments(self, sample: SampleProfile, row_count: int) -> Moments:
        """With gaps, EM settles on the sample, and then takes a fixed number of passes.

        Dependences are sought in the sample too.
        """
        shared = self.sums.shared
        if (shared == row_count).all():
            return Moments(self.pearson().matrix, shared, row_count)
        centre = self.means
        spread = np.sqrt(self.sums.variances().diagonal() / shared.diagonal()) / self.scale
        known = (column.encode(sample.evidence(column.name)) for column in self.columns)
        extremes = np.array([np.nanmax(abs(v - c)) for v, c in zip(known, centre, strict=True)])
        extremes /= spread
        with encoded_blocks(self.rows, self.columns) as blocks:
            drawn = sample.matrix([column.name for column in self.columns])
            drawn = (_with_sparse_rows(drawn, blocks, shared) - centre) / spread

            def expectation(mean: Floats, precision: Floats) -> Sums:
                sums: Sums = _added(
                    blocks, lambda block: expect(block, mean, precision, centre, spread, extremes)
                )
                return sums

            def fit(ridge: float, **limits: Any) -> NormalEstimate:
                sampled_ridge = ridge * len(drawn) / row_count
                start = estimate_normal(drawn, ridge=sampled_ridge, extrapolate=False, **limits)
                # A rare flag may not vary in the sample.
                unseen = np.diag(start.covariance.diagonal() == 0)
                start = start._replace(covariance=start.covariance + unseen)
                passes: dict[str, Any] = {"tolerance": 0, "max_iterations": _PASSES}
                return maximise(expectation, len(centre), ridge=ridge, start=start, **passes)

            def relations(estimate: Floats) -> Floats:
                return _holding_everywhere(
                    relations_despite_gaps(drawn, estimate), drawn, blocks, centre, spread
                )

            correlation = correlation_despite_gaps(fit, (row_count, len(centre)), relations)
            return Moments(correlation, shared, row_count)

    def _shared_means(self) -> Floats:
        """The mean of each row's column, on the rows that it shares with each other column."""
        with np.errstate(invalid="ignore"):
            means: Floats = self.sums.sums / self.sums.shared / self.scale[:, None]
        return means + self.centre[:, None]


@dataclass(frozen=True)
class _PairsAlone:
    """The sums and extremes of some pairs, each about its own means on its shared rows."""

    sums: Sequence[PairSums]
    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, block: Floats, pairs: Sequence[tuple[Any, Floats, Floats]]) -> "_PairsAlone":
        sums, lowest, highest = [], [], []
        for pair, means, scale in pairs:
            values = block[:, pair]
            values = values[~np.isnan(values).any(axis=1)]
            sums.append(PairSums.of((values - means) * scale))
            lowest.append(values.min(axis=0, initial=np.inf))
            highest.append(values.max(axis=0, initial=-np.inf))
        return cls(sums, np.array(lowest), np.array(highest))

    def __add__(self, other: "_PairsAlone") -> "_PairsAlone":
        return _PairsAlone(
            [ours + theirs for ours, theirs in zip(self.sums, other.sums, strict=True)],
            np.minimum(self.lowest, other.lowest),
            np.maximum(self.highest, other.highest),
        )

    def correlations(self) -> list[float]:
        return [
            np.nan if any(map(is_constant, lowest, highest)) else sums.pearson()[0][0, 1]
            for sums, lowest, highest in zip(self.sums, self.lowest, self.highest, strict=True)
        ]


def _one_pass(rows: Rows, columns: Sequence[Column], summarise: Callable[[Floats], Any]) -> Any:
    def summaries(batches: Batches) -> Iterator[Any]:
        return (summarise(encode(table, columns)) for table in tables(batches))

    return total(rows.measured([column.name for column in columns]), summaries)


def _added(blocks: DataFrame, summarise: Callable[[Floats], Any]) -> Any:
    return total(blocks, lambda batches: (summarise(block) for _, block in opened(batches)))


def _with_sparse_rows(drawn: Floats, blocks: DataFrame, shared: Ints) -> Floats:
    """The sample, with more rows of each pair of columns that it holds too seldom to start EM."""
    wanted = SAMPLED_ROWS_PER_COLUMN * len(shared)
    thin = count_shared(drawn.T, len(drawn)) < np.minimum(min(wanted, len(drawn) / 10), shared)
    if not thin.any():
        return drawn
    rates = np.where(thin, wanted / np.maximum(shared, 1), 0.0)

    def chosen(block: Floats) -> list[Floats]:
        observed = ~np.isnan(block)
        rate = np.zeros(len(block))
        for column in np.flatnonzero(thin.any(axis=0)):
            rows = observed[:, column]
            rate[rows] = np.maximum(rate[rows], (observed[rows] * rates[column]).max(axis=1))
        # By a hash of its cells, a row's chance does not depend on where it lies.
        chances = hash_pandas_object(pd.DataFrame(block), index=False).to_numpy() / 2.0**64
        return [block[chances < rate]]

    return np.asfortranarray(np.vstack([drawn, *_added(blocks, chosen)]))


def _holding_everywhere(
    relations: Floats, drawn: Floats, blocks: DataFrame, centre: Floats, spread: Floats
) -> Floats:
    """Those of the sample's exact relations that no row of the table breaks."""
    if not len(relations):
        return relations
    constants = np.nanmean(_weighted_sums(drawn, relations), axis=0)

    def misses(block: Floats) -> Floats:
        deviations = _weighted_sums((block - centre) / spread, relations) - constants
        return np.array([np.nansum(deviations**2, axis=0), (~np.isnan(deviations)).sum(axis=0)])

    squares, counts = _added(blocks, misses)
    return np.asarray(relations[squares <= EXACT * counts * (relations**2).max(axis=1)])


def _weighted_sums(values: Floats, relations: Floats) -> Floats:
    """Each relation's sum on each row, or NaN where one of its own columns has a gap."""
    return np.array([values[:, weights != 0] @ weights[weights != 0] for weights in relations]).T
