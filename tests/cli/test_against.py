"""`apply` and `--against`, with a run as the reference."""

import json
from pathlib import Path

import pandas as pd
import pytest

import fitgate
from fitgate.audit import load
from fitgate.repair.storage import open_recipe
from tests.samples import labelled

FORMAT_1 = Path(__file__).parents[1] / "audit" / "format-1"


def priced(rows, seed):
    return labelled(rows, seed=seed).assign(b=lambda table: (table["b"] + 20).round(2))


@pytest.fixture
def run_id(store):
    return fitgate.fix(priced(600, 0), "y").run_id


@pytest.fixture
def batch():
    return priced(200, 5).drop(columns="y")


def test_apply_judges_writes_and_records_each_batch(run, store, run_id, batch):
    batch.to_csv("sound.csv", index=False)
    batch.assign(b=batch["b"] * 100).to_csv("cents.csv", index=False)
    metrics = []
    for name, status in (("sound.csv", 0), ("cents.csv", 1)):
        ended = run("apply", run_id, name, "-o", f"out-{name}", "--json", "--report", "page.html")
        assert ended.status == status and len(pd.read_csv(f"out-{name}")) == 200
        recorded = store.get_run(json.loads(ended.out)["run_id"])
        assert recorded.data.tags["fitgate.reference"] == f"run {run_id}"
        assert fitgate.verify(recorded.info.run_id, name)
        metrics.append(recorded.data.metrics)
    assert metrics[0].keys() <= metrics[1].keys()
    assert [(one["drift"], one["drift.breaks"]) for one in metrics] == [(0, 0), (1, 1)]
    assert metrics[0]["drift.distance.b"] < 0.15 < 0.95 < metrics[1]["drift.distance.b"]
    assert "times 100" in Path("page.html").read_text()

    accepted = run(
        "apply", run_id, "cents.csv", "-o", "o.csv", "--accept", "drift:b", "--no-track", "--json"
    )
    assert accepted.status == 0 and json.loads(accepted.out)["run_id"] is None


def test_a_batch_that_cannot_be_repaired_is_a_break_too(run, run_id, batch):
    for broken in (batch.drop(columns="b"), batch.assign(b="soon")):
        broken.to_csv("batch.csv", index=False)
        ended = run("apply", run_id, "batch.csv", "-o", "out.csv")
        assert ended.status == 1 and "'b'" in ended.err and not Path("out.csv").exists()


def test_check_and_fix_take_a_run(run, run_id):
    table = priced(600, 5)
    table.assign(b=table["b"] / 100, c=table["c"].mask(table.index < 60)).to_csv(
        "new.csv", index=False
    )
    for command in (["check"], ["fix", "-o", "out.csv"]):
        ended = run(*command, "new.csv", "--target", "y", "--against", run_id, "--json")
        report = json.loads(ended.out)
        report = report.get("before", report)
        assert ended.status == 1 and report["findings"][0]["code"] == "units"
        assert [one["code"] for one in report["new_findings"]] == ["too_many_gaps"]


def test_format_1_has_no_summary_and_says_so(run, store, monkeypatch):
    old = store.create_run("0", tags={"fitgate.version": "0.1.0"}).info.run_id
    ended = run("check", FORMAT_1 / "penguins.csv", "--against", old)
    assert ended.status == 2 and "kept no summary" in ended.err

    monkeypatch.setattr(load, "load", lambda _: open_recipe(FORMAT_1 / "mean"))
    ended = run("apply", old, FORMAT_1 / "penguins.csv", "-o", "out.csv")
    assert ended.status == 0 and "kept no summary" in " ".join(ended.out.split())
    assert len(pd.read_csv("out.csv")) == len(pd.read_csv(FORMAT_1 / "mean" / "repaired.csv"))
