import gc
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitgate import FitgateError, read_table
from fitgate.cli.paths import require_distinct_files
from fitgate.core.settings import CommandSettings
from fitgate.files import ReadOptions, atomic_path, read_source, require_writable, write_table

ODD = """\
code;answer;flag;price;serial;day;wall;count
007;Yes;TRUE;1,50;12345678901234567890;31.1.2024;None; 3
012;No;FALSE;20,00;12345678901234567891;1.2.2024;NA;?
100;Yes;true;;12345678901234567892;5.3.2024;"a;b";+5
"""


@pytest.fixture
def odd(saved):
    return read_source(saved(ODD))


def written(frame, **how):
    write_table(frame, "out.csv", **how)
    return Path("out.csv").read_text()


def test_untouched_cells_come_back_as_they_were(odd):
    assert written(odd.frame, source=odd) == ODD


def test_new_cells_follow_their_column(odd):
    frame = odd.frame.iloc[[2, 1, 0]][["count", "price", "day", "flag"]].astype({"count": float})
    frame.iloc[0, 1] = 7.5
    frame.iloc[1, 0] = 4.0
    frame.iloc[2] = [3.0, 0.125, pd.Timestamp("2024-06-07"), False]
    assert written(frame, source=odd, source_rows=[2, 1, -1]).splitlines() == [
        "count;price;day;flag",
        "+5;7,50;5.3.2024;true",
        "4;20,00;1.2.2024;FALSE",
        "3;0,125;7.6.2024;FALSE",
    ]


def test_an_edit_of_the_source_frame_is_written(odd):
    odd.frame.loc[0, "count"] = 9
    assert written(odd.frame, source=odd).splitlines()[1].endswith(";9")


def test_unfilled_gaps_keep_their_spelling(saved):
    source = read_source(saved("a,b\nNA,NA\n0,x\n2,y\n"), ReadOptions(gaps=("a=0",)))
    assert source.frame.count().tolist() == [1, 2]
    assert written(source.frame, source=source) == source.path.read_text()


def test_rows_have_to_match_the_source(odd):
    for rows in (None, [0], [0, 3]):
        with pytest.raises(FitgateError, match="source_rows"):
            written(odd.frame.head(2), source=odd, source_rows=rows)


def test_a_source_that_has_changed_is_refused(odd, saved):
    saved(ODD.replace("007", "7"))
    with pytest.raises(FitgateError, match="changed since it was read"):
        written(odd.frame, source=odd)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.doc", "does not tell"),
        ("out.parquet.gz", "does not tell"),
        ("out.xls", "only be read"),
        ("absent/out.csv", "no folder"),
        ("./table.csv", "is the input"),
        ("link.csv", "is the input"),
        ("x" * 300 + ".csv", "Could not write"),
    ],
    ids=lambda text: text[:20],
)
def test_outputs_that_are_refused(odd, name, message):
    Path("link.csv").symlink_to(odd.path)
    with pytest.raises(FitgateError, match=message):
        require_writable(name, input_path=odd.path)


def test_a_failure_leaves_the_old_file_and_nothing_else(saved, tmp_path):
    path = saved("old")
    with pytest.raises(KeyError), atomic_path(path) as temporary:
        temporary.write_text("half")
        raise KeyError
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
def test_a_kill_leaves_no_file_and_nothing_heavy_is_imported(tmp_path):
    script = """if True:
        import os, sys
        from fitgate.files import atomic_file
        assert not {"fsspec", "great_expectations", "mlflow", "sklearn", "numba"} & set(sys.modules)
        with atomic_file("out.csv") as file:
            file.write(b"half" * 100_000)
            os.kill(os.getpid(), 9)
    """
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="Windows has other permissions")
@pytest.mark.parametrize("nameless", [True, False])
def test_a_link_is_followed_and_permissions_are_kept(saved, monkeypatch, nameless):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    private = saved("old", "private.csv")
    usual = private.stat().st_mode
    private.chmod(0o600)
    Path("out.csv").symlink_to(private)
    assert written(pd.DataFrame({"a": [1]})) == private.read_text() == "a\n1\n"
    assert Path("out.csv").is_symlink() and private.stat().st_mode & 0o777 == 0o600
    write_table(pd.DataFrame({"a": [1]}), "new.csv")
    assert Path("new.csv").stat().st_mode == usual


