"""A fitted repair warns of new data that is unlike its training table."""

import warnings

import numpy as np
import pytest

import fitgate
from fitgate.repair.storage import open_recipe, save_recipe
from tests.samples import check, fix, independent


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    save_recipe(fix(independent(1000) + 10).recipe, folder := tmp_path_factory.mktemp("repair"))
    return open_recipe(folder)


@pytest.fixture
def batch():
    return independent(200, seed=1) + 10


@pytest.mark.parametrize("rows", [1, 9, 200])
def test_sound_rows_pass_in_silence(recipe, batch, rows):
    with warnings.catch_warnings(action="error"):
        assert recipe.transform(batch[:rows]).equals(batch[:rows])


@pytest.mark.parametrize(("rows", "words"), [(1, "'b' is far beyond"), (200, "'b' .* times 100")])
def test_other_units_are_warned_of(recipe, batch, rows, words):
    with pytest.warns(fitgate.NewDataWarning, match=words):
        recipe.transform(batch.assign(b=batch["b"] * 100)[:rows])


def test_gaps_are_warned_of_before_they_are_filled(recipe, batch):
    batch.loc[20:, "c"] = np.nan
    with pytest.warns(fitgate.NewDataWarning, match="'c' is missing in 90%"):
        assert recipe.transform(batch).notna().all().all()


def test_a_recipe_is_a_reference(recipe, batch):
    assert check(batch, against=recipe) and not check(batch * 100, against=recipe)
