import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import fitgate
from benchmarks.messy_files import MESSY_FILES
from tests.checks.test_leakage import judge

ROWS = 1500
A, B, C, NOISE = np.random.default_rng(0).normal(size=(4, ROWS))
U, V = np.random.default_rng(1).random((2, ROWS))
CHURN = A + NOISE > 1
MARKED = CHURN & (U < 0.7)
REASONS = np.array(["price", "moved", "service"])[(3 * V).astype(int)]
DAYS = pd.date_range("2020-01-01", periods=ROWS)
WALK = NOISE.cumsum()


def found(table, target="y"):
    return [(one.code, one.severity, *one.columns) for one in judge(table, target).findings]


@pytest.mark.parametrize(
    ("column", "condition"),
    [
        (pd.Series(REASONS).where(MARKED), "has a value"),
        (pd.Series(range(ROWS)).map("a note on case {}".format).where(MARKED), "has a value"),
        (pd.Series(DAYS).where(MARKED), "has a value"),
        (np.where(MARKED, np.nan, B), "is missing"),
        (np.where(MARKED, REASONS, "nothing"), "is not 'nothing'"),
        (np.where(MARKED, "closed", REASONS), "is 'closed'"),
        (np.where(MARKED, np.where(B > 0, "gone", "shut"), REASONS), "is one of 'gone' and 'shut'"),
        (MARKED, "is 'True'"),
        (MARKED * np.exp(B), "is not '0.0'"),
        (np.where(MARKED, 3, np.array([1, 2, 4])[(3 * V).astype(int)]), "is '3'"),
    ],
)
def test_a_column_that_proves_much_of_a_class_is_named_with_its_rows(column, condition):
    (finding,) = judge({"y": CHURN, "a": A, "x": column}).findings
    assert (finding.code, finding.severity, finding.columns) == ("proves_class", "warning", ("x",))
    assert finding.seen.startswith(f"Where 'x' {condition}, 'y' is 'True'")
    assert finding.value == pytest.approx(MARKED.sum() / CHURN.sum())
    assert finding.cases.row.tolist() == np.flatnonzero(MARKED).tolist()


@pytest.mark.parametrize(
    "y",
    [
        CHURN ^ (C > 2.5),
        np.where(CHURN, "gone", REASONS),
        CHURN * np.exp(C),
        pd.Series(CHURN, dtype="boolean").mask(C > 1),
    ],
    ids=["a few wrong labels", "several classes", "an amount that is mostly 0", "gaps"],
)
def test_other_targets_have_one_sided_leaks_too(y):
    assert found({"y": y, "x": np.where(MARKED, B, np.nan)}) == [("proves_class", "warning", "x")]


def test_a_lean_towards_a_class_or_a_rare_pure_level_is_no_leak():
    table = {"y": CHURN, "lean": MARKED | (V < 0.05), "rare": CHURN & (U < 0.1)}
    assert found(table | {"scale": (A + NOISE + B / 2).round()}) == []


@pytest.mark.parametrize(
    ("y", "terms"),
    [
        (A + B, "ab"),
        (3 * A - 0.2 * B + C + 7, "abc"),
        ((30 * A + 20 * B).round(), "ab"),
        (np.where(U < 0.01, 1000, 1) * (A + B), "ab"),
        (A * B, "ab"),
        (A / C**2, "ac"),
    ],
    ids=["sum", "weighted", "rounded", "mistyped", "product", "ratio"],
)
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_columns_that_compute_a_number_are_named(independent, rng, y, terms, gaps):
    table = independent(ROWS + 1, 20)[1:].assign(a=A, b=B, c=C, like_a=A + NOISE / 5)
    table = table.mask(rng.random(table.shape) < gaps).assign(y=y)
    assert found(table) == [("computes_target", "critical", *terms)]


def test_a_difference_of_dates_is_named_although_neither_predicts_it():
    stay = (20 * U).astype(int)
    table = {"y": stay, "in": DAYS, "out": DAYS + pd.to_timedelta(stay, unit="D"), "a": A}
    assert found(table) == [("computes_target", "critical", "in", "out")]


def test_a_copy_of_the_target_does_not_hide_its_parts_in_a_wide_table(independent):
    table = independent(ROWS + 1, 300)[1:].assign(a=A, b=B, y=A + B, copy=A + B)
    assert {columns[2:] for columns in found(table)} == {("copy",), ("a", "b")}


