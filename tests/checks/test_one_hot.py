"""A one-hot set is one unit to the gate and to selection."""

import numpy as np
import pandas as pd

from tests.samples import check, dropped, fix, found, independent


def dummies(rng, shares):
    levels = rng.choice(list("pqrst")[: len(shares)], 1000, p=shares)
    return pd.get_dummies(levels, drop_first=True, dtype=int).join(independent(1000, "ab"))


def test_a_small_reference_level_costs_no_dummy(reference):
    result = fix(reference / "cases" / "dummies_small_reference.csv", "y")
    assert result.before.passed and result.passed and list(result.data) == ["g_b", "g_c", "x", "y"]
    assert ("g_b", "g_c") in [note.columns for note in result.before.not_assessed]


def test_a_set_does_not_inflate_itself(rng):
    result = fix(dummies(rng, [0.01, 0.3, 0.3, 0.2, 0.19]))
    assert result.passed and not dropped(result)


def test_other_columns_still_fail_beside_a_set(rng):
    table = dummies(rng, [0.02, 0.49, 0.49]).assign(c=lambda t: 5 * t["q"] + 0.1 * t["a"] ** 2)
    report = check(table)
    assert "c" in found(report, "correlation")[0].columns and "q" in found(report, "vif")[0].columns


def test_a_flag_and_its_complement_are_twins(rng):
    male = rng.random(300) < 0.5
    result = fix(independent().assign(male=male, female=~male))
    assert np.isclose(found(result.before, "correlation")[0].value, 1) and len(dropped(result)) == 1
