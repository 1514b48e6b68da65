"""A column means one thing: with a corrupted cell, in any format, and for a row in any company."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

import fitgate
from fitgate import read_table
from tests.samples import check, fix
from tests.servers import serving

ROWS = 80
CORRUPTIONS = ["ERROR", "tbd", "12..5", "1O5", "#", "4 cm", "13/13/2024", "007", "n.d.", "1,2,3"]


def days(z):
    return pd.Timestamp("2024-06-01") + pd.to_timedelta(np.rint(z * 90), "D")


#: Ways to spell a normal score as a column of text.
SPELLINGS = {
    "float": lambda z: [f"{50 + 5 * n:.2f}" for n in z],
    "count": lambda z: [f"{500 + 100 * n:.0f}" for n in z],
    "rating": lambda z: [f"{n:.0f}" for n in np.clip(3 + z, 1, 5)],
    "money": lambda z: [f"${5000 + 900 * n:,.2f}" for n in z],
    "percent": lambda z: [f"{50 + 9 * n:.1f}%" for n in z],
    "length": lambda z: [f"{40 + 4 * n:.1f} mm" for n in z],
    "iso": lambda z: days(z).strftime("%Y-%m-%d"),
    "day_first": lambda z: days(z).strftime("%d/%m/%Y"),
    "clock": lambda z: (pd.Timestamp(0) + pd.to_timedelta(12 + 2 * z, "h")).strftime("%H:%M"),
    "yes_no": lambda z: np.where(z > 0, "yes", "no"),
    "true_false": lambda z: np.where(z > 0, "TRUE", "FALSE"),
    "zero_one": lambda z: np.where(z > 0, "1", "0"),
    "tick": lambda z: np.where(z > 0, "1", ""),
    "level": lambda z: np.array(["1", "2", "3A"])[np.digitize(z, [-0.5, 0.5])],
}


def spelled(names, seed, twin=False, gap=None):
    """A table of text with the target `y`. With `twin`, its first column fails for correlation."""
    rng = np.random.default_rng(seed)
    scores = rng.standard_normal((len(names) + 1, ROWS))
    table = pd.DataFrame({n: SPELLINGS[n](z) for n, z in zip(names, scores, strict=False)})
    if gap is not None:
        table = table.mask(rng.random(table.shape) < 0.1, gap)
    if twin:
        table["twin"] = SPELLINGS["float"](scores[0])
    return table.assign(y=np.where(scores[-1] > 0, "won", "lost")).astype("str")


NAMES = st.lists(st.sampled_from(list(SPELLINGS)), min_size=2, max_size=5, unique=True)
SEEDS = st.integers(0, 10_000)


@settings(max_examples=30)
@given(NAMES, SEEDS, st.sampled_from(CORRUPTIONS), st.integers(0, ROWS - 1), st.booleans())
def test_one_corrupted_cell_neither_passes_a_table_nor_removes_a_column(
    names, seed, corruption, row, as_file
):
    table = spelled(names, seed, twin=True)
    corrupted = table.copy()
    corrupted.loc[row, names[0]] = corruption
    if as_file:
        corrupted.to_csv("corrupted.csv", index=False)
    sound = check(table, "y")
    result = fix("corrupted.csv" if as_file else corrupted, "y", select=False, impute="mean")
    assert result.before.kinds == sound.kinds and names[0] in result.data
    assert sound.passed or not result.before.passed


def verdict(report):
    findings = {(f.check, f.code, f.columns, f.severity) for f in report.findings}
    return report.passed, report.kinds, findings


@settings(max_examples=15)
@given(NAMES, SEEDS, st.booleans(), st.sampled_from([None, "", "NA", "n/a", "?", "NULL"]))
def test_a_table_has_one_verdict_in_every_format(names, seed, twin, gap):
    spelled(names, seed, twin, gap).to_csv("table.csv", index=False)
    frame = pd.read_csv("table.csv")
    frame.to_parquet("table.parquet")
    frame.to_excel("table.xlsx", index=False, engine="xlsxwriter")
    expected = verdict(check("table.csv", "y"))
    for table in (frame, "table.parquet", "table.xlsx"):
        assert verdict(check(table, "y")) == expected


def requested(url, rows, form):
    if form == "csv":
        body = {"data": rows.to_csv(index=False), "headers": {"Content-Type": "text/csv"}}
    else:
        body = {"json": {"dataframe_records": rows.replace({"": None}).to_dict("records")}}
    answer = requests.post(f"{url}/invocations", **body)
    assert answer.ok, answer.text
    return pd.DataFrame(answer.json()["predictions"])


@pytest.mark.filterwarnings("ignore::fitgate.NewDataWarning")
def test_a_row_gets_one_output_alone_in_any_batch_and_through_every_door(store, run, tmp_path):
    spelled(list(SPELLINGS), 0, gap="").to_csv("train.csv", index=False)
    result = fitgate.fix("train.csv", "y", select=False)
    recipe, new = fitgate.load(result.run_id), spelled(list(SPELLINGS), 1, gap="").drop(columns="y")
    expected = recipe.transform(new)
    assert list(expected) == list(SPELLINGS) and expected.notna().all().all()
    assert expected.dtypes.equals(result.data.dtypes.drop("y"))

    def assert_expected(output, rows):
        typed = output.astype(expected.dtypes).set_axis(rows)
        pd.testing.assert_frame_equal(typed, expected.loc[rows], rtol=1e-12)

    rng = np.random.default_rng(0)
    batches = [rng.choice(ROWS, size, replace=False) for size in (1, 1, 1, 3, 15)]
    model = ["-m", f"runs:/{result.run_id}/model", "--env-manager", "local"]
    with serving(tmp_path, "models", "serve", *model, health="ping") as url:
        for rows in batches:
            text = new.loc[rows].to_csv(index=False)
            Path("new.csv").write_text(text)
            for batch in (new.loc[rows], pd.read_csv(io.StringIO(text)), "new.csv"):
                assert_expected(recipe.transform(batch), rows)
            assert run("apply", result.run_id, "new.csv", "-o", "out.parquet").status == 0
            assert_expected(read_table("out.parquet"), rows)
            for form in ("json", "csv"):
                assert_expected(requested(url, new.loc[rows], form), rows)
        lacking = {"dataframe_records": new.head(1).drop(columns="count").to_dict("records")}
        assert "lacks 'count'" in requests.post(f"{url}/invocations", json=lacking).text
