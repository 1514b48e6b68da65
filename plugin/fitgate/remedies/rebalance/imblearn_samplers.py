"""Runs imbalanced-learn's samplers, and works out where the rows that they return came from."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from imblearn import FunctionSampler
from imblearn.over_sampling import SMOTEN, SMOTENC, RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from sklearn.base import clone

from fitgate.core.decisions import Decision
from fitgate.remedies.distance import Scaling
from fitgate.remedies.rebalance.classes import Classes
from fitgate.remedies.rebalance.plan import NO_ROW, Features, Plan
from fitgate_expectations.errors import FitgateError
from fitgate_expectations.stats.arrays import Floats, Ints, Mask
from fitgate_expectations.stats.rows.neighbors import nearest_rows
from fitgate_expectations.wording import counted, listed

_MOST_ONE_HOT_LEVELS = 32


def plan_random(
    method: str, classes: Classes, quotas: Mapping[Any, int], random: np.random.RandomState
) -> Plan:
    """Random over- or under-sampling. It needs only the labels, so any cell can come along."""
    strategy = {code: quotas[label] for code, label in enumerate(classes.labels)}
    sampler = RandomOverSampler if method == "over" else RandomUnderSampler
    positions = np.arange(len(classes.codes))[:, None]
    sample = sampler(sampling_strategy=strategy, random_state=random).fit_resample
    return Plan.of_rows(sample(positions, classes.codes)[0].ravel())


def plan_foreign(
    sampler: Any,
    features: Features,
    labels: pd.Index,
    classes: Classes,
    random: np.random.RandomState,
) -> Plan:
    """Run a copy of the user's sampler on floats, so that it cannot truncate or miscast a cell."""
    if not features.names:
        raise FitgateError(
            f"No column is a feature, so {type(sampler).__name__} has nothing to work on. "
            "Use method='over' or 'under', which need only the labels."
        )
    sampler = clone(sampler)
    if sampler.get_params().get("random_state", 0) is None:
        sampler.set_params(random_state=random)
    place_of = {str(label): place for place, label in enumerate(labels)}
    places = np.array([place_of[name] for name in features.names], dtype=np.intp)
    if isinstance(sampler, SMOTENC) and str(sampler.categorical_features) == "auto":
        sampler.set_params(categorical_features=sorted(np.delete(places, features.gradual)))
    scaling = features.scaling
    if isinstance(sampler, FunctionSampler):  # the user's function may test the values themselves
        scaling = Scaling(np.zeros(len(places)), np.ones(len(places)))
    reads_codes = isinstance(sampler, FunctionSampler | SMOTENC | SMOTEN)

    # Columns stay in their places, since options may point at them. A passenger is all zeros.
    shown = pd.DataFrame(0.0, index=range(len(classes.codes)), columns=list(place_of))
    shown.iloc[:, places] = scaling.apply(np.transpose(features.values))
    if not reads_codes:
        shown = _one_hot(shown, places[features.coded])
    result, codes = _run(sampler, shown, classes)
    sources = _sources(sampler, shown.to_numpy(), classes.codes, result, codes)
    real = sources != NO_ROW
    plan = Plan.of_rows(sources[real])
    if real.all():
        return plan

    new, codes = result[~real], codes[~real]
    values = new[:, places] * scaling.spreads + scaling.centres
    levels = np.flatnonzero(features.coded).tolist() if reads_codes else []
    voted = [j for j in levels if not (values[:, j] % 1).any()]
    edits = {j: partial(_after_copies, plan, values[:, j]) for j in [*features.gradual, *voted]}
    coded = np.isin(np.arange(shown.shape[1]), places[features.coded])
    templates = _nearest_members(new, codes, shown.to_numpy(), classes, coded)
    reason = (
        f"{type(sampler).__name__} does not name the parents of its {counted(len(new), 'new row')}."
        " Whatever it could not interpolate, such as a flag, is from the nearest real row."
    )
    unknown = np.full(len(new), NO_ROW)
    return Plan(
        plan.kept,
        np.concatenate([plan.templates, templates]),
        np.concatenate([plan.synthetic, np.ones(len(new), bool)]),
        np.concatenate([plan.parents, unknown]),
        np.concatenate([plan.second_parents, unknown]),
        features,
        edits,
        (Decision("rebalance", "note", classes.name, reason, count=len(new)),),
    )


def _one_hot(shown: pd.DataFrame, places: Ints) -> pd.DataFrame:
    """Swap codes for their commonest levels' indicators, or a sampler would subtract them."""
    indicators = []
    for place in places:
        codes = shown.iloc[:, place]
        common = codes.value_counts().index[:_MOST_ONE_HOT_LEVELS]
        indicators.append(pd.get_dummies(codes.where(codes.isin(common)), dtype=float))
        shown.isetitem(place, 0.0)
    return pd.concat([shown, *indicators], axis=1, ignore_index=True)


def _run(sampler: Any, shown: pd.DataFrame, classes: Classes) -> tuple[Floats, Ints]:
    # The sampler's options may name classes, so it gets the labels themselves.
    labels = pd.Index(classes.labels)
    try:
        result, y = sampler.fit_resample(shown, labels.to_numpy()[classes.codes])
    except (ValueError, RuntimeError) as error:
        name = type(sampler).__name__
        if shown.isna().any(axis=None) and "NaN" in str(error):
            raise FitgateError(
                f"{name} cannot work with gaps. Impute first, or use method='smote', which can."
            ) from error
        label, size = min(classes.counts().items(), key=lambda item: item[1])
        raise FitgateError(
            f"{name} refused the table, whose smallest class, {listed([label])}, has "
            f"{counted(size, 'row')}: {error}"
        ) from error
    return np.asarray(result, dtype=float), labels.get_indexer(np.ravel(y))


def _sources(sampler: Any, given: Floats, given_codes: Ints, result: Floats, codes: Ints) -> Ints:
    """The input row that each returned row equals, or `NO_ROW`."""
    picked = getattr(sampler, "sample_indices_", None)
    if picked is not None and np.array_equal(given[picked], result, equal_nan=True):
        return np.asarray(picked)
    before, after = _keys(given, given_codes), _keys(result, codes)
    # Equal rows pair off in order, and any beyond those are copies of the first.
    paired: Ints = before.get_indexer(after)
    firsts = pd.MultiIndex.from_arrays([after.get_level_values(0), np.zeros(len(after), int)])
    return np.where(paired == NO_ROW, before.get_indexer(firsts), paired)


def _keys(matrix: Floats, codes: Ints) -> pd.MultiIndex:
    """Each row's hash, and how many equal rows came before it."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(matrix + 0.0).assign(y=codes), index=False)
    return pd.MultiIndex.from_arrays([hashes, hashes.groupby(hashes).cumcount()])


def _after_copies(plan: Plan, values: Floats) -> Floats:
    return np.concatenate([np.full(len(plan.templates), np.nan), values])


def _nearest_members(
    new: Floats, codes: Ints, given: Floats, classes: Classes, coded: Mask
) -> Ints:
    """For each new row, the nearest real row of its class."""
    nearest = np.empty(len(new), np.intp)
    for code in np.unique(codes):
        members, asking = np.flatnonzero(classes.codes == code), codes == code
        found = nearest_rows(new[asking], given[members], 1, categorical=coded)
        nearest[asking] = members[found.rows[:, 0]]
    return nearest
