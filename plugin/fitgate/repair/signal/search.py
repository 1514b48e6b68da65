"""Finds the fewest residuals and gap indicators that give a model back what a repair cost it."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from fitgate.core.settings import Settings
from fitgate.repair.signal.residuals import Basis, Residual
from fitgate.repair.signal.trial import Input, Inputs, Trial
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.stats.collinearity.dependence import factor
from fitgate_expectations.stats.compute.blas import serial_blas
from fitgate_expectations.stats.target.features import standardised
from fitgate_expectations.table.columns import ORDERED

#: A smaller loss is not worth a departure from the published method.
LEAST_LOSS = 0.01
#: Once it has been left, a model is brought back to within this of what can be had.
CLOSE_ENOUGH = 0.005
_LEAST_MISSED = 0.05
# Among more columns, residuals are too dear to compute before a loss shows.
_MOST_CHEAP_COLUMNS = 100
_MOST_RESIDUALS = 40
_MOST_FITTED_CELLS, _FEWEST_FITTED_ROWS = 500_000, 5000
# The F statistic from which a column is plainly of use to a linear model.
_PLAIN_GAIN = 8.0
_MOST_HALVINGS = 3


class Candidate(NamedTuple):
    """A residual, and its values on the trial's rows."""

    residual: Residual
    sample: Input


@serial_blas()
def fewest_residuals(
    trial: Trial,
    table: FrameProfile,
    kept: Inputs,
    dropped: Inputs,
    taken: Collection[str],
    settings: Settings,
) -> list[Candidate]:
    """The residuals of `dropped` columns to add to `kept`. Each may rest on earlier ones."""
    looks_further = trial.merits and len(kept) <= _MOST_CHEAP_COLUMNS
    if not (dropped and (looks_further or trial.falls_short(kept, trial.before, LEAST_LOSS))):
        return []
    in_order = {name: dropped[name] for name in _best_first(trial, kept, dropped)}
    candidates = _candidates(trial, table, kept, in_order, {*taken, *table.names}, settings)

    def with_first(count: int) -> Inputs:
        return {**kept, **{one.residual.name: one.sample for one in candidates[:count]}}

    # What not even all of them bring back was lost elsewhere.
    rivals = (trial.before, with_first(len(candidates)))
    # Where residuals show the trees much that they missed, a stronger model would have found some.
    old, best = (trial.score("trees", one) for one in rivals)
    missed = best.value - old.value if best.leads(old, _LEAST_MISSED) else 0.0
    if not (missed or trial.falls_short(kept, trial.before, LEAST_LOSS)):
        return []

    def is_enough(model: str, count: int) -> bool:
        reached = trial.score(model, with_first(count))
        if missed and model == "trees":
            return reached.is_near(best, missed / 2)
        return any(reached.is_near(trial.score(model, one), CLOSE_ENOUGH) for one in rivals)

    low = bisect_left(range(len(candidates)), True, key=lambda count: is_enough("linear", count))
    high = low if is_enough("trees", low) else len(candidates)
    for _ in range(_MOST_HALVINGS):  # trees are dear, and the first few residuals matter most
        if high - low > 1:
            middle = low + max(1, (high - low) // 3)
            low, high = (low, middle) if is_enough("trees", middle) else (middle, high)
    return candidates[:high]


@serial_blas()
def telling_gaps(trial: Trial, names: Sequence[str]) -> tuple[list[str], float]:
    """The fewest of some columns whose gaps a linear model must be shown, and its loss if not."""
    filled, marks = dict(trial.before), {}
    for name in names:
        values = trial.before[name].values
        if 0 < (gaps := np.isnan(values)).sum() < len(gaps):
            filled[name] = trial.input(np.where(gaps, np.nanmean(values), values))
            marks[name] = trial.input(1.0 * gaps)
    goal = trial.score("linear", trial.before)
    if not goal.leads(trial.score("linear", filled), LEAST_LOSS):
        return [], 0.0
    in_order = _best_first(trial, filled, marks)

    def is_enough(count: int) -> bool:
        unfilled = {name: trial.before[name] for name in in_order[:count]}
        return trial.score("linear", filled | unfilled).is_near(goal, CLOSE_ENOUGH)

    count = bisect_left(range(len(in_order)), True, key=is_enough)
    return in_order[:count], trial.loss("linear", filled, trial.before)


def _candidates(
    trial: Trial,
    table: FrameProfile,
    kept: Inputs,
    dropped: Inputs,
    taken: Collection[str],
    settings: Settings,
) -> list[Candidate]:
    if not (ordered := table.of_kind(list(kept), ORDERED)):
        return []
    most = max(_MOST_FITTED_CELLS // (len(ordered) + len(dropped)), _FEWEST_FITTED_ROWS)
    random = np.random.default_rng(settings.seed)
    rows = random.choice(table.row_count, min(table.row_count, most), replace=False)
    limits = settings.correlation_threshold, settings.vif_threshold
    basis = Basis({name: table.values(name)[rows] for name in ordered}, *limits)
    samples = {name: one.values for name, one in {**kept, **dropped}.items()}
    found = []
    for name in dropped:
        if residual := basis.add(name, table.values(name)[rows], taken):
            samples[residual.name] = residual.of(samples, fill=bool(settings.impute))
            found.append(Candidate(residual, trial.input(samples[residual.name])))
    return found


def _best_first(trial: Trial, kept: Inputs, dropped: Inputs) -> list[str]:
    """First those that add most to a linear model, one at a time, and then the trees' choice."""
    gains = trial.gains(trial.before)
    names = sorted(gains.keys() & set(dropped), key=lambda name: (-gains[name], name))
    if not names:
        return []
    truth = trial.outcome.matrix
    terms = [term for _, one in sorted(trial.picked(kept).items()) for term in one.terms()]
    own = [dropped[name].feature.sample for name in names]
    columns = np.vstack([standardised(np.array([*terms, *own])), (truth - truth.mean(axis=0)).T])
    scatter, start = columns @ columns.T, len(terms)
    across = scatter[:start, start:]
    left = scatter[start:, start:] - across.T @ factor(scatter[:start, :start]).precision @ across
    count, first = len(names), []
    for _ in range(min(count, _MOST_RESIDUALS)):
        spreads = left.diagonal()[:count]
        adds = (left[:count, count:] ** 2).sum(axis=1) / np.where(spreads > 1e-9, spreads, np.inf)
        best = int(adds.argmax())
        if adds[best] * len(truth) <= _PLAIN_GAIN * left.diagonal()[count:].sum():
            break
        first.append(names[best])
        left = left - np.outer(left[best], left[best]) / left[best, best]
    return list(dict.fromkeys([*first, *names]))[:_MOST_RESIDUALS]
