import numpy as np
import pytest

from fitgate_expectations.stats.rows.neighbors import MISMATCH, nearest_donors, nearest_rows


def all_distances(queries, reference, categorical):
    squares = (queries[:, None] - reference) ** 2
    squares[..., categorical] = np.sign(squares[..., categorical]) * MISMATCH
    shared = np.isfinite(squares).sum(axis=2)
    return np.where(shared, np.nansum(squares, axis=2) / shared.clip(1), np.inf)


def assert_nearest(found, distances, k):
    rows = np.argsort(distances, axis=1, kind="stable")[:, :k]
    nearest = np.take_along_axis(distances, rows, axis=1)
    np.testing.assert_array_equal(found.rows, np.where(np.isinf(nearest), -1, rows))
    np.testing.assert_allclose(found.distances, nearest)


TABLES = {
    "normal": lambda rng: rng.normal(size=(601, 9)),
    "tied": lambda rng: rng.integers(0, 3, (601, 4)).astype(float),
    "far from zero": lambda rng: 1e5 + rng.normal(size=(301, 6)),
    "beyond float32": lambda rng: 1e40 * rng.normal(size=(301, 6)),
    "below float32": lambda rng: 1e-40 * rng.normal(size=(301, 6)),
    "tight clusters": lambda rng: rng.integers(0, 2, (601, 3)) + 1e-6 * rng.normal(size=(601, 3)),
}


@pytest.mark.parametrize("gaps", [0, 0.4])
@pytest.mark.parametrize("queries", [3, 600])
@pytest.mark.parametrize("shape", TABLES)
def test_search_equals_sorting_every_distance(shape, queries, gaps):
    rng = np.random.default_rng(0)
    table = TABLES[shape](rng)
    table[:, 0] = rng.integers(-1, 20, len(table))
    table[rng.random(table.shape) < gaps] = np.nan
    asked, coded = table[:queries], np.arange(table.shape[1]) == 0
    distances = all_distances(asked, table, coded)

    cells = rng.random(asked.shape) < 0.3
    rows, columns = np.nonzero(cells)
    to_donors = np.where(np.isnan(table.T[columns]), np.inf, distances[rows])
    assert_nearest(nearest_donors(asked, table, 4, cells, categorical=coded), to_donors, 4)

    np.fill_diagonal(distances, np.inf)
    found = nearest_rows(asked, table, 4, categorical=coded, exclude=np.arange(len(asked)))
    assert_nearest(found, distances, 4)


def test_a_long_narrow_table_breaks_ties_the_same_way():
    rng = np.random.default_rng(1)
    table = np.vstack([rng.normal(size=(1200, 2)), 9 + rng.integers(0, 12, (900, 2))])
    distances = all_distances(table, table, [])
    np.fill_diagonal(distances, np.inf)
    assert_nearest(nearest_rows(table, table, 3, exclude=np.arange(len(table))), distances, 3)


def test_lists_are_padded_when_rows_run_out():
    found = nearest_rows(np.zeros((1, 1)), np.array([[2.0], [np.nan], [1.0]]), 4)
    assert found.rows.tolist() == [[2, 0, -1, -1]]
    assert found.distances.tolist() == [[1, 4, np.inf, np.inf]]


def test_the_number_of_threads_changes_nothing(monkeypatch):
    table = np.random.default_rng(2).normal(size=(1500, 8))
    answers = []
    for threads in "13":
        monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
        answers.append(nearest_rows(table, table, 5))
    np.testing.assert_array_equal(*answers)
