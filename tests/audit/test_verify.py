"""`verify` proves the input, the stored repair and the replay, also for runs of version 0.1.0."""

import shutil
from pathlib import Path

import mlflow
import numpy as np
import pytest

import fitgate
from fitgate import FitgateError
from tests.servers import artifacts

pytestmark = pytest.mark.usefixtures("store")

#: The tags and artifacts of runs that fitgate 0.1.0 made. Never write them again.
RUNS = Path(__file__).parent / "format-1" / "runs"
ORDERS = RUNS / "orders.csv"


@pytest.fixture
def old_run(restore_run):
    return lambda name: restore_run(RUNS / name)


def edit_arrays(run_id):
    path = artifacts(run_id) / "model/repair/arrays.npz"
    with np.load(path) as arrays:
        edited = {name: a * 1.01 if a.dtype.kind == "f" else a for name, a in arrays.items()}
    np.savez(path, **edited)


def edit_text(run_id, name, old, new):
    path = artifacts(run_id) / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def swap_repair(run_id):
    other = artifacts(fitgate.fix(ORDERS, impute="mean").run_id)
    shutil.copytree(other / "model", artifacts(run_id) / "model", dirs_exist_ok=True)


@pytest.mark.parametrize(
    "edit",
    [
        edit_arrays,
        lambda run_id: edit_text(run_id, "model/repair/recipe.json", '"north"', '"east"'),
        lambda run_id: edit_text(run_id, "model/repair/recipe.json", '"format": 2', '"format": 1'),
        swap_repair,
    ],
    ids=["arrays", "a level", "the format", "another run's repair"],
)
def test_an_altered_repair_is_neither_verified_nor_applied(run, edit):
    run_id = fitgate.fix(ORDERS, "returned", ids=["order"]).run_id
    assert run("verify", run_id, ORDERS).status == 0
    edit(run_id)
    verified, applied = run("verify", run_id, ORDERS), run("apply", run_id, ORDERS, "-o", "out.csv")
    assert (verified.status, applied.status) == (1, 2) and not Path("out.csv").exists()
    assert "altered" in verified.out and "altered" in applied.err


def test_an_altered_repair_is_not_served():
    edit_arrays(run_id := fitgate.fix(ORDERS, "returned").run_id)
    with pytest.raises(FitgateError, match="altered"):
        mlflow.pyfunc.load_model(f"runs:/{run_id}/model")


def test_a_repair_that_was_stored_wrongly_is_noticed_although_the_replay_is_right(monkeypatch):
    from fitgate.audit import model

    save, other = model.save_recipe, fitgate.fix(ORDERS, "returned", impute="mean", track=False)
    monkeypatch.setattr(model, "save_recipe", lambda _, folder: save(other.recipe, folder))
    verification = fitgate.verify(fitgate.fix(ORDERS, "returned").run_id, ORDERS)
    assert "The stored repair does not give the recorded output." in verification.messages


@pytest.mark.parametrize(
    "options",
    [{"rebalance": "smote"}, {"rebalance": "under"}, {"clean": ["cells", "labels"]}],
    ids=str,
)
def test_a_later_version_can_prove_a_run_of_this_one_without_its_rows(monkeypatch, options):
    table = fitgate.read_table(ORDERS)
    table.loc[[1, 2], "list_price"] = [900.5, -300.5]
    run_id = fitgate.fix(table, "returned", ids=["order"], **options).run_id
    (artifacts(run_id) / "repaired.parquet").unlink()
    monkeypatch.setattr("fitgate.audit.proof.__version__", "9.0")
    verification = fitgate.verify(run_id, table)
    assert verification and "not replayed" in verification.messages[-1], verification


@pytest.mark.parametrize("name", ["bayesian", "over", "smote"])
def test_a_repair_of_version_0_1_is_proved_by_what_it_stored(old_run, name):
    verification = fitgate.verify(run_id := old_run(name), ORDERS)
    assert verification and "stored repair gives the recorded output" in verification.messages[1]
    if name == "bayesian":
        edit_arrays(run_id)
    else:
        edit_text(run_id, "model/repair/recipe.json", '"centre": 3.1086', '"centre": 3.1186')
    assert "does not give the recorded output" in fitgate.verify(run_id, ORDERS).messages[1]


def test_that_repair_would_now_be_made_differently(old_run):
    run_id, now = old_run("bayesian"), fitgate.fix(ORDERS, "returned", ids=["order"], track=False)
    assert list(now.data) != list(fitgate.load(run_id).outputs)


def test_a_check_of_version_0_1_is_proved_by_its_report(old_run):
    run_id = old_run("check")
    assert fitgate.verify(run_id, ORDERS)
    assert not fitgate.verify(run_id, fitgate.read_table(ORDERS)[1:])
    edit_text(run_id, "report.json", '"severity": "critical"', '"severity": "info"')
    assert not fitgate.verify(run_id, ORDERS)


def test_an_edited_record_is_noticed():
    run_id = fitgate.check(ORDERS).run_id
    digest = mlflow.get_run(run_id).data.tags["fitgate.input_digest"]
    edit_text(run_id, "record.json", digest, digest[::-1])
    assert "record.json was altered" in fitgate.verify(run_id, ORDERS).messages[0]


@pytest.mark.parametrize("left", ['{"format": 2, "fitg', "", "[]", '{"format": 2}'])
def test_a_cut_record_gives_one_line(run, left):
    run_id = fitgate.check(ORDERS).run_id
    (artifacts(run_id) / "record.json").write_text(left)
    ended = run("verify", run_id, ORDERS)
    assert ended.status == 2 and ended.err.count("\n") == 1
    assert f"record.json of run {run_id} is damaged" in ended.err


def test_a_smote_run_of_version_0_1_without_its_rows_is_made_again_or_left_open(old_run):
    run_id = old_run("smote")
    (artifacts(run_id) / "repaired.parquet").unlink()
    assert fitgate.verify(run_id, ORDERS)
    edit_text(run_id, "record.json", '"seed": 0', '"seed": 1')  # as if SMOTE had changed since
    with pytest.raises(FitgateError, match=r"only fitgate 0\.1\.0 can prove"):
        fitgate.verify(run_id, ORDERS)
