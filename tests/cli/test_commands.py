import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.samples import labelled, with_gaps, worst_spearman


@pytest.fixture(autouse=True)
def tables(empty_working_folder):
    sound = labelled(positive=0.3).round(4)
    sound.to_csv("sound.csv", index=False)
    faulty = with_gaps(sound.assign(twin=sound["a"] * 2), 0.08, spare=["y"])
    faulty.to_csv("faulty.csv", index=False)
    faulty.to_parquet("faulty.parquet")


def strict(text):
    return json.loads(text, parse_constant=lambda word: pytest.fail(f"{word} is no JSON"))


def test_the_installed_command_ends_with_the_gate_s_status():
    Path("faulty.csv").rename("é.csv")
    command = [Path(sys.executable).with_name("fitgate"), "check", "é.csv", "--no-track"]
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    ended = subprocess.run(command, capture_output=True, text=True, env=ascii_only)
    assert (ended.returncode, ended.stderr) == (1, "")
    assert ended.stdout.startswith("FAILED") and "'a' and 'twin'" in ended.stdout


def test_a_sound_table_passes_and_leaves_no_file_when_untracked(run):
    files = set(Path().iterdir())
    ended = run("check", "sound.csv", "--target", "y", "--no-track")
    assert ended.status == 0 and ended.out.startswith("PASSED")
    assert set(Path().iterdir()) == files


def test_a_warning_fails_only_when_asked(run):
    arguments = ("check", "sound.csv", "--target", "y", "--imbalance-threshold", 2, "--no-track")
    assert run(*arguments).status == 0
    assert run(*arguments, "--fail-on", "warning").status == 1


def test_json_is_strict_although_a_vif_is_infinite(run):
    labelled().eval("total = a + b + c + d").to_csv("sum.csv", index=False)
    report = strict(run("check", "sum.csv", "--json", "--no-track").out)
    assert (report["passed"], report["run_id"]) == (False, None)
    assert "total" in next(f["columns"] for f in report["findings"] if f["check"] == "vif")


def test_junit_has_a_failure_for_each_failed_check(run):
    run("check", "faulty.csv", "--target", "y", "--junit", "gate.xml", "--no-track")
    cases = ElementTree.parse("gate.xml").findall(".//testcase")
    failed = {case.get("name") for case in cases if case.find("failure") is not None}
    assert failed == {"correlation", "vif", "missingness"} and len(cases) == 12


@pytest.mark.parametrize("name", ["faulty.csv", "faulty.parquet"])
def test_fix_writes_a_table_that_passes(run, name):
    given = Path(name).read_bytes()
    ended = run("fix", name, "--target", "y", "-o", "out.parquet", "--json", "--no-track")
    result, repaired = strict(ended.out), pd.read_parquet("out.parquet")
    assert (ended.status, result["before"]["passed"], result["after"]["passed"]) == (0, False, True)
    assert repaired.notna().all().all() and worst_spearman(repaired.drop(columns="y")) < 0.7
    assert Path(name).read_bytes() == given


def test_invented_rows_are_listed_beside_the_output(run):
    run("fix", "faulty.csv", "--target", "y", "--rebalance", "smote", "-o", "o.csv", "--no-track")
    origins = pd.read_csv("o.row_origin.csv")["origin"]
    assert origins.value_counts().to_dict() == {"original": 300, "synthetic": 120}
    assert pd.read_csv("o.csv")["y"][origins == "synthetic"].eq(1).all()


def test_a_recorded_repair_is_applied_explained_and_verified(run):
    fixed = strict(run("fix", "faulty.csv", "--target", "y", "-o", "out.csv", "--json").out)
    run_id = fixed["run_id"]
    gone = next(d for d in fixed["decisions"] if d["action"] == "drop_column")

    assert run("apply", run_id, "faulty.csv", "-o", "again.csv").status == 0
    assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
    assert repr(gone["rival"]) in run("why", run_id, gone["column"]).out
    assert "'twin'" in run("why", run_id, "twim").err
    assert run("verify", run_id, "faulty.csv").status == 0
    pd.read_csv("faulty.csv").iloc[:-1].to_csv("shorter.csv", index=False)
    assert run("verify", run_id, "shorter.csv").status == 1


def test_a_pass_that_cannot_be_recorded_has_its_own_status(run, monkeypatch):
    Path("store.db").write_text("no database")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('store.db').resolve()}")
    ended = run("fix", "faulty.csv", "-o", "out.csv")
    assert ended.status == 3 and "PASSED" in ended.out and "Could not record" in ended.err
    assert Path("out.csv").exists()


def test_flags_override_the_config_file(run):
    Path("fitgate.toml").write_text(
        'target = "y"\ntrack = false\njson = true\nmethod = "kendall"\n[kinds]\nb = "text"\n'
    )
    report = strict(run("check", "sound.csv", "--method", "pearson", "--kind", "c=identifier").out)
    assert (report["target"], report["run_id"]) == ("y", None)
    assert (report["kinds"]["b"], report["kinds"]["c"]) == ("text", "identifier")
    assert {m["details"].get("method") for m in report["measurements"]} == {None, "pearson"}


def test_a_zero_overrides_the_config_file(run):
    Path("fitgate.toml").write_text('target = "a"\ntrack = false\npositive_above = 99\n')
    assert run("check", "sound.csv").status == 1
    assert run("check", "sound.csv", "--positive-above", 0).status == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("check absent.csv", "absent.csv"),
        ("check .", "folder"),
        ("check sound.csv --target yy", "'y'"),
        ("check sound.csv --vif-threshold 0.5", "above 1"),
        ("check sound.csv --vif-threshold high", "--vif-threshold"),
        ("check sound.csv --tagret y", "--target"),
        ("check sound.csv --kind a", "COLUMN=KIND"),
        ("check sound.csv --report sound.csv", "overwrite"),
        ("check sound.csv --config absent.toml", "absent.toml"),
        ("fix faulty.csv", "-o"),
        ("fix faulty.csv -o faulty.csv", "input"),
        ("fix faulty.csv -o out.docx", "docx"),
        ("fix faulty.csv -o absent/out.csv", "absent"),
        ("fix faulty.csv -o out.csv --impute forest", "bayesian"),
        ("fix faulty.csv -o out.csv --rebalance smote", "--target"),
        ("fix o.row_origin.csv -o o.csv --target y --rebalance over", "input"),
        ("why 0123456789abcdef0123456789abcdef a", "no MLflow store"),
    ],
)
def test_bad_usage_gets_one_line_and_changes_no_file(run, arguments, cause):
    Path("o.row_origin.csv").write_bytes(Path("faulty.csv").read_bytes())
    files = {path: path.read_bytes() for path in Path().iterdir()}
    ended = run(*arguments.split())
    assert (ended.status, ended.out, len(ended.err.splitlines())) == (2, "", 1)
    assert cause in ended.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == files


@pytest.mark.parametrize("name", ["[red]x[/red]", "<script>", "=1+1", "a\x1b[2Jb", ":smile:"])
def test_a_name_stays_text(run, name):
    labelled().assign(**{name: lambda table: table["a"]}).to_parquet("odd.parquet")
    ended = run("check", "odd.parquet", "--junit", "gate.xml", "--no-track")
    assert repr(name) in ended.out and "\x1b" not in ended.out
    assert repr(name) in "".join(ElementTree.parse("gate.xml").getroot().itertext())
