import numpy as np
import pytest

from fitgate_expectations.stats.interpolation import Polyline


@pytest.mark.parametrize("count", [1, 2, 7, 200])
def test_it_gives_numpy_s_values_on_between_and_beyond_the_knots(rng, count):
    knots, heights = np.sort(rng.normal(size=count)), rng.normal(size=count)
    values = np.concatenate([knots, rng.normal(0, 3, 1000)])
    line = Polyline.through(knots, heights)
    assert np.allclose(line.at(values), np.interp(values, knots, heights), rtol=1e-12)
    assert np.isnan(line.at(np.array([np.nan]))).all()


@pytest.mark.parametrize(
    "shape",
    [lambda z: np.exp(8 * z), lambda z: 1e9 + z, lambda z: 1e-250 * z, lambda z: 1e300 * z**3],
)
def test_knots_may_crowd_and_have_any_size(rng, shape):
    knots, heights = np.unique(shape(rng.normal(size=300))), np.sort(rng.normal(size=300))
    values = np.concatenate([knots, np.nextafter(knots, 0), shape(rng.normal(0, 1.5, 2000))])
    found = Polyline.through(knots, heights).at(values)
    assert np.allclose(found, np.interp(values, knots, heights), rtol=1e-9)
