import numpy as np
import pandas as pd
import pytest

import fitgate
from tests.samples import fix, found

WRONG = np.arange(5, 600, 10)


def parcels():
    """Four measures of one size, and a label that follows it."""
    rng = np.random.default_rng(0)
    size = rng.normal(size=(600, 1))
    table = pd.DataFrame(100 * np.exp(0.5 * size + 0.1 * rng.normal(size=(600, 4))))
    table = table.set_axis(list("abcd"), axis=1).round().astype(int)
    return table.assign(y=(size[:, 0] + rng.normal(size=600) > 0).astype(int))


def in_grams(table):
    table = table.copy()
    table.iloc[WRONG, 2] *= 1000
    return table


def clean(table, **options):
    return fix(table, "y", clean=["cells"], select=False, **options)


@pytest.mark.parametrize("dtype", ["int64", "Int64", "float32", "int64[pyarrow]"])
def test_wrong_units_are_refilled_and_nothing_else_changes(dtype):
    table = in_grams(parcels()).astype({"c": dtype}).set_axis([7] * 600)
    before = table.copy()
    result = clean(table)
    assert found(result.before, "noise") and not found(result.after, "noise")
    errors = np.abs(np.log(result.data.c.to_numpy(float) / parcels().c.to_numpy()))[WRONG]
    assert np.median(errors) < 0.15 and np.mean(errors < 0.5) > 0.9
    assert result.data.dtypes.equals(table.dtypes) and result.data.index.equals(table.index)
    rows, columns = np.nonzero((result.data != table).to_numpy(bool))
    changed = {(r, table.columns[c], table.iloc[r, c]) for r, c in zip(rows, columns, strict=True)}
    assert set(result.changes[["row", "column", "old"]].itertuples(False, None)) == changed
    assert sum(d.count for d in result.decisions if d.step == "clean_cells") == len(changed)
    pd.testing.assert_frame_equal(table, before)


def test_changes_point_at_input_rows_and_gaps_stay_gaps_without_imputation():
    table = in_grams(parcels()).astype(float)
    table.loc[:3, "y"] = table.loc[20, "c"] = np.nan
    result = clean(table, impute="none")
    changes = result.changes.query("column == 'c'")
    assert changes.old.tolist() == table.c[changes.row].tolist()
    assert np.isin(changes.row, WRONG).mean() > 0.95
    assert result.data.c.isna().sum() == 1


def test_the_target_and_ids_feed_no_fill():
    table = in_grams(parcels())
    other = table.assign(y=table.y.to_numpy()[::-1], key=parcels().c * 1000 + np.arange(600))
    assert clean(other, ids=["key"]).data.c.equals(clean(table).data.c)


def test_only_when_asked_and_never_in_new_data():
    table = in_grams(parcels())
    assert fix(table, "y", select=False).data.equals(table)
    assert clean(table).transform(table).c.equals(table.c)


def test_a_table_with_nothing_to_refill_says_so():
    table = pd.DataFrame({"city": ["Oslo", "Rome", "Bern"] * 40, "y": [0, 1] * 60})
    result = clean(table)
    assert [d.count for d in result.decisions if d.step == "clean_cells"] == [0]
    assert result.changes is None and fitgate.check(result.data, "y", track=False).passed


def test_a_column_that_passes_keeps_its_honest_tails_and_loses_its_gross_cells():
    table = parcels().assign(share=np.random.default_rng(1).random(600))
    assert len(fitgate.contradicted_cells(table)) > 10 and clean(table).changes is None
    smallest = table.a.idxmin()
    table.loc[smallest, "b"], table.loc[3, "share"] = table.b.median() * 2 // 1, 55.0
    changes = clean(table).changes
    assert set(zip(changes.row, changes.column, strict=True)) == {(smallest, "b"), (3, "share")}
    listed = fitgate.contradicted_cells(table.drop(columns="y"))
    assert len(clean(table, noise_threshold=0.001).changes) == len(listed) > len(changes)
