"""No one's values reach a real tracking server, unless the user allows that."""

import json
import re
from dataclasses import replace
from pathlib import Path

import great_expectations as gx
import mlflow
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import fitgate
import fitgate.expectations as fxe
from fitgate import Finding, FitgateError
from fitgate.repair.steps.read import Read
from fitgate_expectations.checks.base import Check, Limit
from fitgate_expectations.checks.catalog import CHECKS
from fitgate_expectations.findings import Verdict
from tests.audit.markers import found_in, people
from tests.gate.gx.test_actions import checkpoint_of, meta_of
from tests.servers import artifacts

pytestmark = [pytest.mark.xdist_group("server"), pytest.mark.usefixtures("remote")]

ROLES = {"ids": ["customer", "phone"], "ignore": ["diagnosis", "pin"]}
FLAGS = ["--id", "customer", "--id", "phone", "--ignore", "diagnosis", "--ignore", "pin"]


def folder_of(server, run_id):
    return next(server[1].glob(f"**/{run_id}")) / "artifacts"


def test_no_command_or_action_sends_a_marker(server, run):
    table = people()
    table.to_csv("people.csv", index=False)
    strays = table.astype({"pension": object})
    strays.loc[3, "pension"] = "zqstray"
    strays.to_csv("strays.csv", index=False)

    def recorded(*words):
        ended = run(*words, *FLAGS)
        assert ended.status in (0, 1) and "Could not record" not in ended.err, ended.err
        return re.search(r"\b[0-9a-f]{32}\b", ended.out)[0]

    target = ("--target", "y")
    recorded("check", "strays.csv", *target)
    recorded("fix", "strays.csv", *target, "-o", "out.csv", "--impute", "mean")
    recorded("fix", "people.csv", "--target", "debt", "-o", "out.csv")
    more = ("--rebalance", "smote", "--clean", "cells", "--clean", "labels", "--indicators")
    fixed = recorded("fix", "people.csv", *target, "-o", "out.csv", *more)
    recorded("check", "strays.csv", *target, "--against", fixed)
    recorded("sample", "people.csv", "-o", "draw.csv", "-m", "2")
    recorded("compare", "imputers", "people.csv", "--rate", "0.1", "--repeats", "2")
    for study in ("selectors", "rebalancers"):
        recorded("compare", study, "people.csv", *target, "--folds", "2", "--repeats", "1")
    assert run("verify", fixed, "people.csv").status == run("why", fixed, "town").status == 0
    for batch in ("people.csv", "strays.csv"):
        assert "Could not record" not in run("apply", fixed, batch, "-o", "applied.csv").err

    context, suite = gx.get_context(mode="ephemeral"), fxe.default_suite("y", **ROLES)
    suite.add_expectation(gx.expectations.ExpectColumnMaxToBeBetween(column="debt", max_value=9))
    suite.add_expectation(gx.expectations.ExpectColumnValuesToBeUnique(column="email"))
    actions = [fxe.MLflowAction(), fxe.RepairAction()]
    meta = meta_of(checkpoint_of(context, suite, actions, result_format="COMPLETE"), table)
    assert meta["fitgate_check"]["run_id"] and meta["fitgate_repair"]["run_id"]

    features = table.drop(columns=["y", *ROLES["ids"], *ROLES["ignore"]])
    model = make_pipeline(fitgate.Repair(output="numeric"), LogisticRegression())
    fitgate.log(model.fit(features, table["y"]))
    fitgate.log_model(model)
    with pytest.raises(FitgateError):
        fitgate.fix(table[["customer", "remark", "y"]], "y")

    commands = set(mlflow.search_runs(search_all_experiments=True)["tags.fitgate.command"])
    assert commands >= {"check", "fix", "apply", "sample", "compare", "log"}
    assert found_in(server[1], table) == set()
    recipe = (folder_of(server, fixed) / "model/repair/recipe.json").read_text()
    assert "Springfield" in recipe and "stays" in recipe
    record = json.loads((folder_of(server, fixed) / "record.json").read_text())
    assert record["input"]["columns"]["pin"] is record["output"]["columns"]["phone"] is None


