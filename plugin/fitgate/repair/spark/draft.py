"""A Spark DataFrame part-way through its repair. Each step only extends its plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame

from fitgate.core.decisions import Decision
from fitgate.core.settings import Settings
from fitgate.core.table import Table
from fitgate.gate.spark import is_gap
from fitgate.remedies.impute.base import Imputer
from fitgate.remedies.margins import spare_name
from fitgate.remedies.rebalance.quotas import class_decisions, class_quotas
from fitgate.remedies.rebalance.rebalancer import METHOD_NAMES
from fitgate.repair.draft import Draft, Replayable
from fitgate.repair.spark.filling import filled
from fitgate.repair.spark.resampling import COPY, resampled
from fitgate_expectations.checks.imbalance import class_counts
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.spark.profile import SparkProfile
from fitgate_expectations.engines.spark.rows import Rows
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.table.columns import ORDERED
from fitgate_expectations.table.frames import as_frame
from fitgate_expectations.wording import counted


class SparkDraft(Draft):
    """The draft of a Spark DataFrame. Rows have no positions there, so `filled` stays empty."""

    profile: SparkProfile
    real_rows: SparkProfile

    def __init__(self, table: Table, settings: Settings) -> None:
        profile = table.profile
        assert isinstance(profile, SparkProfile)
        _refuse_what_cannot_scale(profile, settings)
        super().__init__(table, settings)
        self._labelled = profile.rows

    @property
    def data(self) -> DataFrame:
        return self.profile.rows.data

    @property
    def row_origin(self) -> DataFrame:
        rows = self.profile.rows
        is_copy = f"{COPY} > 0" if COPY in rows.frame.columns else "false"
        marked = rows.frame.selectExpr("*", f"IF({is_copy}, 'copy', 'original') AS origin")
        return Rows(marked, {**rows.aliases, spare_name("origin", rows.aliases): "origin"}).data

    def drop_unlabelled(self, target: str) -> None:
        rows, (column,) = self.profile.rows, self.profile.columns([target])
        self._labelled = replace(rows, frame=rows.frame.where(~is_gap(rows, column)))
        self.profile = self.real_rows = self._changed(self._labelled)

    def narrow(self, names: Sequence[str]) -> None:
        shared = self.real_rows is self.profile
        self.profile = self.profile.narrowed(names)
        self.real_rows = self.profile if shared else self.real_rows.narrowed(names)

    def apply(self, step: Replayable) -> None:
        real, shared = self.real_rows, self.real_rows is self.profile
        self.profile = self._changed(step.transform_spark(self.profile.rows))
        self.real_rows = self.profile if shared else self._changed(step.transform_spark(real.rows))

    def impute(self, imputer: Imputer, predictors: Sequence[str]) -> list[Decision]:
        profile = self.profile
        sample, gaps = profile.in_memory(predictors), profile.gap_counts(predictors)
        imputer.fit(_with_a_gap_in(sample, gaps))
        notes = []
        if not profile.at_hand():
            means = profile.means(profile.of_kind(predictors, ORDERED))
            imputer.extend_to(profile.row_count, gaps, means)
            reason = (
                f"Fitted the imputer on a sample of {sample.row_count:,} of "
                f"{counted(profile.row_count, 'row')} (seed {profile.seed}), with the means of all."
            )
            notes.append(Decision("impute", "note", None, reason, count=sample.row_count))
        decisions: list[Decision] = imputer.decisions_
        if gappy := [d.column for d in decisions if d.action == "fill" and d.column]:
            self.profile = self.real_rows = self._changed(filled(profile.rows, imputer, gappy))
        return [*decisions, *notes]

    def resample(self, carried: Sequence[str]) -> list[Decision]:
        settings = self.settings
        target, method = settings.target, settings.rebalance
        assert target is not None and method is not None
        counts = class_counts(self.profile, target)
        quotas = class_quotas(counts, method, settings.ratio)
        if quotas != counts:
            ids = settings.ids if method == "over" else ()
            rows = resampled(self.profile.rows, self._labelled, target, quotas.values(), ids)
            self.profile = self._changed(rows)
            self.real_rows = self.real_rows if method == "over" else self.profile
        decisions: list[Decision] = []
        for label, before in counts.items():
            kept, invented = min(before, quotas[label]), max(0, quotas[label] - before)
            decisions += class_decisions(
                METHOD_NAMES[method], target, label, before, kept, invented
            )
        return decisions

    def _changed(self, rows: Rows) -> SparkProfile:
        return self.profile.changed(rows)


def _with_a_gap_in(sample: FrameProfile, gap_counts: Mapping[str, int]) -> pd.DataFrame:
    """Some columns of the sample. One whose few gaps it missed gets one, to be filled likewise."""
    sampled, positions = sample.gap_counts(list(gap_counts)), np.arange(sample.row_count)
    columns = {}
    for name, count in gap_counts.items():
        missed = count > 0 and not sampled[name]
        taken = pa.array(positions, mask=missed & (positions == 0))
        columns[name] = pa.array(sample.series(name)).take(taken)
    return as_frame(pa.table(columns))


def _refuse_what_cannot_scale(profile: SparkProfile, settings: Settings) -> None:
    searches = {
        'impute="knn"': (settings.impute == "knn", 'Use impute="bayesian" or "mean"'),
        "neighbors": (settings.impute == "bayesian" and settings.neighbors, "Leave it at 0"),
        'rebalance="smote"': (
            settings.rebalance == "smote",
            'Use rebalance="weights", "over" or "under"',
        ),
    }
    for option, (asked, alternative) in searches.items():
        if asked:
            raise FitgateError(
                f"{option} searches the table for each row's neighbours, which does not scale on "
                f"Spark. {alternative}."
            )
    if settings.method == "kendall":
        profile.correlations(profile.of_kind(profile.names, ORDERED)[:1], "kendall")
