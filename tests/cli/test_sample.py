import csv
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import correlated_table
from fitgate.cli import main


@pytest.fixture
def data():
    table = correlated_table(120, 4, gaps=0.15).map("{:.3f}".format, na_action="ignore")
    table.insert(0, "code", [f"{row:05d}" if row % 9 else None for row in range(120)])
    table["shop"] = ["north", "south", "north", None] * 30
    table["remark"] = [f"seen on day {row}" for row in range(120)]
    table.to_csv("data.csv", sep=";", index=False)
    return table


@pytest.fixture
def sample(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fitgate", "sample", "data.csv", *arguments])
        with pytest.raises(SystemExit) as exit_:
            main()
        shown = capsys.readouterr()
        return exit_.value.code, " ".join((shown.out + shown.err).split())

    return run


def cells(path):
    header, *rows = csv.reader(Path(path).read_text().splitlines(), delimiter=";")
    return pd.DataFrame(rows, columns=header).replace("", np.nan)


def test_only_the_gaps_change_and_the_tables_differ_there(data, sample):
    status, shown = sample(
        "-o", "out.csv", "-m", "3", "--id", "code", "--ignore", "x3", "--no-track"
    )
    given, tables = cells("data.csv").drop(columns="x3"), [cells(f"out.{n}.csv") for n in "123"]
    assert status == 0
    assert len(list(Path().iterdir())) == 4
    for table in tables:
        pd.testing.assert_frame_equal(table.mask(given.isna()), given)
        assert table.isna().any().loc[lambda gappy: gappy].index.tolist() == ["code"]
        assert set(table["shop"]) == {"north", "south"}
    assert (tables[0]["x0"] != tables[1]["x0"]).sum() > 0.9 * given["x0"].isna().sum()
    assert "steps" in shown and "converged" in shown and "'remark' through unused" in shown


def test_the_seed_decides_the_draws_and_ids_and_ignored_columns_do_not(data, sample):
    def drawn(*options):
        sample("-o", "out.csv", "-m", "1", "--no-track", *options)
        return cells("out.1.csv")["x0"]

    first = drawn("--id", "x2", "--ignore", "x3")
    assert not first.equals(drawn())
    data.drop(columns=["x2", "x3"]).to_csv("data.csv", sep=";", index=False)
    assert first.equals(drawn())
    assert not first.equals(drawn("--seed", "1"))


def test_the_target_of_a_config_file_takes_part_as_it_is(data, sample):
    sample("-o", "plain.csv", "-m", "1", "--no-track")
    Path("fitgate.toml").write_text('target = "x1"\npositive_above = 0\n')
    sample("-o", "out.csv", "-m", "1", "--no-track")
    assert Path("out.1.csv").read_bytes() == Path("plain.1.csv").read_bytes()


def test_a_complete_table_says_so(sample):
    correlated_table(30, 2).to_csv("data.csv", index=False)
    assert "no gap to fill" in sample("-o", "out.csv", "--no-track")[1]
    assert Path("out.5.csv").read_bytes() == Path("data.csv").read_bytes()


def test_the_chains_and_the_files_reach_the_record(data, sample, tmp_path, monkeypatch):
    uri = f"sqlite:///{tmp_path}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    status, shown = sample("-o", "out.csv", "-m", "2", "--id", "code", "--seed", "4")
    run = mlflow.MlflowClient(uri).get_run(shown.rpartition(" run ")[2].rstrip("."))
    metrics = run.data.metrics
    assert (status, run.data.params["seed"], run.data.params["imputations"]) == (0, "4", "2")
    assert f"{metrics['chain_steps']:.0f} steps" in shown
    assert metrics["chain_converged"] == 1 > metrics["chain_memory"]
    assert metrics["cells_filled"] == data.drop(columns="code").isna().sum().sum()
    names = {entry.dataset.name for entry in run.inputs.dataset_inputs}
    assert names == {"data.csv", "out.1.csv", "out.2.csv"}


def test_a_broken_store_still_gives_the_tables(data, sample, tmp_path, monkeypatch):
    Path("broken.db").write_text("This is not a database. " * 20)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/broken.db")
    status, shown = sample("-o", "out.csv", "-m", "2")
    assert (status, Path("out.2.csv").exists()) == (3, True)
    assert "Could not record" in shown