def test_the_search_finds_the_markers_in_a_local_store(store):
    table = people()
    run_id = fitgate.fix(table, "y", impute="knn", select=False, ids=["customer"]).run_id
    found = found_in(artifacts(run_id), table)
    assert {name for name, _ in found} >= {"salary", "account", "born", "zqid", "zqhamlet"}
    assert {file for _, file in found} >= {"repaired.parquet", "arrays.npz"}


def test_rows_go_to_a_server_only_if_the_user_allows_that(server, faulty):
    with pytest.raises(FitgateError, match="log_data=True"):
        fitgate.fix(faulty, "y", impute="knn")
    allowed = fitgate.fix(faulty, "y", impute="knn", log_data=True)
    assert (folder_of(server, allowed.run_id) / "repaired.parquet").exists()


def test_a_careless_check_leaks_nothing_and_keeps_what_is_shared(server, monkeypatch):
    table = people()
    first, name = table.iloc[0], "zqisle"

    def careless(profile, names, threshold):
        seen = (
            f"'town' has {name!r} and 'Springfield' for class 'stays', {first['email']} earns "
            f"{first['salary']:,} since {first['born']}, and {first['remark'][:40]!r} in 150 rows."
        )
        cases = pd.DataFrame({"row": [0], "column": ["town"], "value": ["zqcase"]})
        finding = Finding("careless", "odd", ("town",), seen, quote="zqquote.", cases=cases)
        details = {name: 4, "top": [first["account"], first["remark"], first["diagnosis"]]}
        return Verdict(first["debt"], (finding,), details=details)

    check = Check(name="careless", title="Careless", judge=careless, limit=Limit(1))
    monkeypatch.setattr("fitgate.gate.plan.CHECKS", [*CHECKS, check])
    report = fitgate.check(table, "y", **ROLES)
    assert report.recording_error is None and name in repr(report)
    assert found_in(server[1], table) == set()
    logged = (folder_of(server, report.run_id) / "findings.json").read_text()
    assert "'town' has (withheld) and 'Springfield' for class 'stays'" in logged
    assert "in 150 rows" in logged


def test_a_careless_step_is_not_stored(server, monkeypatch):
    state = Read.state
    monkeypatch.setattr(Read, "state", lambda step: state(step) | {"seen": ["zqhamlet"]})
    result = fitgate.fix(table := people(), "y", impute="mean", **ROLES)
    assert "recipe.json would hold a value that few rows share" in result.recording_error
    assert found_in(server[1], table) == set()


def test_rare_cells_that_are_our_own_words_and_counts_blank_nothing(server, faulty):
    words = ["critical", "number", "vif", "rows", "300", fitgate.__version__]
    table = faulty.assign(word=words + ["usual"] * 294, row=range(1, 301))
    report = fitgate.check(table, "y")
    logged = json.loads((folder_of(server, report.run_id) / "report.json").read_text())
    quiet = replace(report, findings=tuple(replace(f, quote="") for f in report.findings))
    assert logged == quiet.to_dict()


def test_a_server_whose_artifact_root_is_a_plain_path_is_remote(remote, faulty, tmp_path):
    remote.create_experiment("plain path", str(tmp_path / "shared"))
    result = fitgate.fix(faulty, "y", experiment="plain path")
    names = {path.name for path in Path("shared").rglob("*")}
    assert "recipe.json" in names and "repaired.parquet" not in names
    assert fitgate.verify(result.run_id, faulty)


def test_verify_still_notices_another_id(faulty):
    run_id = fitgate.check(faulty, "y", ids=["customer"]).run_id
    verification = fitgate.verify(run_id, faulty.assign(customer=faulty["customer"] + "x"))
    assert not verification and "Cells differ somewhere in 'customer'." in verification.messages
