import datetime
import json
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import arff

from fitgate import FitgateError, read_table
from fitgate.files import read_source, write_table

TABLE = pd.DataFrame({"n": [1, 2, 3], "x": [0.5, 2.0, None], "word": ["a", "b, c", "a"]})


def copied(path, name):
    source = read_source(path)
    write_table(source.frame, name, source=source)
    return Path(name)


@pytest.mark.parametrize("suffix", ["csv.gz", "CSV.GZ", "csv.bz2", "csv.xz", "csv.zip"])
def test_compression_agrees_with_pandas(suffix):
    TABLE.to_csv(f"theirs.{suffix}", index=False)
    pd.testing.assert_frame_equal(read_table(f"theirs.{suffix}"), TABLE)
    pd.testing.assert_frame_equal(pd.read_csv(copied(f"theirs.{suffix}", f"ours.{suffix}")), TABLE)


@pytest.mark.parametrize("suffix", ["tsv.zst", "jsonl.gz", "csv.zip", "XLSX", "Parquet"])
def test_the_same_table_gives_the_same_bytes(suffix):
    path = Path(f"[a]*.{suffix}")
    write_table(TABLE, path)
    first = path.read_bytes()
    write_table(read_table(path), path)
    assert path.read_bytes() == first
    pd.testing.assert_frame_equal(read_table(path), TABLE)


@pytest.mark.parametrize(
    "suffix", ["csv.gz", "csv.bz2", "csv.xz", "csv.zst", "csv.zip", "xlsx", "parquet"]
)
def test_damaged_and_absent_files(suffix):
    path = Path(f"table.{suffix}")
    with pytest.raises(FitgateError, match="no file"):
        read_table(path)
    write_table(pd.DataFrame({"a": range(3000), "b": range(3000)}), path)
    for damaged in (path.read_bytes()[:-40], b"a,b\n1,2\n"):
        path.write_bytes(damaged)
        with pytest.raises(FitgateError, match="Could not read"):
            read_table(path)


def test_parquet_keeps_its_types():
    table = pa.table(
        {
            "small": pa.array([1, None], pa.int8()),
            "large": pa.array([2**64 - 1, None], pa.uint64()),
            "single": pa.array([0.1, None], pa.float32()),
            "flag": [True, None],
            "code": ["007", "NA"],
            "level": pa.array(["a", "b"]).dictionary_encode(),
            "day": [datetime.date(2024, 1, 31), None],
            "moment": pa.array([0, 1], pa.timestamp("ms", "Europe/Oslo")),
            "money": pa.array([Decimal("1.50"), None], pa.decimal128(9, 2)),
            "tags": [[1, 2], []],
        }
    )
    pq.write_table(table, "in.parquet")
    assert read_table("in.parquet").small.dtype == "Int8"
    assert pq.read_table(copied("in.parquet", "out.parquet")).equals(pq.read_table("in.parquet"))
    for suffix in ("csv", "jsonl", "xlsx", "arff"):
        back = read_table(copied("in.parquet", f"out.{suffix}"))
        assert (back.money[0], back.tags[0], back.large[0]) == (1.5, "[1, 2]", str(2**64 - 1))


def test_parquet_from_pandas():
    frame = TABLE.astype({"n": "Int32", "word": "category"}).set_axis([7, 3, 5])
    frame.to_parquet("plain.parquet")
    pd.testing.assert_frame_equal(read_table("plain.parquet"), frame.reset_index(drop=True))
    frame.rename_axis("id").to_parquet("named.parquet")
    gapped = read_table("named.parquet", gaps=["n=2", "a"])
    assert gapped.count().to_dict() == {"n": 2, "x": 2, "word": 1, "id": 3}


def test_text_stays_text_in_a_workbook(saved):
    text = "=1+1,code,big,x,day\n=A1,007,9007199254740993,0.30000000000000004,2024-01-31\n"
    text += "<r>b</r>,http://a.example,5,NA,1850-01-01\n"
    rows = list(openpyxl.load_workbook(copied(saved(text), "out.xlsx")).active)
    assert [[cell.value for cell in row] for row in rows] == [
        ["=1+1", "code", "big", "x", "day"],
        ["=A1", "007", "9007199254740993", 0.1 + 0.2, datetime.datetime(2024, 1, 31)],
        ["<r>b</r>", "http://a.example", 5, "NA", "1850-01-01"],
    ]
    assert not any(cell.data_type == "f" for row in rows for cell in row)


