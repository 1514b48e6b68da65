"""What version 0.2 stored. The files were written once, and must never be written again."""

from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import fitgate

FORMAT_2 = Path(__file__).parent / "format-2"
TABLE = FORMAT_2 / "orders.csv"
REPAIRS = ["default", "knn", "smote"]


@pytest.mark.parametrize("name", REPAIRS)
def test_a_repair_still_gives_its_cells(restore_run, name):
    run_id = restore_run(FORMAT_2 / name)
    expected = fitgate.read_table(FORMAT_2 / f"{name}.csv")
    model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
    for repaired in (fitgate.load(run_id).transform(TABLE), model.predict(pd.read_csv(TABLE))):
        pd.testing.assert_frame_equal(repaired, expected, check_dtype=False)


def test_the_repairs_cover_every_step_that_stores_anything(restore_run):
    recipes = [fitgate.load(restore_run(FORMAT_2 / name)) for name in (*REPAIRS, "pipeline")]
    steps = {step.name for recipe in recipes for step in recipe.steps}
    assert steps >= {"read", "watch", "select", "mark_gaps", "impute", "give_back", "encode"}


@pytest.mark.parametrize("name", [*REPAIRS, "check"])
def test_a_run_is_still_verified_and_is_still_a_reference(restore_run, name):
    run_id = restore_run(FORMAT_2 / name)
    assert fitgate.verify(run_id, TABLE)
    batch = fitgate.read_table(TABLE).drop(columns="late")
    assert fitgate.check(batch, against=run_id, track=False)
    report = fitgate.check(batch.assign(weight=batch["weight"] * 1000), against=run_id, track=False)
    assert (report.findings[0].code, report.findings[0].columns) == ("units", ("weight",))


def test_a_pipeline_still_gives_its_probabilities():
    model = mlflow.pyfunc.load_model(str(FORMAT_2 / "pipeline" / "model"))
    expected = pd.read_csv(FORMAT_2 / "pipeline.csv")
    assert np.allclose(model.predict(pd.read_csv(TABLE).drop(columns="late")), expected)


def test_a_suite_and_a_config_file_still_give_their_verdict():
    by_config = fitgate.check(TABLE, config=FORMAT_2 / "fitgate.toml")
    by_suite = fitgate.check(TABLE, "late", suite=FORMAT_2 / "suite.json", track=False)
    for report in (by_config, by_suite):
        limits = {measured.check: measured.threshold for measured in report.measurements}
        assert {"vif": 4, "labels": 0.1}.items() <= limits.items()
    assert "drift" in limits and not by_suite.passed
    assert {f.accepted for f in by_config.findings if f.check == "correlation"} == {"By design"}