@pytest.mark.skipif(os.name == "nt", reason="Windows has no limit on the size of files")
@pytest.mark.parametrize("rows", [10, 5000])
@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "csv.zip", "parquet", "xlsx"])
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_disk_without_room_gets_one_line(tmp_path, rng, suffix, rows):
    import resource

    frame, limits = pd.DataFrame({"a": rng.random(rows)}), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    try:
        with pytest.raises(FitgateError, match=f"Could not write 'out.{suffix}': File too large"):
            write_table(frame, f"out.{suffix}")
        gc.collect(1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


def test_nothing_is_written_into_an_input_folder():
    Path("in.parquet").mkdir()
    Path("link").symlink_to("in.parquet")
    pd.DataFrame({"a": [1]}).to_parquet("in.parquet/part-0.parquet")
    for name in ("in.parquet/part-0.parquet", "in.parquet/new.csv", "link/part-0.parquet"):
        with pytest.raises(FitgateError, match="lies in it"):
            require_writable(name, input_path="in.parquet")


@pytest.mark.parametrize("report", ["mlflow.db", "other.db", "fitgate.toml", "in/a.html", "o.csv"])
def test_a_report_harms_no_other_file(report):
    Path("in").mkdir()
    with closing(sqlite3.connect("other.db")) as database:
        database.execute("CREATE TABLE runs (id)")
    with pytest.raises(FitgateError, match="overwrit"):
        require_distinct_files("in", CommandSettings(output="o.csv", report=report))


@given(rows=st.lists(st.integers(-1, 39), min_size=1, max_size=60), ordered=st.integers(0, 60))
def test_rows_in_any_order_keep_their_spelling(saved, monkeypatch, rows, ordered):
    monkeypatch.setattr("fitgate.files.delimited_blocks._BLOCK_BYTES", 40)
    lines = [f"+{row},{row}.5{'0' * (row % 3)}" for row in range(40)]
    source = read_source(saved("\n".join(["a,b", *lines])))
    rows = sorted(rows[:ordered]) + rows[ordered:]
    text = written(source.frame.iloc[rows], source=source, source_rows=rows)
    assert text.splitlines()[1:] == [lines[row] if row >= 0 else "39,39.5" for row in rows]


WORDS = st.text(" ,;\t\n\r\"'\\%{}#=é中<r>/", max_size=6).map(lambda text: f"w{text}w")
CELLS = {
    "Int64": st.integers(-(2**63), 2**63 - 1),
    "float64": st.floats(allow_nan=False),
    "str": WORDS,
    "datetime64[us]": st.datetimes(pd.Timestamp("1800-01-01"), pd.Timestamp("2200-01-01")),
}


@st.composite
def frames(draw):
    rows = draw(st.integers(1, 5))
    columns = {"row": pd.Series(np.arange(rows) + 0.5)}
    for name in draw(st.lists(WORDS, min_size=1, max_size=4, unique=True)):
        dtype = draw(st.sampled_from(list(CELLS)))
        others = st.lists(st.none() | CELLS[dtype], min_size=rows - 1, max_size=rows - 1)
        columns[name] = pd.Series([draw(CELLS[dtype]), *draw(others)], dtype=dtype)
    return pd.DataFrame(columns)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "arff", "xlsx", "parquet"])
@given(frame=frames())
def test_any_frame_comes_back_with_its_values(suffix, frame):
    write_table(frame, f"out.{suffix}")
    back = read_table(f"out.{suffix}")
    assert list(back) == list(frame)
    pd.testing.assert_frame_equal(back.astype(frame.dtypes), frame, check_exact=True)