def test_a_cell_too_long_for_excel_is_refused(tmp_path):
    with pytest.raises(FitgateError, match="32,767"):
        write_table(pd.DataFrame({"a": ["x" * 40_000]}), "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_sheets():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"About": ["this book"]}).to_excel(book, sheet_name="Cover", index=False)
        TABLE.to_excel(book, sheet_name="Train", index=False, startrow=2, startcol=1)
        book.sheets["Train"].write(0, 0, "A title")
    pd.testing.assert_frame_equal(read_table("book.xlsx"), TABLE)
    with pd.ExcelWriter("book.xlsx", engine="openpyxl", mode="a") as book:
        TABLE.head(2).to_excel(book, sheet_name="Test", index=False)
    with pytest.raises(FitgateError, match=r"'Train' and 'Test'.*sheet="):
        read_table("book.xlsx")
    with pytest.raises(FitgateError, match="Did you mean 'Test'"):
        read_table("book.xlsx", sheet="tests")
    assert len(read_table("book.xlsx", sheet="Test")) == len(read_table("book.xlsx", sheet=3)) == 2


def test_a_merged_cell_fills_its_rows():
    frame = pd.DataFrame({"site": ["a", "a", "b"], "visit": [1, 2, 1], "x": [0.5, 1.5, 2.5]})
    frame.set_index(["site", "visit"]).to_excel("merged.xlsx")
    pd.testing.assert_frame_equal(read_table("merged.xlsx"), frame)


def test_json_lines_come_back_as_they_were(saved):
    text = (
        '{"x": 1.50, "zip": "123", "big": 12345678901234567890, "ok": true, "more": {"a": [1.0]}}\n'
        '{"x": null, "zip": "456", "big": 1, "ok": null, "more": []}\n'
    )
    path = saved(text, "in.jsonl")
    assert read_table(path).dtypes.astype(str).tolist()[:4] == [
        "float64",
        "int64",
        "str",
        "boolean",
    ]
    assert copied(path, "out.jsonl").read_text() == text


def test_json_lines_from_another_format_are_strict(saved):
    path = copied(saved("a;b;c\n1,5;NA;inf\nNA;x;+1\n"), "out.jsonl")
    assert [json.loads(line) for line in path.read_text().splitlines()] == [
        {"a": 1.5, "b": None, "c": "inf"},
        {"a": None, "b": "x", "c": 1},
    ]


@pytest.mark.parametrize("line", ['{"a": 1', "[1]", '{"a": 1, "a": 2}', '{"a": "\\ud800"}'])
def test_a_bad_json_line_is_named(saved, line):
    with pytest.raises(FitgateError, match="Line 3"):
        read_table(saved('{"a": 1}\n\n' + line, "in.jsonl"))


WEATHER = r"""% a comment
@RELATION weather
@attribute 'wind speed' REAL
@attribute sky {'partly cloudy', clear, NA}
@attribute remark string
@attribute day date "dd/MM/yyyy"
@data
007, 'partly cloudy', 'it\'s 5%, or so', 01/02/2024 % another
?,NA,"12",?
{0 1.50, 2 'a, b', 3 03/04/2024}
"""


def test_arff(saved):
    path = saved(WEATHER, "in.arff")
    levels = ["partly cloudy", "clear", "NA"]
    expected = {
        "wind speed": [7, None, 1.5],
        "sky": pd.Categorical(["partly cloudy", "NA", "partly cloudy"], levels),
        "remark": ["it's 5%, or so", "12", "a, b"],
        "day": pd.to_datetime(["2024-02-01", None, "2024-04-03"]),
    }
    pd.testing.assert_frame_equal(read_table(path), pd.DataFrame(expected))
    out = copied(path, "out.arff")
    pd.testing.assert_frame_equal(read_table(out), pd.DataFrame(expected))
    assert out.read_text().endswith("1.50,'partly cloudy','a, b',03/04/2024\n")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("?,NA,", "", "Line 9 has 2 cells"),
        ("REAL", "relational", "Line 3"),
        ("{0", "{9", "line 10"),
    ],
)
def test_a_bad_arff_line_is_named(saved, old, new, message):
    with pytest.raises(FitgateError, match=message):
        read_table(saved(WEATHER.replace(old, new), "in.arff"))


def test_scipy_reads_our_arff():
    write_table(TABLE.assign(word=["a", "b", "a"]), "out.arff")
    data, _ = arff.loadarff("out.arff")
    assert (data["n"].tolist(), data["word"].tolist()) == ([1, 2, 3], [b"a", b"b", b"a"])


def test_arff_rows_may_end_in_a_comma(saved):
    header = "@attribute x real\n@attribute w string\n@data\n"
    frame = read_table(saved(header + "1,a,\n2,'b,', \n{0 3, 1 c},\n", "in.arff"))
    assert frame.to_dict("list") == {"x": [1, 2, 3], "w": ["a", "b,", "c"]}


@pytest.mark.parametrize(
    ("declared", "cell", "moment"),
    [
        ("M/d/yyyy", "3/7/2024", "2024-03-07"),
        ("d/M/yy", "3/7/24", "2024-07-03"),
        ("d MMM yyyy 'at' h:mm a", "3 Jul 2024 at 1:05 PM", "2024-07-03 13:05"),
    ],
)
def test_arff_dates_are_read_as_declared(saved, declared, cell, moment):
    path = saved(f"@attribute day date \"{declared}\"\n@data\n'{cell}'\n", "in.arff")
    for file in (path, copied(path, "out.arff")):
        assert read_table(file).day.tolist() == [pd.Timestamp(moment)]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "arff", "xlsx", "parquet"])
def test_bins_are_written_as_they_print(suffix):
    write_table(TABLE.assign(x=pd.cut(TABLE.x, [0, 1, 2])), f"out.{suffix}")
    assert read_table(f"out.{suffix}").x.dropna().tolist() == ["(0, 1]", "(1, 2]"]
