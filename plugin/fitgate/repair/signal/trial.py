"""Scores sets of columns with a linear and a tree model, held out, on one sample of rows."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from fitgate.repair.signal.scores import AUC, R_SQUARED, STANDARD_ERRORS, Score, metric_for, score
from fitgate_expectations.engines.frame import FrameProfile
from fitgate_expectations.engines.learning import MOST_CLASSES
from fitgate_expectations.stats.arrays import Floats, Ints
from fitgate_expectations.stats.target.features import Feature, Outcome
from fitgate_expectations.stats.target.linear import LinearModel
from fitgate_expectations.stats.target.trees import TreeModel
from fitgate_expectations.table.columns import FEATURES, Kind

MODELS = ("linear", "trees")
_MOST_ROWS, _FEWEST_ROWS = 4000, 20
# Rare classes are looked for among this many rows.
_MOST_SEARCHED_ROWS = 100_000
# A linear model's cost grows with the cube of its terms: two for a number, and one for a level.
_MOST_TERMS, _MOST_LEVEL_TERMS = 300, 32
_SORTING_COLUMNS = 12
_MOST_TRIES = 24


class Input:
    """One column on a trial's rows: first those to fit on, then those that screen a wide table."""

    def __init__(self, values: Floats, levels: int, fitted: int) -> None:
        self.values, self.levels, self._fitted = values, levels, fitted

    @cached_property
    def feature(self) -> Feature:
        """The column as the models read it."""
        return Feature(self.values, np.arange(self._fitted), is_category=bool(self.levels))

    def terms(self) -> list[Floats]:
        """What a linear model makes of it."""
        return self.feature.linear_terms(None, raw=True, most_levels=_MOST_LEVEL_TERMS)

    def explains(self, truth: Floats) -> float:
        """How much of the screening rows' centred target it accounts for, beyond chance."""
        values = self.values[self._fitted :]
        seen = ~np.isnan(values)
        values, truth = values[seen], truth[seen]
        if self.levels and len(values):
            _, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
            between = sum((np.bincount(codes, one) ** 2 / sizes).sum() for one in truth.T)
            return float(between - (len(sizes) - 1) * (truth**2).sum() / len(values))
        values = values - values.sum() / max(len(values), 1)
        return float(((values @ truth) ** 2).sum() / (values @ values or 1))


Inputs = Mapping[str, Input]


