import json
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from sklearn import config_context
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import StandardScaler

from fitgate import FitgateError, MeanImputer, NeighborImputer

each_imputer = pytest.mark.parametrize("Imputer", [MeanImputer, NeighborImputer])


def continuous(rows, gaps, seed=0):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 12))
    return np.where(rng.random(table.shape) < gaps, np.nan, table)


def reasons(decisions):
    return " ".join(decision.reason for decision in decisions)


def test_mean_equals_scikit_learn():
    table = continuous(200, 0.2)
    expected = SimpleImputer().fit_transform(table)
    np.testing.assert_allclose(MeanImputer().fit_transform(table), expected)


@pytest.mark.parametrize(("gaps", "k"), [(0.05, 5), (0.4, 3), (0.2, 500)])
def test_knn_equals_scikit_learn_after_scaling_for_distance_only(gaps, k):
    units = 10.0 ** np.arange(-6, 6)
    train, new = continuous(300, gaps) * units, continuous(60, gaps, seed=1) * units
    new[0] = np.nan
    scaler = StandardScaler().fit(train)
    theirs = KNNImputer(n_neighbors=k).fit(scaler.transform(train))
    ours = NeighborImputer(k).fit(train)
    for table in (train, new):
        expected = theirs.transform(scaler.transform(table))
        np.testing.assert_allclose(scaler.transform(ours.transform(table)), expected, atol=1e-9)


def test_knn_votes_on_levels_and_never_averages_codes():
    frame = pd.DataFrame({"x": [0, 1, 2, 3, 4, 5.0], "level": [None, "a", "c", "c", "a", "b"]})
    assert NeighborImputer(3, categories="predict").fit_transform(frame).level[0] == "c"
    assert NeighborImputer(4, categories="predict").fit_transform(frame).level[0] == "a"


def test_knn_finds_neighbours_by_level():
    frame = pd.DataFrame({"level": list("abc") * 6, "price": [1.5, 50.5, 9.5] * 6})
    new = pd.DataFrame({"level": list("cab"), "price": np.nan})
    assert NeighborImputer().fit(frame).transform(new).price.tolist() == [9.5, 1.5, 50.5]


def test_a_cap_on_donors_is_recorded_and_spares_20k_rows():
    table = continuous(20_000, 0.01)
    assert "sample" not in reasons(NeighborImputer().fit(table).decisions_)
    capped = NeighborImputer(max_donors=500).fit(table)
    assert "sample of 500 of the 20,000 rows" in reasons(capped.decisions_)
    assert len(capped.to_state()["model"]["donors"]) == 500


@each_imputer
def test_fills_are_legal_and_counted(Imputer, mixed):
    imputer = Imputer().fit(mixed)
    filled = imputer.transform(mixed)
    assert filled.notna().all(axis=None)
    for name in ["size", "skewed", "count", "arrow", "day"]:
        assert filled[name].between(mixed[name].min(), mixed[name].max()).all()
    assert (filled.day == filled.day.dt.normalize()).all()
    assert set(filled.answer) == {"Yes", "No"}
    assert (filled.colour == "missing").equals(mixed.colour.isna())
    counts = {d.column: d.count for d in imputer.decisions_ if d.action == "fill"}
    assert counts == {name: gaps for name, gaps in mixed.isna().sum().items() if gaps}
    assert_frame_equal(imputer.filled_cells(mixed), mixed.isna().rename(columns=str))


@pytest.mark.parametrize(
    ("cells", "dtype", "fill"),
    [
        ([2**62 + 1, 2**62 + 5], "Int64", 2**62 + 3),
        ([2**64 - 1, 2**64 - 3], "UInt64", 2**64 - 2),
        (["1", "4", "4"], "str", "3"),
        ([date(2020, 1, 1), date(2020, 1, 3)], object, date(2020, 1, 2)),
        (
            [Decimal("0.1"), Decimal(0), Decimal(0)],
            pd.ArrowDtype(pa.decimal128(4, 2)),
            Decimal("0.03"),
        ),
        ([1, 1, 5], pd.ArrowDtype(pa.timestamp("ms")), pd.Timestamp(2, unit="ms")),
        ([1.5, 2.0], pd.SparseDtype(float), 1.75),
        ([pd.Interval(0, 1), pd.Interval(1, 2), pd.Interval(1, 2)], "category", pd.Interval(1, 2)),
    ],
)
def test_a_fill_is_a_cell_of_the_same_sort(cells, dtype, fill):
    cells = cells * 5 if dtype == "category" else cells  # a rare level is never a fill
    frame = pd.DataFrame({"a": pd.Series([*cells, None], dtype=dtype)})
    imputer = MeanImputer(categories="predict").fit(frame)
    assert imputer.transform(frame).a.dtype == frame.a.dtype
    assert imputer.transform(frame).a.tolist() == [*frame.a.tolist()[:-1], fill]
    assert imputer.transform(frame.tail(1)).a.tolist() == [fill]


@pytest.mark.parametrize(
    ("cells", "dtype", "level"),
    [
        (["a", "missing"], "str", "missing_2"),
        (["a", "b"], "category", "missing"),
        ([-1, 3], "Int8", -2),
        ([0, 255], "UInt8", 254),
        ([1.0, 2.0], "float64", -1),
        ([True, True, False], "boolean", True),
    ],
)
def test_a_gap_level_fits_the_dtype_and_clashes_with_nothing(cells, dtype, level):
    frame = pd.DataFrame({"a": pd.Series([*cells * 5, None], dtype=dtype)})
    filled = MeanImputer(kinds={"a": "category"}).fit_transform(frame)
    assert filled.a.tolist() == [*cells * 5, level]
    assert filled.a.dtype == dtype


