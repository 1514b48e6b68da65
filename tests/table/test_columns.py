"""Awkward columns, through `check` and `fix`."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fitgate import FitgateError
from tests.samples import check, dropped, fix, found, independent, labelled


def test_constant_and_empty_columns_are_reported_and_dropped_while_other_checks_run():
    table = independent().assign(one=1, rounded=[0.3, 0.1 + 0.2] * 150, void=np.nan)
    result = fix(table.assign(twin=table["a"]))
    groups = {finding.columns for finding in found(result.before, "uninformative")}
    assert groups == {("one", "rounded"), ("void",)}
    assert found(result.before, "correlation", "critical")
    assert "empty" in dropped(result)["void"].reason
    assert "constant" in dropped(result)["rounded"].reason


def test_an_infinite_cell_is_named_and_filled():
    table = independent().assign(twin=lambda t: t["a"])
    table.loc[17, "b"] = np.inf
    result = fix(table)
    (finding,) = found(result.before, "missingness")
    assert finding.columns == ("b",) and "row 17" in finding.message
    assert found(result.before, "correlation") and np.isfinite(result.data["b"]).all()


@pytest.mark.parametrize("impute", ["bayesian", "knn", "mean"])
def test_extension_dtypes_come_back_unchanged(impute):
    rng = np.random.default_rng(0)
    dtypes = ["Int64", "int32[pyarrow]", "Float32", "boolean", "category", "str", "string[pyarrow]"]
    cells = [*(rng.integers(0, 50, 200) for _ in range(3)), rng.random(200) < 0.5]
    cells += [rng.choice(list("pqr"), 200) for _ in range(3)]
    table = pd.DataFrame({d: pd.Series(c).astype(d) for d, c in zip(dtypes, cells, strict=True)})
    table = table.mask(rng.random(table.shape) < 0.1)
    data = fix(table, impute=impute).data
    assert data.notna().all().all()
    assert list(map(str, data.dtypes)) == list(map(str, table.dtypes))
    for name in table:
        seen = table[name].notna()
        assert data[name][seen].tolist() == table[name][seen].tolist()


def test_integer_labels_and_a_duplicate_index_come_back():
    table = labelled(positive=0.2).set_axis(range(5), axis=1).set_axis([7, 8, 9] * 100)
    table.iloc[3, 1] = np.nan
    result = fix(table, 4, ids=[3])
    assert result.data.columns.tolist() == [0, 1, 2, 3, 4]
    assert result.data.index.equals(table.index) and result.data.notna().all().all()
    assert result.transform(table).equals(result.data)
    assert fix(table, 4, rebalance="smote").data.columns.tolist() == [0, 1, 2, 3, 4]


def test_duplicate_names_are_refused_by_name():
    with pytest.raises(FitgateError, match="named 'a'"):
        check(independent(names="aba"))


def test_numbers_held_as_text_are_numbers_with_gaps():
    table = independent().assign(price=lambda t: t["a"].round(2).astype(str))
    table.loc[[1, 2], "price"] = [" ", "?"]
    result = fix(table, keep=["price"])
    assert result.before.kinds["price"] == "number"
    assert pd.to_numeric(result.data["price"]).notna().all()


@pytest.mark.parametrize("name", ["row", "n", "PassengerId", "Unnamed: 0", "position"])
def test_a_row_number_in_a_sorted_table_evicts_no_feature(name):
    table = labelled().sort_values(["y", "a"], ignore_index=True)
    result = fix(table.assign(**{name: range(1, 301)}), "y")
    assert result.before.kinds[name] == "identifier"
    assert list(dropped(result)) == [name] and result.passed


def test_an_id_is_still_one_after_a_split():
    table = labelled().assign(customer_id=range(300)).sample(frac=0.7, random_state=0)
    assert check(table, "y").kinds["customer_id"] == "identifier"


def test_kinds_can_be_overridden():
    table = independent().assign(zip=[1000, 2000, 3000] * 100, row=range(300))
    kinds = check(table, kinds={"zip": "category", "row": "number"}).kinds
    assert (kinds["zip"], kinds["row"]) == ("category", "number")
    with pytest.raises(FitgateError, match="should hold numbers"):
        check(table.assign(word="many"), kinds={"word": "number"})


def test_a_table_without_rows_cannot_run():
    with pytest.raises(FitgateError, match="no rows"):
        check(independent().head(0))


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(FitgateError, match="Did you mean 'Outcome'"):
        check(independent().assign(Outcome=1), "outcom")


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_give_the_result_of_pandas(convert):
    table = labelled().assign(twin=lambda t: t["a"], count=pd.array([1, 5, None] * 100, "Int64"))
    ours, theirs = fix(table, "y"), fix(convert(table), "y")
    assert theirs.before.findings == ours.before.findings
    assert theirs.data["count"].tolist() == ours.data["count"].tolist()


def test_duplicates_and_their_conflicting_labels_match_pandas():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 4, (300, 5)) * 1.5, columns=list("abcde")).replace(
        0, np.nan
    )
    table["y"] = rng.integers(0, 2, 300)
    (measured,) = [m for m in check(table, "y").measurements if m.check == "duplicates"]
    labels = table.groupby(list("abcde"), dropna=False)["y"].transform("nunique")
    assert measured.details["repeated_rows"] == table.duplicated(list("abcde")).sum() > 0
    assert measured.details["conflicting_rows"] == (labels > 1).sum() > 0


def test_the_commonest_gap_patterns_match_pandas():
    table = independent().mask(np.random.default_rng(1).random((300, 4)) < [0.4, 0.2, 0.1, 0])
    (measured,) = [m for m in check(table).measurements if m.check == "missingness"]
    counts = table.isna().value_counts()
    for pattern in measured.details["patterns"]:
        assert counts[tuple(name in pattern["columns"] for name in table)] == pattern["rows"]
    assert [pattern["rows"] for pattern in measured.details["patterns"]] == counts.tolist()[:8]


def test_a_gap_that_another_column_determines_is_reported_and_not_invented():
    cars = np.random.default_rng(0).integers(0, 4, 300)
    table = independent().assign(cars=cars, built=lambda t: t["d"].where(cars > 0))
    result = fix(table.drop(columns="d"))
    assert any("exactly when 'cars' is 0" in finding.message for finding in result.before.findings)
    assert result.data["built"][cars == 0].nunique() == 1


@pytest.mark.parametrize(
    ("code", "share", "noted"),
    [
        (999, 0.9, True),
        (-1, 0.2, True),
        (0, 0.05, True),
        (0, 0.4, False),
        (500, 0.2, True),
        (95, 0.2, False),
    ],
)
def test_a_code_for_a_gap_gets_a_note_that_fails_nothing(code, share, noted):
    table = independent(400).assign(level=np.random.default_rng(0).integers(40, 90, 400))
    table.loc[: 400 * share, "level"] = code
    report = check(table, fail_on="warning")
    notes = [finding.message for finding in found(report, "missingness", "info")]
    assert report.passed and [f'gaps="COLUMN={code}"' in note for note in notes] == [True] * noted
