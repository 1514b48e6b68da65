import numpy as np
import pandas as pd
import pytest

from fitgate import FitgateError, read_table
from fitgate.files import ReadOptions, read_source, write_table

DAYS = pd.to_datetime(["2024-01-31", "2024-02-01"]).tolist()


@pytest.fixture
def column(saved):
    def read(cells, **options):
        rows = "".join(f"{row}\t{cell}\n" for row, cell in enumerate(cells))
        return read_table(saved("row\tx\n" + rows, "table.tsv"), **options).x

    return read


@pytest.mark.parametrize(
    ("cells", "values", "dtype"),
    [
        (["1", " 2 ", "+3"], [1, 2, 3], "int64"),
        (["1", "", "?", "NA", " "], [1, None, None, None, None], "Int64"),
        (["4611686018427387905", ""], [2**62 + 1, None], "Int64"),
        (["0.1", "1e-3", "-inf", "#DIV/0!"], [0.1, 0.001, -np.inf, None], "float64"),
        (["1.234,5", "\u22122,5"], [1234.5, -2.5], "float64"),
        (["1 234 567", "12"], [1234567, 12], "int64"),
        (["$1,200.50", "-$3"], [1200.5, -3], "float64"),
        (["45%", "7.5%"], [45, 7.5], "float64"),
        (["", ""], [None, None], "float64"),
        (["TRUE", "false"], [True, False], "bool"),
        (["true", "NA"], [True, None], "boolean"),
        (["Yes", "No"], ["Yes", "No"], "str"),
        (["007", "12"], ["007", "12"], "str"),
        ([*"123456789", "0x1"], [*"123456789", "0x1"], "str"),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"], "str"),
        (["None", "NA", " Brick ", "?"], ["None", None, "Brick", None], "str"),
        (["EU", "NA", "N/A", "AS"], ["EU", "NA", None, "AS"], "str"),
        (["Li", "Nan", "Na", "null"], ["Li", "Nan", "Na", None], "str"),
        (["$5.6K", "-", "$1.2M", "$80"], [5600, None, 1.2e6, 80], "float64"),
        (["(80.25)", "3.5-"], [-80.25, -3.5], "float64"),
        (["19:41", "08:00"], ["19:41", "08:00"], "str"),
        (["(1)", "(2)"], ["(1)", "(2)"], "str"),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"], "str"),
        (["2024-01-31", "2024-02-01"], DAYS, "datetime64[us]"),
        (["31/01/2024", "01/02/2024"], DAYS, "datetime64[us]"),
        (["1/31/24", "2/1/24"], DAYS, "datetime64[us]"),
        (["31.01.2024", "01.02.2024"], DAYS, "datetime64[us]"),
        (["31 Jan 2024", "1 Feb 2024"], DAYS, "datetime64[us]"),
        (["January 31, 2024", "February 1, 2024"], DAYS, "datetime64[us]"),
        (["2024-01-31T02:00+02:00", "2024-02-01T00:00Z"], DAYS, "datetime64[us, UTC]"),
    ],
)
def test_types(column, cells, values, dtype):
    pd.testing.assert_series_equal(column(cells), pd.Series(values, dtype=dtype, name="x"))


def test_ambiguous_dates_need_a_format(column):
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(FitgateError, match=r"'x'.*date_format=.%d/%m/%Y"):
        column(cells)
    assert column(cells, date_format="%d/%m/%Y").dt.month.tolist() == [2, 4]
    assert column(["01/02/2024 10:30"], date_format="%m/%d/%Y").dt.month.tolist() == [1]
    assert column(["20240131", "20240201"], date_format="%Y%m%d").tolist() == DAYS


def test_ambiguous_numbers_follow_the_file_or_need_a_mark(saved, column):
    with pytest.raises(FitgateError, match=r"'x'.*1,234.*decimal="):
        column(["1,234", "12"])
    with pytest.raises(FitgateError, match=r"'a'.*1.234.*decimal="):
        read_table(saved("a;b\n1.234;1\n"))
    assert column(["1,234"], decimal=".").tolist() == [1234]
    assert column(["1,234"], decimal=",").tolist() == [1.234]
    assert column(["1.234"]).tolist() == [1.234]
    assert read_table(saved("a;b\n1.234;0,5\n")).a.tolist() == [1234]
    assert read_table(saved("a;b\n1.234;0.5\n")).a.tolist() == [1.234]


def test_na_in_text_is_a_gap_but_none_is_a_level(saved):
    source = read_source(saved("mass,sex,wall\nNA,NA,None\n3,F,Brick\nNone,M,Brick\n"))
    assert source.frame.sex.isna().tolist() == [True, False, False]
    assert source.frame.wall.tolist() == ["None", "Brick", "Brick"]


def test_extra_gaps(saved):
    path = saved("visits,sugar,job\n0,0.0,unknown\n2,5.5,cook\n999,0,999\n")
    source = read_source(path, ReadOptions(gaps=("sugar=0", "unknown", "999", "suger=1")))
    assert source.frame.visits.tolist() == [0, 2, pd.NA]
    assert source.frame.count().to_dict() == {"visits": 2, "sugar": 1, "job": 1}
    assert "Did you mean 'sugar'?" in source.notes[-1]


def test_a_stray_word_among_numbers_is_named(saved):
    source = read_source(saved("a,b\n" + "1,2\n" * 9 + "3,twelve\n"))
    assert source.frame.b.dtype == "str"
    assert "row 10" in source.notes[0] and "twelve" not in source.notes[0]


def test_a_small_file_is_typed_like_the_first(saved):
    first = saved("code;size;day;sex\nA1;1,5;31/01/2024;F\n12;NA;01/02/2024;NA\n", "first.csv")
    small = saved("code;size;day;sex\n 12;1,250;01/02/2024;NA\n", "small.csv")
    row = read_source(small, read_source(first).settled).frame.iloc[0]
    assert row.iloc[:3].tolist() == ["12", 1.25, DAYS[1]]
    assert pd.isna(row.sex)


def test_the_last_row_of_a_long_file_counts(saved, monkeypatch, tmp_path):
    monkeypatch.setattr("fitgate.files.delimited_blocks._BLOCK_BYTES", 1024)
    path = saved("a,b,c,d\n" + "1,2,3,4\n" * 1000 + "1.50,007,NA,x\n")
    source = read_source(path)
    assert source.frame.dtypes.astype(str).tolist() == ["float64", "str", "Int64", "str"]
    write_table(source.frame, "out.csv", source=source)
    assert (tmp_path / "out.csv").read_text() == path.read_text()


def test_floats_are_read_exactly_and_can_be_edited(column):
    values = np.random.default_rng(0).standard_normal(500) * 10.0 ** np.arange(-250, 250)
    read = column(map(repr, values.tolist()))
    assert read.tolist() == values.tolist()
    read.iloc[0] = 1
    assert read.iloc[0] == 1


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["39.1 mm", "", "40 mm"], True),
        (["39.1kg", "", "40kg"], True),
        (["39.1 mm", "", "4 cm"], False),
        (["10 plus", "", "4"], False),
        (["12A", "", "14A"], False),
    ],
)
def test_a_unit_in_every_cell_leaves_numbers(tmp_path, cells, numbers):
    text = "size,n\n" + "".join(f"{cell},{row}\n" for row, cell in enumerate(cells))
    (path := tmp_path / "sizes.csv").write_text(text)
    source = read_source(path)
    assert (source.frame["size"].dropna().tolist() == [39.1, 40]) == numbers == bool(source.notes)
    write_table(source.frame, "again.csv", source=source)
    assert (tmp_path / "again.csv").read_text() == text
