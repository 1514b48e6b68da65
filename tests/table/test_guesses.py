"""No guess takes a column, or the target, out of the checks."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import fitgate
from fitgate import FitgateError, MeanImputer, Repair
from fitgate_expectations.table.kinds import describe
from tests.samples import check, fix, found, independent, labelled

RNG = np.random.default_rng(0)
AMOUNTS = [f"{amount:.2f}" for amount in RNG.normal(50, 5, 100)]
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 360, 100), "D")


@pytest.fixture
def case(reference):
    return lambda name: reference / "cases" / f"{name}.csv"


def with_cell(table, name, row, cell):
    table = table.astype({name: object})
    table.loc[row, name] = cell
    return table


def test_a_typo_leaves_a_number_and_fails_until_it_is_settled(case):
    result = fix(case("typo_in_number"), "y")
    assert result.before.kinds["amount"] == "number" and not result.passed
    (finding,) = found(result.after, "unreadable", "critical")
    assert finding.columns == ("amount",) and "row 4 (position 3)" in finding.seen
    assert "12..5" in finding.quote and "12..5" not in finding.seen + finding.advice
    assert finding.cases.to_dict("records") == [{"row": 3, "column": "amount", "value": "12..5"}]
    assert result.data["amount"].dtype == float and result.data["amount"].notna().all()
    assert "12..5" not in json.dumps([result.before.notes, [d.reason for d in result.decisions]])
    assert fix(case("typo_in_number"), "y", gaps=["amount=12..5"]).passed


def test_one_error_does_not_hide_a_correlation_or_cost_a_column(reference):
    table = pd.read_csv(reference / "messy" / "telco-churn.csv", nrows=600)
    table = with_cell(table[["tenure", "TotalCharges", "Churn"]], "TotalCharges", 7, "ERROR")
    result = fix(table, "Churn", select=False)
    assert found(result.before, "correlation", "critical") and "TotalCharges" in result.data
    assert found(result.after, "unreadable", "critical")


def test_one_word_in_a_numeric_target_does_not_hide_a_leak():
    table = with_cell(independent().assign(y=lambda t: 3 * t["a"]), "y", 5, "tbd")
    result = fix(table, "y")
    assert result.before.target_kind == "continuous" and len(result.data) == 299
    for report in (result.before, result.after):
        assert found(report, "leakage", "critical") and found(report, "unreadable", "critical")


def test_a_target_that_cannot_be_judged_never_passes():
    names = independent().assign(y=[f"k{row}" for row in range(300)])
    words = independent().assign(y=["low", "high"] * 150)
    for report in (check(names, "y"), check(words, "y", target_kind="continuous")):
        assert [f.code for f in found(report, "unreadable", "critical")] == ["unjudged_target"]
    assert not check(independent().assign(y=[1, None] * 150), "y").passed


def test_letter_case_and_spaces_make_no_class(case):
    result = fix(case("three_spellings_target"), "y")
    assert result.before.target_kind == "binary"
    assert found(result.before, "imbalance", "critical")[0].value == 19
    assert set(result.data["y"]) == {"yes", "no"}
    pets = independent().assign(y=["cat", "dog"] * 148 + ["Cat", " dog ", "DOG", "cat"])
    assert fix(pets, "y").data["y"].value_counts().to_dict() == {"cat": 150, "dog": 150}
    assert check(independent().assign(y=list("aAb") * 100), "y").target_kind == "multiclass"


def test_na_in_text_is_a_gap_unless_it_is_one_of_the_codes(case):
    assert found(check(case("na_in_text"), "y"), "missingness", "critical")[0].value == 0.25
    table = labelled().assign(colour=["red", "NA", "blue"] * 100, region=["EU", "NA", "AS"] * 100)
    report = check(table, "y")
    assert found(report, "missingness", "critical")[0].columns == ("colour",)
    assert ["'region', 'NA' is a level" in note for note in report.notes] == [True]


@pytest.mark.parametrize(("tick", "cells"), [(1, {0, 1}), ("Yes", {"No", "Yes"}), ("x", {0, 1})])
def test_a_tick_box_is_a_flag(case, tick, cells):
    table = pd.read_csv(case("one_or_blank"))
    ticked = table["ticked"].notna()
    result = fix(table.assign(ticked=[tick if one else None for one in ticked]), "y")
    assert result.before.kinds["ticked"] == "flag" and result.before.passed
    assert set(result.data["ticked"]) == cells
    assert (result.data["ticked"] == max(cells)).tolist() == ticked.tolist()
    new = pd.DataFrame({"x": [0.5], "ticked": [None]})
    assert result.transform(new)["ticked"].tolist() == [min(cells)]


def test_clock_times_and_shortened_money_are_read(case):
    assert check(case("clock_times"), "y").kinds["time"] == "date"
    clock = describe(pd.Series(["01:00", "13:30", "02:15"], name="time"))
    assert np.diff(clock.encode(pd.Series(["01:00", "13:30"]))).tolist() == [12.5 * 3600]
    result = fix(case("money_with_suffix"), "y", impute=None)
    assert result.data["box_office"][[0, 2]].tolist() == [5600, 4_400_000]
    assert found(result.before, "missingness", "critical")[0].value == 0.5


def test_date_serials_get_a_note():
    serials = RNG.integers(45_000, 45_400, 300)
    (note,) = check(labelled().assign(order_date=serials, salary=serials[::-1]), "y").notes
    assert "'order_date'" in note and "serials" in note


def test_any_far_heap_gets_a_remark(case):
    (remark,) = found(check(case("decimal_sentinel"), "y"), "missingness", "info")
    assert remark.code == "disguised_gap" and "-99.99 in 20 rows" in remark.seen


def test_ordered_scores_are_not_forced_into_balance(case, reference):
    report = check(case("rating_target"), "y")
    assert report.passed and "target_kind" in found(report, "imbalance", "warning")[0].advice
    assert not check(case("rating_target"), "y", target_kind="class").passed
    for name, is_scale in (("abalone", True), ("page_blocks", False)):
        table = pd.read_csv(reference / "general" / f"{name}.csv").iloc[:, -2:]
        failures = found(check(table, table.columns[-1]), "imbalance", "critical")
        assert bool(failures) != is_scale


def test_a_frame_is_read_as_its_file_is():
    table = pd.DataFrame({"price": [f"${a}" for a in AMOUNTS], "day": DAYS.strftime("%d/%m/%Y")})
    result = fix(table)
    assert result.before.kinds == {"price": "number", "day": "date"}
    assert result.data["price"].tolist() == list(map(float, AMOUNTS))
    assert result.data["day"].tolist() == DAYS.tolist()


def test_the_reading_options_apply_to_a_frame():
    days = ["01/02/2024", "03/04/2024", "05/06/2024"]
    table = pd.DataFrame({"day": days, "mass": ["1.500", "2.250", "3.125"], "pdays": [3, 999, 5]})
    with pytest.raises(FitgateError, match=r"'day'.*date_format"):
        check(table)
    options = {"date_format": "%d/%m/%Y", "decimal": ",", "gaps": ["pdays=999"]}
    data = fix(table, impute="mean", select=False, reselect=False, **options).data
    assert data["day"].dt.month.tolist() == [2, 4, 6] and data["pdays"].tolist() == [3, 4, 5]
    assert data["mass"].tolist() == [1500, 2250, 3125]


def test_declared_roles_come_before_any_guess(tmp_path):
    keys, codes = ["1.10", "1.1", "+1415555", "12E345"] * 10, ["250.0", "250.00"] * 20
    table = independent(40, "a").assign(key=keys, code=codes, serial=range(40))
    table.to_csv(path := tmp_path / "table.csv", index=False)
    result = fix(path, ids=["key", "serial"], kinds={"code": "category"})
    for data in (result.data, result.transform(path)):
        assert data["key"].tolist() == keys and data["code"].tolist() == codes
        assert data["serial"].tolist() == list(range(40))


@pytest.mark.parametrize(
    ("cells", "kind", "unreadable"),
    [
        (["0", "1", "2"] * 30 + ["3+"] * 10, "category", 0),
        (["yes", "no"] * 45 + ["maybe"] * 10, "category", 0),
        (["yes", "no"] * 50 + ["ERROR"], "flag", 1),
        (["yes", "no"] * 50 + ["2"], "flag", 1),
        (["0", "1"] * 50 + ["ERROR"], "flag", 1),
        (["T"] * 57 + ["A", "G", "C"], "category", 0),
        (AMOUNTS + ["unknown"] * 150, "number", 150),
        ([f"{a} mm" for a in AMOUNTS] + [f"{a} cm" for a in AMOUNTS[:40]], "number", 40),
        ([*DAYS.strftime("%Y-%m-%d"), "2024-02-30"], "date", 1),
        ([*DAYS.strftime("%Y-%m-%d"), "today"], "date", 1),
        ([*map(str, range(94_100, 94_130))] * 4 + ["02134"], "category", 0),
        ([*map(str, range(900, 1000)), *(f"C{n}" for n in range(8))], "identifier", 0),
        ([f"{n} Main Street North" for n in range(100)], "text", 0),
    ],
)
def test_strays_are_told_from_levels_and_codes(cells, kind, unreadable):
    column = describe(series := pd.Series(cells, name="x"))
    assert (column.kind, len(column.unreadable(series))) == (kind, unreadable)


def test_an_estimator_refuses_a_stray_and_a_repair_warns():
    table = pd.DataFrame({"amount": [*AMOUNTS, "ERROR"]})
    with pytest.raises(FitgateError, match=r"'amount'.*row 100 has 'ERROR'"):
        MeanImputer().fit(table)
    with pytest.warns(UserWarning, match="'amount' cannot be read in 1 row"):
        assert Repair().fit_transform(table)["amount"].notna().all()


def test_levels_that_differ_only_in_case_are_named_if_common():
    for rows, named in ((5, True), (4, False)):
        sexes = ["Male"] * rows + ["male", "female"] * 20
        (note,) = check(pd.DataFrame({"sex": sexes})).notes
        assert "'sex'" in note and ("both 'Male' and 'male'" in note) == named


GAPPY = np.where(np.arange(70) % 10, np.arange(70) % 7, np.nan)


def arrow(cells, held):
    values = pa.array([None if np.isnan(n) else cells(int(n)) for n in GAPPY], held)
    return pd.Series(pd.arrays.ArrowExtensionArray(values))


@pytest.mark.parametrize(
    "cells",
    [
        pd.cut(GAPPY, 3),
        pd.arrays.SparseArray(GAPPY),
        pd.arrays.SparseArray(np.nan_to_num(GAPPY).astype(int)),
        arrow(lambda n: "abcdefg"[n], pa.string_view()),
        arrow(lambda n: bytes([250, n]), pa.binary()),
        [None if np.isnan(n) else bytes([250, int(n)]) for n in GAPPY],
        arrow(lambda n: [n, 1], pa.list_(pa.int64())),
    ],
    ids=["cut", "sparse", "sparse integers", "string_view", "binary", "bytes", "lists"],
)
def test_unusual_dtypes_are_judged_repaired_and_recorded(cells, store):
    table = labelled(70)[["a", "y"]].assign(odd=cells)
    result = fitgate.fix(table, "y")
    assert result.recording_error is None and result.run_id
    assert result.passed and result.data["odd"].notna().all()
    assert result.transform(table.iloc[:20])["odd"].notna().all()


def test_a_given_decimal_mark_is_not_overruled_by_one_cell(tmp_path):
    table = pd.DataFrame({"mass": [f"{n}.500" for n in range(1, 60)] + ["2.5"], "n": [1, 2] * 30})
    table.to_csv(path := tmp_path / "table.csv", sep=";", index=False)
    for given in (table, path):
        result = fix(given, decimal=",")
        assert result.data["mass"][0] == 1500 and found(result.after, "unreadable")[0].value == 1


def test_a_rebalancer_alone_counts_no_spelling_as_a_class():
    labels = pd.Series(["no"] * 270 + ["yes"] * 29 + ["Yes "])
    resampled = fitgate.Rebalancer("under").fit_resample(independent(), labels)[1]
    assert resampled.str.strip().str.lower().value_counts().tolist() == [30, 30]