@each_imputer
def test_infinite_cells_empty_columns_and_empty_rows(Imputer):
    frame = pd.DataFrame(
        {"a": [1.5, 2.5, 11.0, -np.inf], "b": ["x", None, "y", None], "none": np.nan}
    )
    imputer = Imputer(**({"n_neighbors": 1} if Imputer is NeighborImputer else {})).fit(frame)
    filled = imputer.transform(frame)
    assert filled.a[3] == 5
    assert filled.none.isna().all()
    assert "Left 'none' as it is" in reasons(imputer.decisions_)
    assert "1 row had every feature missing" in reasons(imputer.decisions_)


@each_imputer
def test_indicators_are_fixed_by_fit(Imputer):
    frame = pd.DataFrame({"a": [1, None, 3], "a_was_missing": [1, 2, 3], "b": [4.0, 5, 6]})
    imputer = Imputer(add_indicator=True).fit(frame)
    filled = imputer.transform(frame.assign(b=np.nan))
    assert list(filled) == list(imputer.get_feature_names_out()) == [*frame, "a_was_missing_2"]
    assert filled.a_was_missing_2.tolist() == [0, 1, 0]


def test_columns_that_are_not_filled_still_predict(mixed):
    some = NeighborImputer(fill_columns=["size"]).fit_transform(mixed)
    assert_frame_equal(some, mixed.assign(size=NeighborImputer().fit_transform(mixed)["size"]))


def test_an_identifier_is_neither_filled_nor_a_predictor(mixed):
    filled = NeighborImputer(kinds={"twin": "identifier"}).fit_transform(mixed)
    without = NeighborImputer().fit_transform(mixed.drop(columns="twin"))
    assert_frame_equal(filled, without.assign(twin=mixed.twin)[mixed.columns])


@each_imputer
def test_new_data_is_matched_by_name(Imputer, mixed):
    imputer = Imputer().fit(mixed)
    filled = imputer.transform(mixed.assign(extra=np.nan).iloc[:, ::-1])
    assert_frame_equal(filled, imputer.transform(mixed).assign(extra=np.nan))
    assert_frame_equal(imputer.transform(mixed.head(0)), mixed.head(0))
    with pytest.raises(FitgateError, match="lacks 'skewed'"):
        imputer.transform(mixed.drop(columns="skewed"))


@each_imputer
@pytest.mark.parametrize("categories", ["level", "predict"])
def test_one_row_alone_equals_that_row_in_a_batch(Imputer, categories, mixed):
    imputer = Imputer(categories=categories).fit(mixed)
    alone = pd.concat(imputer.transform(mixed.iloc[[row]]) for row in range(40))
    batch = imputer.transform(pd.concat([mixed, mixed]))
    assert_frame_equal(alone, batch.head(40), check_exact=True)


@each_imputer
def test_new_gaps_levels_and_empty_columns_are_handled_and_reported(Imputer):
    train = pd.DataFrame({"n": [1, 2, 4], "town": list("aab"), "paid": ["Yes", "Yes", "No"]})
    new = pd.DataFrame({"n": [np.nan, 1], "town": ["z", None], "paid": np.nan})
    imputer = Imputer().fit(pd.concat([train] * 5))
    expected = {"n": [2, 1], "town": ["z", "missing"], "paid": ["Yes", "Yes"]}
    assert imputer.transform(new).to_dict("list") == expected
    said = reasons(imputer.decisions_for(new))
    assert "Kept 1 cell of 'town' with an unseen level" in said
    assert "Filled 2 gaps in 'paid' (100.0%)" in said


@each_imputer
def test_the_state_is_json_and_arrays_and_transforms_alike(Imputer, mixed):
    imputer = Imputer(add_indicator=True, kinds={7: "category"}, fill_columns=mixed.columns[1:])
    arrays = []

    def store(array):
        arrays.append(np.array(array, dtype=float))
        return {"array": len(arrays) - 1}

    text = json.dumps(imputer.fit(mixed).to_state(), default=store, allow_nan=False)
    state = json.loads(text, object_hook=lambda d: arrays[d["array"]] if "array" in d else d)
    restored = Imputer.from_state(state)
    assert_frame_equal(restored.transform(mixed), imputer.transform(mixed), check_exact=True)
    assert restored.decisions_ == imputer.decisions_
    assert restored.holds_rows == any(len(array) == len(mixed) for array in arrays)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table])
def test_polars_and_arrow_tables_are_accepted(make):
    filled = MeanImputer().fit_transform(make({"a": [1, None, 5], "b": ["x", "y", None]}))
    assert filled.to_dict("list") == {"a": [1, 3, 5], "b": ["x", "y", "missing"]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"categories": "levels"}, "Did you mean 'level'"),
        ({"fill_columns": ["sise"]}, "Did you mean 'size'"),
        ({"kinds": {"size": "numbr"}}, "Did you mean 'number'"),
        ({"n_neighbors": 0}, "n_neighbors cannot be 0"),
        ({"max_donors": 2.5}, "max_donors cannot be 2.5"),
        ({"random_state": -1}, "random_state cannot be -1"),
    ],
)
def test_bad_options_are_named(options, message, mixed):
    with pytest.raises(FitgateError, match=message):
        NeighborImputer(**options).fit(mixed)


@pytest.mark.parametrize(("output", "frame"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_scikit_learn_may_choose_the_output(output, frame):
    table = pd.DataFrame({"a": [1.0, None, 4.0], "b": ["x", "y", None]})
    with config_context(transform_output=output):
        imputer = MeanImputer(add_indicator=True)
        for filled in (imputer.fit_transform(table), imputer.transform(table.assign(extra=1))):
            assert isinstance(filled, frame)
            assert list(filled.columns) == ["a", "b", "a_was_missing", "b_was_missing"]
            assert list(filled["b"]) == ["x", "y", "missing"]
