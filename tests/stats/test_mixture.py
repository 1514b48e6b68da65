import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from fitgate_expectations.stats.normal.mixture import Mixtures


def textbook_fill(mixtures, row):
    seen, weights, fills = ~np.isnan(row), [], []
    for share, mean, spread in zip(
        mixtures.shares, mixtures.means, mixtures.covariances, strict=True
    ):
        known = spread[np.ix_(seen, seen)]
        weights.append(share * multivariate_normal(mean[seen], known).pdf(row[seen]))
        fills.append(mean + spread[:, seen] @ np.linalg.solve(known, (row - mean)[seen]))
    each = np.split(np.arange(len(fills)), mixtures.sizes.cumsum()[:-1])
    return np.mean([np.average(np.array(fills)[i], 0, np.array(weights)[i]) for i in each], axis=0)


def test_em_finds_two_clusters_and_fills_as_the_textbook_does(rng):
    spread = 0.3 * (np.eye(4) + 1)
    rows = rng.multivariate_normal(np.zeros(4), spread, 3000) + 4 * (rng.random((3000, 1)) < 0.3)
    gappy = np.where(rng.random(rows.shape) < [0, 0.3, 0.3, 0.3], np.nan, rows)
    mixtures = Mixtures.of_clusters(np.where(np.isnan(gappy), gappy[:, :1], gappy), 2, 2, rng)
    for _ in range(10):
        mixtures = mixtures.improved(gappy)
    assert_allclose(np.sort(mixtures.shares), [0.3, 0.3, 0.7, 0.7], atol=0.03)
    assert_allclose(mixtures.covariances, [spread] * 4, atol=0.09)
    assert_allclose(
        mixtures.completed(gappy[:40]), [textbook_fill(mixtures, r) for r in gappy[:40]]
    )


def test_no_component_stands_for_a_few_rows(rng):
    rows = np.vstack([rng.standard_normal((200, 2)), [[50.0, 50.0], [50.0, 51.0]]])
    assert Mixtures.of_clusters(rows, 6, 3, rng).improved(rows).means.max() < 40
