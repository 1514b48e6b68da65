"""A file as people save it gives the clean file's table, or names the cause."""

import pandas as pd
import pytest

from fitgate import FitgateError, read_table
from fitgate.files import read_source

HEADER = "age,income,city\n"
ROWS = "31,1200.5,Paris\n45,-80.25,New York\n27,3100.0,Paris\n60,15.75,Oslo\n"
CLEAN = HEADER + ROWS
EXPECTED = pd.DataFrame(
    {
        "age": [31, 45, 27, 60],
        "income": [1200.5, -80.25, 3100.0, 15.75],
        "city": ["Paris", "New York", "Paris", "Oslo"],
    }
)
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",Paris", ', "Paris"'),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator under the header": HEADER + ROWS.replace("\n", ",\n"),
    "empty rows": "\n" + CLEAN.replace("York\n", "York\n\n,,\n   \n") + ",,\n",
    "titles": "Customers, by age\nJanuary\n\n" + CLEAN,
    "padded titles": "\ufeffCustomers,,\r\n,,\r\n" + CLEAN,
    "notes above": "Exported,2024-01-31\nRows,4\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# made by a script\n" + CLEAN + "# the end\n",
    "rule": HEADER + "---,---,---\n" + ROWS,
    "repeated header": CLEAN.replace("York\n", "York\n" + HEADER),
    "often repeated header": CLEAN.replace("Paris\n", "Paris\n" + HEADER),
    "total": CLEAN + "Total,4236.0,\n",
    "thousands": CLEAN.replace("1200.5", '"1,200.5"').replace("3100.0", '"3,100.0"'),
    "accounts": CLEAN.replace("-80.25", "(80.25)"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_gives_the_clean_table(saved, text):
    pd.testing.assert_frame_equal(read_table(saved(text)), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (CLEAN + "1,2\n", r"Line 6 has 2 cells, but the table has 3"),
        (CLEAN + "1,2,3,4\n", r"Line 6 has 4 cells"),
        (CLEAN.replace("New York", '"New York'), "quote on line 3"),
        (CLEAN.replace("Paris", '"Paris'), "quote on line 2"),
        (HEADER + "years,euros,\n" + ROWS, "Lines 1 and 2 .*skip_rows=1"),
        ("price\n1,5\n2,25\n3,75\n", "Line 1 .*separator="),
        ("sample,400,402,404\ns1,.5,.2,.9\ns2,.7,.1,.3\n", "header=True. or .header=False"),
        ("0,1\n1,1\n1,0\n", "header=True. or .header=False"),
        ("kind,7\n" + "cat,1\ndog,2\n" * 9, "header=True. or .header=False"),
    ],
)
def test_names_the_cause(saved, text, message):
    with pytest.raises(FitgateError, match=message):
        read_table(saved(text))


def test_options_settle_the_layout(saved):
    assert read_table(saved("price\n1,5\n2,25\n"), separator=";").price.tolist() == [1.5, 2.25]
    assert list(read_table(saved("1,2\n3,4\n"), header=True)) == ["1", "2"]
    assert read_table(saved(CLEAN), header=False).shape == (5, 3)
    two_headers = saved("a,b,c\n" + CLEAN)
    pd.testing.assert_frame_equal(read_table(two_headers, skip_rows=1), EXPECTED)


@pytest.mark.parametrize("rows", [ROWS, "7,,\n" + ROWS, "a,x\nb,y\na,x\nb,y\n", "1 2.5\n3 4.5\n"])
def test_no_row_is_taken_for_a_header(saved, rows):
    source = read_source(saved(rows))
    assert len(source.frame) == rows.count("\n")
    assert list(source.frame)[:2] == ["column_1", "column_2"]
    assert "no header" in source.notes[0]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,2\n5,3,8\n2,9,4\n", ["0", "1", "2"]),
        ("land,2019,2020\nPeru,5,6\nChad,7,9\n", ["land", "2019", "2020"]),
        ("name,kind\nrex,dog\ntom,cat\n", ["name", "kind"]),
        (",x\n0,5.5\n1,6.5\n", ["Unnamed: 0", "x"]),
        ('"x","y"\n"1",5,6\n"2",7,8\n', ["Unnamed: 0", "x", "y"]),
        ("x\n1\n2\n", ["x"]),
    ],
)
def test_headers_that_are_easy_to_miss(saved, text, names):
    frame = read_table(saved(text))
    assert (list(frame), len(frame)) == (names, 2)


def test_repeated_names_are_told_apart(saved):
    source = read_source(saved("a,a,a.1\n1,2,3\n"))
    assert source.frame.iloc[0].to_dict() == {"a": 1, "a.2": 2, "a.1": 3}
    assert "'a.2'" in source.notes[0]


