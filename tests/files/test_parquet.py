"""A Parquet file or folder gives the flat table, with nothing lost or rounded."""

import datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fitgate
from fitgate import FitgateError, read_table
from fitgate.files import read_source, write_table

NESTED = pa.table(
    {
        "ids": [[2**62 + 1, None], None, []],
        "tags": pa.array([[("a", 1)], None, []], pa.map_(pa.string(), pa.int64())),
        "owner": [{"id": 2**62 + 1}, {"id": None}, None],
    }
)


def save(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path)


def test_the_far_dates_of_hive_are_kept():
    days = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1)]
    pq.write_table(pa.table({"until": days}), "in.parquet", use_deprecated_int96_timestamps=True)
    assert read_table("in.parquet").until.tolist() == days


def test_the_files_of_a_folder_may_differ_in_columns_and_widths():
    save("t/part-2.parquet", n=pa.array([1], pa.int8()), x=[1])
    save("t/part-10", x=[2.5], n=[1000], later=["a"])
    Path("t/_SUCCESS").touch()
    Path("t/.part-2.parquet.crc").touch()
    expected = pd.DataFrame({"n": [1, 1000], "x": [1, 2.5], "later": [None, "a"]})
    pd.testing.assert_frame_equal(read_table("t"), expected)
    assert read_table("t/part-10").n.tolist() == [1000]


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (["2", "10"], pd.Series([2, 10])),
        (["2", "__HIVE_DEFAULT_PARTITION__"], pd.Series([2, None], dtype="Int64")),
        (["0.5", "1.0"], pd.Series([0.5, 1.0])),
        (["007", "12"], pd.Series(["007", "12"])),
        (["false", "true"], pd.Series([False, True])),
        (["__HIVE_DEFAULT_PARTITION__", "a%2Fb"], pd.Series([None, "a/b"])),
    ],
)
def test_a_partition_is_a_column_like_any_other(folders, expected):
    for row, folder in enumerate(folders):
        save(f"t.parquet/key={folder}/part.parquet", row=[row])
    pd.testing.assert_series_equal(read_table("t.parquet").key, expected, check_names=False)


def test_a_folder_from_pandas_gives_its_frame():
    frame = pd.DataFrame({"year": [2023, 2024, 2024], "shop": ["1", "1", "2"], "x": [0.5, 1, 2]})
    frame.to_parquet("t.parquet", partition_cols=["year", "shop"])
    pd.testing.assert_frame_equal(read_table("t.parquet"), frame)


def test_folders_that_are_no_plain_table():
    save("delta/year=1/part.parquet", x=[1])
    Path("delta/_delta_log").mkdir()
    for path in ("delta", "delta/year=1"):
        with pytest.raises(FitgateError, match="Delta Lake"):
            read_table(path)
    save("mixed/a.parquet", x=[1])
    Path("mixed/b.csv").write_text("x\n2\n")
    with pytest.raises(FitgateError, match=r"'b\.csv' in it is not Parquet"):
        read_table("mixed")


def test_a_named_index_of_1_to_n_is_a_column():
    pd.DataFrame({"x": [5, 6, 7]}, pd.RangeIndex(1, 4, name="id")).to_parquet("in.parquet")
    assert read_table("in.parquet").to_dict("list") == {"x": [5, 6, 7], "id": [1, 2, 3]}


def test_lists_maps_and_structs_come_back_exactly():
    pq.write_table(NESTED, "in.parquet")
    write_table(read_table("in.parquet"), "out.parquet")
    assert pq.read_table("out.parquet").equals(pq.read_table("in.parquet"))
    assert pd.read_parquet("out.parquet").shape == (3, 3)
    write_table(read_table("in.parquet"), "out.jsonl")
    assert Path("out.jsonl").read_text().splitlines()[0] == (
        f'{{"ids": [{2**62 + 1}, null], "tags": {{"a": 1}}, "owner": {{"id": {2**62 + 1}}}}}'
    )


def test_nested_ids_pass_through_a_repair(rng):
    table = NESTED.take([0, 1, 2] * 20).append_column("x", [rng.normal(size=60)])
    pq.write_table(table.append_column("y", [[0, 1] * 30]), "in.parquet")
    result = fitgate.fix("in.parquet", "y", ids=NESTED.column_names, track=False)
    write_table(result.data, "out.parquet", source=read_source("in.parquet"))
    before, after = (
        pq.read_table(f"{n}.parquet", columns=NESTED.column_names) for n in ("in", "out")
    )
    assert after.equals(before)
