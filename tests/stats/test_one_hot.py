"""One-hot sets are found, and flags that only happen to miss each other are not."""

import numpy as np

from fitgate_expectations.stats.one_hot import one_hot_sets


def dummies(rng, shares, rows=1000):
    codes = rng.choice(len(shares), rows, p=np.divide(shares, np.sum(shares)))
    return [(codes == level).astype(float) for level in range(len(shares))]


def test_sets_are_told_apart_from_each_other_and_from_other_flags(rng):
    many, few = dummies(rng, [1] * 40), dummies(rng, [1, 10, 9])[1:]
    other = (rng.random(1000) < 0.3).astype(float)
    found = {frozenset(s.members): s.complete for s in one_hot_sets([*many, *few, other])}
    assert found == {frozenset(range(40)): True, frozenset({40, 41}): False}


def test_gaps_hide_no_set_and_make_none(rng):
    flags = [np.where(rng.random(1000) < 0.2, np.nan, f) for f in dummies(rng, [1, 5, 3])]
    assert one_hot_sets(flags) == [((1, 2, 0), True)]
    half, coin = np.arange(1000) < 500, (rng.random(1000) < 0.5).astype(float)
    assert not one_hot_sets([np.where(half, coin, np.nan), np.where(half, np.nan, coin)])


def test_rare_independent_flags_are_no_set(rng):
    for share in (0.005, 0.02, 0.1):
        assert not one_hot_sets(list((rng.random((60, 500)) < share).astype(float)))
