"""A run is finished only when its output exists, and the files beside it are about that output."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.utils.class_weight import compute_class_weight

FIX = ("fix", "table.csv", "--target", "y", "--impute", "mean", "-o", "out.csv")


@pytest.fixture(autouse=True)
def table(faulty, empty_working_folder):
    faulty.to_csv("table.csv", index=False)


def written():
    return sorted(path.name for path in Path().iterdir() if path.name != "table.csv")


def test_a_run_whose_output_could_not_be_written_has_failed(run, store, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("fitgate.files.delimited.write", full)
    ended = run(*FIX, "--experiment", "full disk")
    (recorded,) = store.search_runs([store.get_experiment_by_name("full disk").experiment_id])
    assert ended.status == 2 and written() == []
    assert recorded.info.status == "FAILED" and "passed" not in recorded.data.metrics


def test_weights_go_beside_the_output_and_no_stale_file_stays(run, faulty):
    run(*FIX, "--no-track", "--rebalance", "over")
    assert written() == ["out.csv", "out.row_origin.csv"]
    ended = run(*FIX, "--no-track", "--rebalance", "weights")
    assert written() == ["out.csv", "out.weights.csv"] and "out.weights.csv" in ended.out
    weights = pd.read_csv("out.weights.csv").set_index("class")["class_weight"].sort_index()
    expected = compute_class_weight("balanced", classes=weights.index.to_numpy(), y=faulty["y"])
    assert weights.to_numpy() == pytest.approx(expected)
    assert "weight" not in " ".join(pd.read_csv("out.csv"))
    run(*FIX, "--no-track")
    assert written() == ["out.csv"]


def test_the_user_s_own_file_of_that_name_is_left(run):
    Path("out.weights.csv").write_text("household,weight\n1,0.5\n")
    run(*FIX, "--no-track")
    assert written() == ["out.csv", "out.weights.csv"]
