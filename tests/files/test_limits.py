"""An oversize file is refused from its start or its metadata, and never unpacked whole."""

import gzip
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from fitgate import FitgateError, read_table

STARTS = {
    "csv": b"",
    "tsv": b"a\tb\n" + b"1\t2\n" * 1000,
    "jsonl": b'{"a": "',
    "arff": b"@attribute a string\n@data\n",
}


def packed(name, start, repeated, times):
    """A file with a damaged end, which a reader that got so far would complain of."""
    Path(name).write_bytes(gzip.compress(start) + gzip.compress(repeated) * times + b"\x1f\x8bcut")
    return name


@pytest.mark.parametrize("suffix", STARTS)
def test_a_line_of_gigabytes(suffix):
    with pytest.raises(FitgateError, match="longer than 8 MB"):
        read_table(packed(f"t.{suffix}.gz", STARTS[suffix], b"x" * (1 << 20), 4000))


@pytest.mark.parametrize(
    ("suffix", "start", "line"),
    [
        ("csv", b"n,a\n", b"1,%b\n"),
        ("jsonl", b"", b'{"a": "%b"}\n'),
        ("arff", STARTS["arff"], b"%b\n"),
    ],
)
def test_gigabytes_of_long_cells(suffix, start, line):
    with pytest.raises(FitgateError, match="'a' is over the limit of 1,000,000 characters"):
        read_table(packed(f"t.{suffix}.gz", start, line % (b"x" * 2_000_000), 2000))


def test_a_parquet_folder_is_counted_before_it_is_read(monkeypatch):
    Path("t.parquet").mkdir()
    pq.write_table(pa.table({"a": pa.repeat(1, 1_000_000)}), "one")
    for part in range(150):
        os.link("one", f"t.parquet/part-{part}.parquet")
    monkeypatch.delattr(pq.ParquetFile, "read")
    with pytest.raises(FitgateError, match="150,000,000 rows"):
        read_table("t.parquet")


@pytest.mark.parametrize("column", ["Z", "XFD"])
def test_a_stray_cell_far_from_the_table(column):
    with xlsxwriter.Workbook("book.xlsx") as book:
        stray, formatted = book.add_worksheet("Stray"), book.add_worksheet("Formatted")
        for sheet in (stray, formatted):
            sheet.write_column("A1", ["x", 1, 2])
        stray.write(f"{column}1048576", "oops")
        formatted.write_blank(f"{column}1048576", None, book.add_format({"bold": True}))
    with pytest.raises(FitgateError, match=f"'Stray' reaches row 1,048,576 and column {column}"):
        read_table("book.xlsx", sheet="Stray")
    assert read_table("book.xlsx", sheet="Formatted").x.tolist() == [1, 2]


@pytest.mark.parametrize("quote", ["", "'"])
def test_a_long_arff_line_of_escaped_quotes(saved, quote):
    """In quadratic time, this would take an hour."""
    line = quote + r"\'" * 400_000 + "%" + quote
    cell = read_table(saved(STARTS["arff"].decode() + line, "t.arff")).a[0]
    assert cell.count("'") == 400_000


@pytest.mark.parametrize("depth", [101, 500, 100_000])
def test_deeply_nested_json(saved, depth):
    line = '{{"a": {}1{}}}\n'.format
    assert len(read_table(saved(line("[" * 99, "]" * 99), "t.jsonl")).a[0]) == 199
    with pytest.raises(FitgateError, match="Line 1 is nested more than 100 deep"):
        read_table(saved(line("[" * depth, "]" * depth), "t.jsonl"))
