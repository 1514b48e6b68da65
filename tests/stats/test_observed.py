import numpy as np
import pytest

from fitgate_expectations.stats.matrices import count_shared
from fitgate_expectations.stats.observed import Spread


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-200), (0, 1e200)])
def test_a_spread_is_numpy_s_of_the_observed_cells(rng, offset, unit):
    cells = np.where(rng.random(1001) < 0.3, np.nan, rng.exponential(size=1001))
    mean, deviation, furthest = Spread.of(offset + unit * cells)
    expected = np.nanmean(cells), np.nanstd(cells), np.nanmax(cells) - np.nanmean(cells)
    assert np.array([mean - offset, deviation, furthest]) / unit == pytest.approx(expected, 1e-6)


def test_a_constant_or_empty_column_has_no_spread():
    assert Spread.of(np.array([2.5, np.nan, 2.5])) == (2.5, 0, 0)
    assert Spread.of(np.full(3, np.nan)) == (0, 0, 0)


@pytest.mark.parametrize("rows", [1, 64, 1001])
def test_shared_rows_are_the_product_of_the_masks(rng, rows):
    seen = rng.random((6, rows)) > np.array([[0], [0.5], [0.1], [0], [1], [0.9]])
    assert (count_shared(np.where(seen, 1.0, np.nan), rows) == seen @ seen.T.astype(int)).all()
