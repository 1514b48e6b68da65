"""A run alone says why a column went, what was invented, and on which data."""

import json
from importlib.metadata import version

import mlflow
import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import Pipeline
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import fitgate
from fitgate import FitgateError
from fitgate_expectations.stats.normal.copula import Quantiles
from tests.samples import independent
from tests.servers import artifacts, children, logged_table

pytestmark = pytest.mark.usefixtures("store")


@pytest.fixture
def result(faulty):
    return fitgate.fix(faulty, "y", ids=["customer"], rebalance="smote", seed=7)


def test_a_check_is_one_run_with_its_limits_and_figures(store, faulty):
    report = fitgate.check(faulty, "y", vif_threshold=6)
    run = store.get_run(report.run_id)
    assert run.info.status == "FINISHED" and not children(report.run_id)
    assert (run.data.params["target"], run.data.params["vif_threshold"]) == ("y", "6.0")
    assert run.data.metrics["missingness"] == pytest.approx(faulty.isna().mean().max())
    assert run.data.metrics["imbalance"] == 4 and run.data.metrics["passed"] == 0
    assert "**Failed**" in run.data.tags["mlflow.note.content"]
    messages = logged_table(report.run_id, "findings.json")["message"]
    assert list(messages) == [finding.message for finding in report.findings]


def test_a_repair_has_a_child_for_each_step_and_check(store, result):
    run, steps = store.get_run(result.run_id), children(result.run_id)
    assert set(steps) == {"check before", "read", "select", "impute", "rebalance", "check after"}
    assert steps["check after"].info.run_id == result.after.run_id
    assert steps["rebalance"].data.metrics["rows_invented"] == 180
    assert run.data.metrics["after.correlation"] < 0.7 <= run.data.metrics["before.correlation"]
    assert run.data.params["seed"] == "7"
    assert run.data.params["env.pandas"] == version("pandas")
    datasets = {given.tags[0].value: given.dataset.digest for given in run.inputs.dataset_inputs}
    assert datasets == {
        role: run.data.tags[f"fitgate.{role}_digest"] for role in ("input", "output")
    }


def test_a_repair_shows_its_scores_and_what_was_accepted(store, faulty):
    result = fitgate.fix(faulty, "y", accept={"imbalance": "Fraud is rare"})
    run = store.get_run(result.run_id)
    description = run.data.tags["mlflow.note.content"]
    for model in ("linear", "trees"):
        for when, score in ((w, result.signal[model][w]) for w in ("before", "after")):
            assert run.data.metrics[f"{when}.score.{model}"] == score
            assert f"{score:.3f}" in description
    assert "**accepted**, imbalance" in description and "Fraud is rare" in description
    assert list(logged_table(result.run_id, "accepted.json")["reason"]) == ["Fraud is rare"]


def test_a_local_store_has_the_cases_and_what_cleaning_changed(faulty):
    table = faulty.assign(y=(faulty["a"].fillna(0) > 0).astype(int))
    table.loc[:29, "y"] = 1 - table["y"]
    result = fitgate.fix(table, "y", clean=["labels"])
    cleaned = logged_table(result.run_id, "cleaned_cells.json")
    assert list(cleaned["row"]) == list(result.changes["row"]) != []
    assert list(cleaned["old"].astype(int)) == list(table["y"][cleaned["row"]])
    cases = logged_table(result.before.run_id, "cases.json")
    assert list(cases["row"]) == list(result.before.cases["row"]) != []


def test_a_dropped_column_has_its_statistic_its_rival_and_its_heir(result, faulty):
    decisions = logged_table(result.run_id, "decisions.json")
    (drop,) = decisions[decisions["action"] == "drop_column"].itertuples()
    assert {drop.column, drop.rival} == {"a", "twin"} and drop.represented_by in result.data
    assert drop.value == pytest.approx(faulty["a"].corr(faulty["twin"], method="spearman"))


def test_each_filled_cell_and_each_invented_row_is_listed(result, faulty):
    filled = logged_table(result.run_id, "filled_cells.json")
    gaps = faulty[result.data.columns].isna().stack()
    assert set(zip(filled["input_row"], filled["column"], strict=True)) == set(gaps.index[gaps])
    of_b = filled[filled["column"] == "b"]
    assert list(of_b["value"].astype(float)) == list(result.data["b"].iloc[of_b["output_row"]])

    invented = logged_table(result.run_id, "invented_rows.json")
    ends = [result.data["c"].to_numpy()[invented[side]] for side in ("parent", "second_parent")]
    new = result.data["c"].to_numpy()[invented["output_row"]]
    assert len(new) == 180 and (np.minimum(*ends) <= new).all() and (new <= np.maximum(*ends)).all()
    stored = pd.read_parquet(artifacts(result.run_id) / "repaired.parquet")
    pd.testing.assert_frame_equal(stored, result.data)


