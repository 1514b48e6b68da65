"""A stored imputer holds no value or level that fewer than 5 rows share."""

import json

import numpy as np
import pandas as pd
import pytest

from fitgate import BayesianImputer, MeanImputer
from fitgate_expectations.stats.normal.copula import GRID_SIZE, Quantiles


@pytest.fixture
def people(rng):
    salary = rng.lognormal(11, 0.6, 150).round(2)
    bonus = np.append([7351.25, 8462.5], np.zeros(148))
    return pd.DataFrame(
        {
            "number": np.arange(70_001.0, 70_151),
            "salary": salary,
            "bonus": bonus,
            "gross": salary + bonus,
            "band": np.append([61_234.0], rng.choice([30_000, 50_000, 90_000], 149)),
            "email": ["common"] * 120 + [f"person{row // 3}@example.org" for row in range(30)],
        }
    )


@pytest.mark.parametrize("Imputer", [BayesianImputer, MeanImputer])
def test_neither_the_state_nor_a_fill_has_a_rare_cell(Imputer, people):
    imputer, stored = Imputer(categories="predict").fit(people), []
    text = json.dumps(imputer.to_state(), default=np.ndarray.tolist)
    json.loads(text, parse_float=lambda number: stored.append(float(number)))
    assert "example.org" not in text
    blank = imputer.transform(people[:1].map(lambda cell: np.nan))
    for name in ["salary", "bonus", "gross", "band"]:
        rare = people[name].value_counts().loc[lambda rows: rows < 5].index.to_numpy()
        assert np.abs(np.subtract.outer(rare, [*stored, blank[name][0]])).min() > 0.004


def test_evenly_spaced_values_are_not_their_own_means(people):
    assert not np.isin(Quantiles.of(people["number"].to_numpy()).values, people["number"]).any()
    (margin,) = MeanImputer().fit(people[["number"]]).to_state()["margins"]
    assert not people["number"].isin([margin["lowest"], margin["highest"]]).any()


def test_a_grid_follows_the_quantiles_and_leads_back_from_scores(rng):
    column = np.append(rng.lognormal(size=20_000), np.zeros(5_000))
    grid = Quantiles.of(column)
    assert len(grid.values) <= GRID_SIZE and grid.values[0] == 0
    assert grid.values[-1] == pytest.approx(np.sort(column)[-5:].mean())
    assert np.allclose(grid.through, [(column <= value).mean() for value in grid.values])
    inside = column[column <= grid.values[-1]]
    assert np.allclose(grid.from_scores(grid.to_scores(inside)), inside)