class Trial:
    """One sample of labelled rows, and the scores of every set of columns tried on it.

    Attributes
    ----------
    table : FrameProfile
        The table before selection. The sample is the same positions of any later one.
    metric : str
        "accuracy", "AUC" or "R²".
    outcome : Outcome
        The target of the rows that are scored.
    before, after : mapping of str to Input
        The features that the table came with, and those that the repair has left so far.
    merits : mapping of str to float, or None
        What each column is worth to the trees, once the target has had a say in the repair.
    """

    def __init__(
        self,
        table: FrameProfile,
        names: Sequence[str],
        rows: Ints,
        truth: Outcome,
        metric: str,
        seed: int,
    ) -> None:
        self.table, self.metric, self._rows, self._seed = table, metric, rows, seed
        # Columns that are picked on the rows that score them would look better than they are.
        is_wide = _terms(len(one.levels) for one in table.columns(names)).sum() > _MOST_TERMS
        self._fitted = len(rows) - is_wide * len(rows) // 3
        self.outcome = Outcome(truth.values[: self._fitted], truth.class_count)
        self._screening = (truth.matrix - truth.matrix.mean(axis=0))[self._fitted :]
        self._rounds = 8 * min(_MOST_ROWS // len(rows), 4)
        self._relevance: dict[Input, float] = {}
        self._scores: dict[tuple[str, frozenset[Input]], Score] = {}
        self._gains: dict[frozenset[Input], dict[str, float]] = {}
        self.before: Inputs = {}
        self.before = self.inputs(table, names)
        self.after: Inputs = self.before
        self.merits: Mapping[str, float] | None = None

    @classmethod
    def of(
        cls, table: FrameProfile, names: Sequence[str], target: str, has_classes: bool, seed: int
    ) -> Self | None:
        """The trial of some features, unless the rows are too few or the target does not vary."""
        names, random = sorted(table.of_kind(names, FEATURES)), np.random.default_rng(seed)
        labels, count = table.values(target), table.row_count
        rows: Ints = random.choice(count, min(count, _MOST_SEARCHED_ROWS), replace=False)
        if count <= _MOST_ROWS:  # the same rows in any order, as on Spark, give the same answer
            keys = [table.values(name) for name in (*names[:_SORTING_COLUMNS], target)]
            rows = np.lexsort(keys)[rows]
        rows, metric = rows[~np.isnan(labels[rows])], R_SQUARED
        if has_classes and len(rows):
            rows, metric = _rows_of_classes(rows, labels[rows])
        rows = rows[:_MOST_ROWS]
        distinct, codes = np.unique(labels[rows], return_inverse=True)
        if not names or len(rows) < _FEWEST_ROWS or len(distinct) < 2:
            return None
        truth = Outcome.of_classes(codes, len(distinct)) if has_classes else Outcome(labels[rows])
        return cls(table, names, rows, truth, metric, seed)

    def inputs(self, table: FrameProfile, names: Sequence[str]) -> dict[str, Input]:
        """Some features of the table as it now stands. An unchanged one keeps its scores."""
        found = {}
        for column in table.columns(table.of_kind(names, FEATURES)):
            levels = len(column.levels) * (column.kind is Kind.CATEGORY)
            new = self.input(table.values(column.name)[self._rows], levels)
            old = self.before.get(column.name)
            is_same = old and old.values.tobytes() == new.values.tobytes()
            found[column.name] = old if old and is_same else new
        return found

    def input(self, values: Floats, levels: int = 0) -> Input:
        """A column, from its values on the trial's rows."""
        return Input(values, levels, self._fitted)

    def score(self, model: str, inputs: Inputs) -> Score:
        """A model's held-out score on these columns."""
        picked = self.picked(inputs)
        key = frozenset(picked.values())
        if (model, key) not in self._scores:
            features = {name: one.feature for name, one in picked.items()}
            if model == "linear":
                predicted = LinearModel(features, self.outcome, raw=True).held_out
            else:
                # Trying most columns at each split finds what boosting finds.
                tries = min(len(features) + 3, _MOST_TRIES)
                trees = TreeModel(
                    features, self.outcome, rounds=self._rounds, tries=tries, seed=self._seed
                )
                predicted, self._gains[key] = trees.held_out, trees.gains
            self._scores[model, key] = score(self.metric, self.outcome, predicted)
        return self._scores[model, key]

    def loss(self, model: str, inputs: Inputs, rival: Inputs) -> float:
        """What a model loses with `inputs` in place of `rival`."""
        return self.score(model, rival).value - self.score(model, inputs).value

    def falls_short(self, inputs: Inputs, rival: Inputs, by: float) -> bool:
        """Whether either model loses this much beside `rival`, and more than the noise.

        Once one loss has been shown to be real, half the evidence will do for what is left of it.
        """
        errors = STANDARD_ERRORS / (2 if self.merits else 1)
        pairs = ((self.score(model, rival), self.score(model, inputs)) for model in MODELS)
        return any(theirs.leads(ours, by, errors) for theirs, ours in pairs)

    def gains(self, inputs: Inputs) -> dict[str, float]:
        """How much the trees learn from each column that they are given."""
        self.score("trees", inputs)
        return self._gains[frozenset(self.picked(inputs).values())]

    def picked(self, inputs: Inputs) -> Inputs:
        """The columns that the models get: of a wide table, those that go best with the target."""
        if not len(self._screening):
            return inputs
        for one in set(inputs.values()).difference(self._relevance):
            self._relevance[one] = one.explains(self._screening)
        names = sorted(inputs, key=lambda name: (-self._relevance[inputs[name]], name))
        fit = _terms(inputs[name].levels for name in names).cumsum() <= _MOST_TERMS
        return {name: inputs[name] for name in names[: fit.sum()]}


def _terms(levels: Iterable[int]) -> Ints:
    return np.array([*levels], np.intp).clip(2, _MOST_LEVEL_TERMS)


def _rows_of_classes(rows: Ints, labels: Floats) -> tuple[Ints, str]:
    """The shuffled rows to score, and by what."""
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    taken = np.flatnonzero(np.isin(codes, np.argsort(-sizes, kind="stable")[:MOST_CLASSES]))
    if (metric := metric_for(sizes)) == AUC:
        # AUC does not depend on the classes' shares, so the rare ones come first.
        by_class = np.argsort(codes, kind="stable")
        turn = np.empty(len(rows))
        turn[by_class] = np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes)
        taken = np.sort(taken[np.argsort(turn[taken], kind="stable")[:_MOST_ROWS]])
    return rows[taken], metric