def test_a_long_list_of_cells_is_whole_in_parquet(faulty, monkeypatch):
    monkeypatch.setattr("fitgate.audit.cells.SHOWN_ROWS", 10)
    result = fitgate.fix(faulty, "y")
    whole = pd.read_parquet(artifacts(result.run_id) / "filled_cells.parquet")
    assert len(whole) == faulty[result.data.columns].isna().sum().sum()


def test_odd_names_are_logged_as_the_text_they_are(store):
    names = ["<script>", "price ($)", "v(g)", "a/b", "=1+1", "[red]", "x" * 300, "$array"]
    table = independent(names=names)
    table = table.join(table.add_suffix(" 2"))
    result = fitgate.fix(table, "<script> 2", keep=names)
    assert result.recording_error is None
    assert list(logged_table(result.run_id, "columns.json")["column"]) == list(table)
    assert list(fitgate.load(result.run_id).transform(table)) == [*names, "<script> 2"]
    description = store.get_run(result.run_id).data.tags["mlflow.note.content"]
    assert "&#60;script&#62;" in description and "<script>" not in description


def test_two_thousand_names_are_all_recorded():
    table = independent(rows=30, names=[f"column ({at})" for at in range(2000)])
    report = fitgate.check(table, ids=list(table)[3:])
    manifest = json.loads((artifacts(report.run_id) / "record.json").read_text())
    assert manifest["settings"]["ids"] == list(table)[3:]
    assert list(logged_table(report.run_id, "columns.json")["column"]) == list(table)


def test_an_infinite_vif_is_strict_json_in_every_artifact():
    report = fitgate.check(independent().eval("total = a + b"))
    files = list(artifacts(report.run_id).glob("*.json"))
    assert len(files) >= 4 and any(m.observed == np.inf for m in report.measurements)
    for path in files:
        json.loads(path.read_text(), parse_constant=pytest.fail)


def test_verify_notices_one_cell_in_the_last_row_of_a_million():
    table = independent(1_000_000, "ab")
    run_id = fitgate.check(table).run_id
    assert fitgate.verify(run_id, table)
    table.iloc[-1, 1] = np.nextafter(table.iloc[-1, 1], np.inf)
    verification = fitgate.verify(run_id, table)
    assert not verification and "Cells differ in 'b'." in verification.messages


@pytest.mark.parametrize(("error", "passes"), [(1e-9, True), (1e-2, False)])
def test_verify_allows_rounding_only_on_another_platform(faulty, monkeypatch, error, passes):
    run_id = fitgate.fix(faulty, "y").run_id
    exact = Quantiles.from_scores
    monkeypatch.setattr(Quantiles, "from_scores", lambda *given: exact(*given) * (1 + error))
    assert not fitgate.verify(run_id, faulty)
    monkeypatch.setattr("fitgate.audit.verify.environment", lambda: {"platform": "another"})
    assert fitgate.verify(run_id, faulty).passed == passes


def test_a_search_logs_nothing_until_its_best_pipeline_is_logged(store, faulty):
    features = faulty.drop(columns=["y", "shop", "customer"])
    pipeline = Pipeline(
        [*fitgate.Repair(rebalance="over").steps(), ("model", LogisticRegression())]
    )
    before = len(mlflow.search_runs(search_all_experiments=True))
    search = GridSearchCV(pipeline, {"repair__impute": ["mean", "knn"]}, cv=2)
    search.fit(features, faulty["y"])
    assert len(mlflow.search_runs(search_all_experiments=True)) == before

    run_id = fitgate.log(search)
    assert set(children(run_id)) == {"repair", "rebalance"}
    assert (
        store.get_run(run_id).data.params["repair__impute"] == search.best_params_["repair__impute"]
    )
    expected = search.best_estimator_[0].transform(features)
    pd.testing.assert_frame_equal(fitgate.load(run_id).transform(features), expected)


def test_what_cannot_be_logged_or_loaded_is_named(result, faulty):
    with pytest.raises(FitgateError, match="not fitted"):
        fitgate.log(fitgate.AutoSpearman())
    with pytest.raises(FitgateError, match=f"one step of run {result.run_id}"):
        fitgate.load(result.before.run_id)
    with pytest.raises(FitgateError, match="made by `check`, and holds no repair"):
        fitgate.load(fitgate.check(faulty).run_id)
    with pytest.raises(FitgateError, match="There is no run 'absent'"):
        fitgate.load("absent")