@pytest.mark.parametrize(
    ("y", "terms"),
    [
        (A > B, "ab"),
        (A + 2 * B - C > 1, "abc"),
        ((U < 0.5) ^ (REASONS == "price"), "fr"),
        (np.where(U < 0.5, REASONS, "none"), "fr"),
    ],
)
def test_a_rule_that_gives_the_class_is_a_warning(y, terms):
    table = {"y": y, "a": A, "b": B, "c": C, "f": U < 0.5, "r": REASONS, "g": NOISE > 0}
    rules = [one for one in found(table) if one[0] == "computes_target"]
    assert rules == [("computes_target", "warning", *terms)]


@pytest.mark.parametrize(
    "y",
    [A + B + NOISE / 20, A * B * np.exp(NOISE / 20), A + B + NOISE / 20 > 0, (U < 0.02) * NOISE],
)
def test_a_close_fit_is_no_formula(y):
    assert found({"y": y, "a": A, "b": B, "c": C}) == []


def test_a_repair_treats_the_parts_of_a_target_as_leaks_until_one_is_allowed():
    table = pd.DataFrame({"y": A + B, "a": np.where(U < 0.02, np.nan, A), "b": B, "c": C})
    result = fitgate.fix(table, "y", track=False)
    assert not result.passed and result.data.a.isna().any()
    assert fitgate.fix(table, "y", allow_leak=["a"], track=False).passed


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"y": WALK, "x": DAYS}),
        pd.DataFrame({"y": WALK, "x": DAYS}).sample(frac=1, random_state=0),
        pd.DataFrame({"y": U.cumsum(), "x": DAYS})[::-1],
        pd.DataFrame({"y": WALK, "x": 1.7e9 + 60 * U.cumsum()}),
        pd.DataFrame({"y": np.arange(ROWS) // 100 % 2, "x": DAYS}),
        pd.DataFrame({"y": np.arange(ROWS) > 900, "x": DAYS}),
    ],
    ids=["series", "shuffled", "trend, newest first", "seconds", "spells", "one change"],
)
def test_rows_ordered_in_time_warn_of_the_split(table):
    assert found(table) == [("ordered_in_time", "warning", "x")]
    assert (judge(table).observed or 0) < 0.95


def test_a_date_that_defines_the_class_leaks_even_in_a_file_sorted_by_it():
    seen = DAYS[0] + pd.to_timedelta((400 * U).astype(int), unit="D")
    table = pd.DataFrame({"y": seen < DAYS[100], "last_seen": seen})
    for rows in table, table.sort_values("last_seen"):
        assert found(rows) == [("gives_target_away", "critical", "last_seen")]


def test_a_tiny_class_neither_fakes_a_leak_nor_hides_one(reference):
    y = np.where(np.arange(ROWS) < 5, "odd", np.where(CHURN, "yes", "no"))
    table = {"y": y, "gappy": np.where((y == "odd") | (U < 0.01), np.nan, B), "copy": CHURN}
    assert found(table) == [("gives_target_away", "critical", "copy")]
    arrhythmia = fitgate.read_table(reference / "messy" / "arrhythmia.arff")
    assert judge(arrhythmia, "class").details["scores"]["P"] < 0.5


def test_the_case_files(reference):
    for name, expected in {
        "one_sided_leak.csv": ("proves_class", "warning", "cancel_reason"),
        "smooth_series.csv": ("ordered_in_time", "warning", "day"),
    }.items():
        assert found(fitgate.read_table(reference / "cases" / name)) == [expected]


def test_honest_tables_get_no_warning(reference, example_data):
    penguins = pd.read_csv(example_data / "penguins.csv")
    assert found(penguins, "species") == found(penguins[penguins.species != "Adelie"], "sex") == []
    assert found(datasets.load_digits(as_frame=True).frame, "target") == []
    for file in MESSY_FILES:
        table = fitgate.read_table(reference / "messy" / file.name)
        if file.positive_above is not None:
            table[file.target] = table[file.target] > file.positive_above
        named = {name for one in found(table, file.target) for name in one[2:]}
        assert named <= set(file.leaks), file.name