def test_line_breaks_inside_quotes(saved):
    frame = read_table(saved('n,"two\nlines"\n1,"a, ""b""\nc"\n2,d\n'))
    assert frame["two\nlines"].tolist() == ['a, "b"\nc', "d"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("rows_before", [0, 5000])
def test_another_encoding_has_to_be_named(saved, encoding, rows_before):
    path = saved("n,city\n" + "1,Oslo\n" * rows_before + "2,Zürich\n", encoding=encoding)
    with pytest.raises(FitgateError, match="encoding="):
        read_table(path)
    assert read_table(path, encoding=encoding).city.iloc[-1] == "Zürich"


def test_limits(saved, monkeypatch):
    with pytest.raises(FitgateError, match="10,001 columns"):
        read_table(saved(",".join(["1"] * 10_001)))
    for size in (1_000_001, 20_000_000):
        with pytest.raises(FitgateError, match="1,000,000 characters"):
            read_table(saved("a,b\n1," + "x" * size + "\n"))
    monkeypatch.setattr("fitgate_expectations.limits.MAX_ROWS", 3)
    with pytest.raises(FitgateError, match="4 rows"):
        read_table(saved(CLEAN))


@pytest.mark.parametrize(
    "options",
    [
        {"separator": ";;"},
        {"decimal": "x"},
        {"encoding": "klingon"},
        {"skip_rows": -1},
        {"date_format": "dd/mm"},
        {"seperator": ";"},
    ],
)
def test_bad_options(saved, options):
    with pytest.raises(FitgateError, match=r"cannot be|Did you mean 'separator'"):
        read_table(saved(CLEAN), **options)


def test_names_above_a_second_header_are_no_title(reference, saved):
    with pytest.raises(FitgateError, match=r"Lines 1 and 2 .* both look like a header"):
        read_table(reference / "cases" / "two_header_rows.csv")
    words = saved("Who,Likes,,,,\n,Tea,Jam,Rye,Cod,Ale\nAnn,a,b,c,d,e\nBob,f,g,h,i,j\n")
    with pytest.raises(FitgateError, match="both look like a header"):
        read_table(words)
    assert list(read_table(words, skip_rows=1))[1] == "Tea"
    assert read_table(words, header=True).Likes.tolist() == ["Tea", "a", "f"]


@pytest.mark.parametrize("title", ["Made by,Ann,,,", "Sales,,,,2024-01-31", ",,Sales,,"])
def test_a_title_of_a_few_cells_is_skipped(saved, title):
    assert list(read_table(saved(f"{title}\na,b,c,d,e\n1,2,3,4,5\n6,7,8,9,0\n"))) == list("abcde")


@pytest.mark.parametrize(
    "text",
    [
        "brand,litres,y\nShell,40,0\nEsso,25,1\nTotal,31,1\n",
        "brand,litres,y\nShell,40,1\nEsso,25,1\nTotal,31,2\n",
        "brand,litres,land\nShell,40,NL\nEsso,25,US\nTotal,65,FR\n",
        "brand,y\nShell,0\nEsso,1\nTotal,1\n",
    ],
)
def test_a_brand_called_total_keeps_its_row(saved, text):
    assert read_table(saved(text)).brand.tolist() == ["Shell", "Esso", "Total"]


def test_a_total_may_hold_a_mean(saved):
    rows = "".join(f"shop {n},{n},{n / 20}\n" for n in range(1, 13))
    assert len(read_table(saved(f"shop,sales,share\n{rows}Total,78,0.325\n"))) == 12


@pytest.mark.parametrize("cell", ["2", '"two\nlines"'])
def test_a_blank_line_in_one_column_is_a_gap(saved, cell):
    frame = read_table(saved(f"x\n1\n\n{cell}\n\n3\n"))
    assert frame.x.isna().tolist() == [False, True, False, True, False]


def test_new_data_keeps_its_rows_of_gaps(saved):
    path = saved(HEADER + "---,---,---\n,,\n\n" + ROWS + "-,-,\n,,\n")
    frame = read_table(path, keep_empty_rows=True)
    assert frame.age.isna().tolist() == [True, False, False, False, False, True, True]
    assert read_table(saved(HEADER + ",,\n"), keep_empty_rows=True).shape == (1, 3)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", [None, "utf-8-sig", "utf-16", "cp1252"])
def test_blocks_may_end_anywhere(saved, monkeypatch, end, encoding):
    cells = ["é", '5" nail', "a,b"] * 20 + [f"one{end}2,two", "z"] * 20
    rows = [f'{n},"{c}"' if "," in c else f"{n},{c}" for n, c in enumerate(cells)]
    text = end.join(["Größe", "", "n,word", *rows, ""])
    monkeypatch.setattr("fitgate.files.delimited_blocks._BLOCK_BYTES", 50)
    frame = read_table(saved(text, encoding=encoding or "utf-8"), encoding=encoding)
    assert frame.to_dict("list") == {"n": list(range(100)), "word": cells}
    with pytest.raises(FitgateError, match="Line 124 has 3 cells"):
        read_table(saved(text + "1,2,3", encoding=encoding or "utf-8"), encoding=encoding)


def test_a_stray_word_under_an_empty_row_starts_no_table(saved):
    frame = read_table(saved("name,age\nAnn,31\nBob,45\n\nCy,tbd\nDi,27\nEd,60\nFay,33\n"))
    assert frame.name.tolist() == ["Ann", "Bob", "Cy", "Di", "Ed", "Fay"]
