import numpy as np
import pytest

from fitgate_expectations.stats.ranks import rank

#: The last three differ only in the bits that the sort gives to the row number.
COLUMNS = {
    "floats": lambda z: z,
    "ties and both zeros": lambda z: np.round(z) * np.sign(z[::-1]),
    "a few near twins": lambda z: np.repeat(z[::2], 2) * (1 + 1e-15 * z),
    "all near": lambda z: 1e9 + 1e-5 * z,
    "all near and negative": lambda z: -1e9 + 1e-5 * z,
}


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("gap", [np.nan, -np.nan])
def test_a_ranking_is_numpy_s_sort_of_the_observed_cells(rng, kind, gap):
    column = np.where(rng.random(5000) < 0.1, gap, COLUMNS[kind](rng.normal(size=5000)))
    observed, (order, ties) = np.flatnonzero(~np.isnan(column)), rank(column)
    assert (np.sort(order) == observed).all()
    assert (column[order] == np.sort(column[observed])).all()
    assert (ties == np.unique(column[observed], return_counts=True)[1]).all()
