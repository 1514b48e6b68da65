"""Past its first block a file is parsed straight to numbers, and must give the same table."""

import pandas as pd
import pytest

from fitgate.files import ReadOptions, read_source, write_table

LATE_ROWS = [
    "007,1.5,a,01",
    '"007",1.5,"a,b",01',
    "7,038.9,a,01",
    "0x1F,1.5,a,01",
    "7.25,1e-05,a,01",
    "12345678901234567890,1.5,a,01",
    "ERROR,nan,a,01",
    " 7 , 1.5 ,a,01",
    ",,,",
    "NA,NA,,",
    "n,2020,word,code",
    "# a comment",
    "",
]


@pytest.mark.parametrize("late", LATE_ROWS)
@pytest.mark.parametrize("separator", [",", ";"])
def test_a_late_row_counts_as_an_early_one_does(saved, monkeypatch, tmp_path, late, separator):
    rows = [f"{n},{n}.5,a,0{n}" for n in range(40)]
    lines = ["n,2020,word,code", "1,NA,a,01", "2,0.5,a,01", *rows[:30], late, *rows[30:]]
    path = saved("\n".join(lines).replace(",", separator))
    results = []
    for size in (1 << 20, 160, 12):
        monkeypatch.setattr("fitgate.files.delimited_blocks._BLOCK_BYTES", size)
        source = read_source(path, ReadOptions(header=True))
        write_table(source.frame, "out.csv", source=source)
        results.append((source.frame, (tmp_path / "out.csv").read_text()))
        pd.testing.assert_frame_equal(source.frame, results[0][0])
        assert results[-1][1] == results[0][1]


def test_numbers_beside_a_code_are_parsed_at_once(saved, monkeypatch):
    monkeypatch.setattr("fitgate.files.delimited_blocks._BLOCK_BYTES", 200)
    grid = read_source(saved("code,x\n" + "007,1e-05\n" * 100)).grid
    batches = list(grid.later_batches({"x": "float64"}, set()))
    assert {tuple(map(str, batch.schema.types)) for batch in batches} == {("string", "double")}


@pytest.mark.parametrize("cell", ['"two\nlines"', '"a\n1,2.5,b"', "x" * 500])
def test_a_cell_may_lie_across_the_parts_that_arrow_takes(saved, monkeypatch, cell):
    monkeypatch.setattr("fitgate.files.delimited_blocks._BLOCK_BYTES", 400)
    rows = [f"{n},{n}.5,a" for n in range(150)]
    path = saved("\n".join(["n,x,word", *rows[:120], f"7,7.5,{cell}", *rows[120:]]))
    for size in range(30, 60):
        monkeypatch.setattr("fitgate.files.delimited_blocks._CACHED_BYTES", size)
        pd.testing.assert_frame_equal(read_source(path).frame, pd.read_csv(path))
