"""The ways in which people and programs write numbers, dates and flags."""

import numpy as np
import pandas as pd
import pytest

from fitgate.files import read_source, write_table
from fitgate_expectations.table.kinds import describe
from tests.samples import check, fix, found, independent

RNG = np.random.default_rng(0)
AMOUNTS = RNG.normal(50, 5, 100).round(2)
COUNTS = RNG.integers(1, 900, 100)
MOMENTS = pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(0, 500_000, 100), "min")


def read(cells):
    column = describe(series := pd.Series(cells, name="x"))
    return column.kind, column.encode(series).tolist(), len(column.unreadable(series))


def seconds(moments):
    return (moments - pd.Timestamp(0)).total_seconds().tolist()


@pytest.mark.parametrize(
    "spelling",
    ["USD {}", "R$ {}", "Rs. {}", "₩{}", "{} zł", "{} m²", "{} sq ft", "{} mg/dL", "{}g", "{}K"],
)
def test_a_currency_or_unit_does_not_make_an_identifier(spelling):
    assert read([spelling.format(a) for a in AMOUNTS]) == ("number", AMOUNTS.tolist(), 0)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1 year", "2 years", "10 years"], [1, 2, 10]),
        (["$  4.50", "$ (5.25)", "($1.50)"], [4.5, -5.25, -1.5]),
        (["1.5", "\N{EN DASH}2.5"], [1.5, -2.5]),
        (["5km", "12km"], [5, 12]),
        (["64MB", "128MB"], [64, 128]),
    ],
)
def test_plurals_and_signs(cells, values):
    assert read(cells) == ("number", values, 0)


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y-%m-%d %H:%M:%S,000",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%m/%d/%Y, %I:%M%p",
        "%d/%m/%Y %H:%M:%S +0000",
        "%d/%b/%Y %H:%M",
        "%d%b%Y %H:%M",
        "%b. %d, %Y %H:%M",
    ],
)
def test_dates_as_programs_export_them(spelling, tmp_path):
    cells = MOMENTS.strftime(spelling)
    assert read(cells) == ("date", seconds(MOMENTS), 0)

    pd.DataFrame({"at": cells, "n": COUNTS}).to_csv(path := tmp_path / "in.csv", index=False)
    source = read_source(path)
    assert source.frame["at"].dt.tz_localize(None).tolist() == MOMENTS.tolist()
    write_table(source.frame, tmp_path / "out.csv", source=source)
    assert (tmp_path / "out.csv").read_text() == path.read_text()


@pytest.mark.parametrize(("first", "last"), [(1955, 1999), (1925, 2004), (2020, 2058)])
def test_years_of_two_digits_stay_in_order(first, last):
    days = pd.date_range(f"{first}-01-20", f"{last}-12-20", periods=100).normalize()
    table = pd.DataFrame({"day": days.strftime("%m/%d/%y")})
    result = fix(table)
    assert result.data["day"].tolist() == days.tolist()
    assert [result.transform(table.iloc[[n]])["day"][n] for n in (0, 99)] == [days[0], days[99]]


@pytest.mark.parametrize(
    ("cells", "kind", "unreadable"),
    [
        ([*map(str, COUNTS), "007"], "number", 1),
        ([*map(str, COUNTS), *["<5"] * 50], "number", 50),
        ([*map(str, AMOUNTS), *(f"error {n}" for n in range(40))], "number", 40),
        ([*map(str, COUNTS), *(f"PC {n}" for n in range(10))], "identifier", 0),
        ([f"CAD{n}" for n in range(100)], "identifier", 0),
        ([f"+1415555{n:04}" for n in range(100)], "identifier", 0),
        ([f"192.168.100.{n}" for n in range(100, 200)], "identifier", 0),
        (["0", "1"] * 50 + ["x"], "flag", 1),
        (["yes", "no", "Y", "N"] * 25, "flag", 0),
        (["T", "F", "N"] * 25, "category", 0),
        (pd.Categorical([*map(str, AMOUNTS), "ERROR"]), "number", 1),
        (pd.Categorical(COUNTS), "identifier", 0),
    ],
)
def test_strays_and_codes(cells, kind, unreadable):
    assert read(cells)[::2] == (kind, unreadable)


def test_measurements_in_the_category_dtype_are_repaired():
    table = independent(100).assign(amount=pd.Categorical([None, *AMOUNTS[1:]]))
    result = fix(table, impute="mean")
    for data in (result.data, result.transform(table)):
        assert data["amount"].tolist() == pytest.approx([AMOUNTS[1:].mean(), *AMOUNTS[1:]])


def test_one_fraction_among_classes_does_not_hide_their_imbalance():
    table = independent().assign(y=[0] * 285 + [1] * 14 + [0.5])
    assert found(check(table, "y"), "imbalance", "critical")
    claims = independent(1000).assign(y=[0] * 992 + [100, *AMOUNTS[:7]])
    assert check(claims, "y").target_kind == "continuous"


def test_a_class_comes_out_in_one_spelling():
    result = fix(table := independent().assign(y=["0", "1"] * 149 + ["0.0", "1.0"]), "y")
    for data in (result.data, result.transform(table)):
        assert data["y"].value_counts().tolist() == [150, 150]
