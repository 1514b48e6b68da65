"""The stored repair: loaded, served, and opened by later versions."""

import json
import shutil
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
import requests

import fitgate
from fitgate import FitgateError
from fitgate.repair.storage import open_recipe
from tests.servers import artifacts, serving

pytestmark = pytest.mark.usefixtures("store")

#: Written once, by the version that introduced each format. Never write them again.
FORMAT_1 = Path(__file__).parent / "format-1"
REPAIRS = [{"impute": "mean"}, {"impute": "knn"}, {"neighbors": 5}, {"indicators": True}]


@pytest.mark.parametrize("options", [*REPAIRS, {"impute": None}], ids=str)
def test_a_loaded_repair_gives_the_same_cells(faulty, options):
    result = fitgate.fix(faulty[:200], "y", ids=["customer"], **options)
    expected = result.transform(faulty[200:])
    for transform in (
        fitgate.load(result.run_id).transform,
        mlflow.pyfunc.load_model(f"runs:/{result.run_id}/model").predict,
    ):
        pd.testing.assert_frame_equal(transform(faulty[200:]), expected, check_exact=True)


def test_it_holds_no_pickle(faulty):
    model = artifacts(fitgate.fix(faulty, "y", impute="knn").run_id) / "model"
    assert {path.name for path in (model / "repair").iterdir()} == {"recipe.json", "arrays.npz"}
    with np.load(model / "repair" / "arrays.npz", allow_pickle=False) as arrays:
        assert {array.dtype.kind for array in arrays.values()} <= set("fiub")


def test_mlflow_serves_it_with_a_gap_in_an_integer_column(faulty, tmp_path):
    complete = faulty.dropna().astype({"visits": int})
    result = fitgate.fix(complete, "y")
    rows = complete.head(3).drop(columns="y").to_dict("records")
    rows[0]["visits"] = rows[1]["shop"] = None
    model = ("-m", f"runs:/{result.run_id}/model", "--env-manager", "local")
    with serving(tmp_path, "models", "serve", *model, health="ping") as url:
        for batch in (rows, rows[:1]):
            answer = requests.post(f"{url}/invocations", json={"dataframe_records": batch})
            expected = result.transform(pd.DataFrame(rows)).to_dict("records")[: len(batch)]
            assert answer.json()["predictions"] == expected
    assert expected[0]["visits"] in set(complete["visits"])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 99}, "format 99.*Upgrade fitgate"), ({"needed": 1}, "damaged.*Run `fix` again")],
)
def test_a_later_or_damaged_repair_is_refused(tmp_path, change, message):
    folder = shutil.copytree(FORMAT_1 / "mean", tmp_path / "repair")
    stored = json.loads((folder / "recipe.json").read_text())
    (folder / "recipe.json").write_text(json.dumps(stored | change))
    with pytest.raises(FitgateError, match=message):
        open_recipe(folder)


@pytest.mark.parametrize("name", ["bayesian", "knn", "mean", "neighbors"])
def test_a_repair_of_format_1_still_gives_its_cells(name):
    recipe = open_recipe(FORMAT_1 / name)
    expected = fitgate.read_table(FORMAT_1 / name / "repaired.csv")
    repaired = recipe.transform(FORMAT_1 / "penguins.csv")
    pd.testing.assert_frame_equal(repaired, expected, check_dtype=False)
    assert "'flipper_length_mm'" in " ".join(recipe.why("body_mass_g"))


def test_a_suite_and_a_config_file_of_format_1_still_give_their_verdict():
    table = FORMAT_1 / "penguins.csv"
    by_config = fitgate.check(table, config=FORMAT_1 / "fitgate.toml")
    by_suite = fitgate.check(table, "species", suite=FORMAT_1 / "suite.json", track=False)
    expected = {"correlation": 0.8, "vif": 4, "missingness": 0.02, "imbalance": 2}
    for report in (by_config, by_suite):
        limits = {measured.check: measured.threshold for measured in report.measurements}
        assert len(limits) >= 10 and expected.items() <= limits.items()
        assert not report.passed and report.run_id is None
    assert by_suite.findings == by_config.findings


def test_a_run_of_format_1_is_still_verified(store):
    run_id = store.create_run("0", tags={"fitgate.input_digest": ""}).info.run_id
    record = json.loads((FORMAT_1 / "record.json").read_text())
    record["environment"]["platform"] = "another"
    store.log_dict(run_id, record, "record.json")
    assert fitgate.verify(run_id, FORMAT_1 / "penguins.csv")


def test_a_model_of_format_1_still_gives_its_cells():
    model = mlflow.pyfunc.load_model(str(FORMAT_1 / "model"))
    repaired = model.predict(fitgate.read_table(FORMAT_1 / "penguins.csv"))
    expected = pd.read_csv(FORMAT_1 / "model-output.csv")
    pd.testing.assert_frame_equal(repaired, expected, check_dtype=False)
