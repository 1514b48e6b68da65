import subprocess
import sys

import great_expectations as gx
import pandas as pd
import pytest
import sqlalchemy as sa

import fitgate
import fitgate.expectations as fxe
from fitgate import FitgateError
from tests.samples import check, fix, labelled, with_gaps, worst_spearman
from tests.servers import artifacts, logged_table, reserved_port

pytestmark = pytest.mark.usefixtures("store")


@pytest.fixture
def context(tmp_path):
    context = gx.get_context(mode="file", project_root_dir=tmp_path)
    context.variables.progress_bars = {"globally": False}
    return context


@pytest.fixture
def faulty():
    table = labelled().assign(twin=lambda t: t["a"] * 2)
    return table.assign(b=with_gaps(table, 0.1)["b"])


def frame_batch(context, name="table"):
    asset = context.data_sources.add_or_update_pandas(name).add_dataframe_asset(name)
    return asset.add_batch_definition_whole_dataframe("all")


def checkpoint_of(context, suite, actions, batches=None, **options):
    suite = context.suites.add(suite)
    definitions = [
        context.validation_definitions.add(
            gx.ValidationDefinition(name=name, data=data, suite=suite)
        )
        for name, data in (batches or {"train": frame_batch(context)}).items()
    ]
    checkpoint = gx.Checkpoint(
        name="nightly", validation_definitions=definitions, actions=actions, **options
    )
    return context.checkpoints.add(checkpoint)


def meta_of(checkpoint, table=None, **options):
    result = checkpoint.run(None if table is None else {"dataframe": table}, **options)
    (validation,) = result.run_results.values()
    return validation.meta


def test_a_frame_is_recorded_as_check_records_it_and_then_repaired(context, store, faulty):
    actions = [fxe.MLflowAction(), fxe.RepairAction(output="repaired.parquet", impute="mean")]
    given = faulty.copy()
    meta = meta_of(checkpoint_of(context, fxe.default_suite("y"), actions), given)
    pd.testing.assert_frame_equal(given, faulty)

    checked = meta["fitgate_check"]
    run = store.get_run(checked["run_id"])
    assert not checked["passed"] and run.info.status == "FINISHED"
    assert run.data.tags["gx.checkpoint"] == "nightly" and run.data.params["target"] == "y"
    assert run.data.metrics["missingness"] == pytest.approx(faulty["b"].isna().mean())
    messages = logged_table(checked["run_id"], "findings.json")["message"]
    assert set(messages) == {finding.message for finding in check(faulty, "y").findings}
    assert "Correlation heatmap" in (artifacts(checked["run_id"]) / "report.html").read_text()
    assert fitgate.verify(checked["run_id"], faulty)

    repair, written = meta["fitgate_repair"], pd.read_parquet("repaired.parquet")
    assert repair["passed"] and written.shape == (300, 5)
    assert written["b"].to_numpy() == pytest.approx(faulty["b"].fillna(faulty["b"].mean()))
    pd.testing.assert_frame_equal(fitgate.load(repair["run_id"]).transform(faulty), written)
    assert fitgate.verify(repair["run_id"], faulty)


@pytest.mark.parametrize("source", ["folder", "one file"])
def test_a_file_is_repaired_as_gx_read_it_and_is_never_overwritten(
    context, store, faulty, tmp_path, source
):
    faulty.to_csv(path := tmp_path / "train.csv", index=False)
    reading = {"nrows": 250}
    if source == "folder":
        folder = context.data_sources.add_pandas_filesystem("files", base_directory=tmp_path)
        batch = folder.add_csv_asset("train", **reading).add_batch_definition_path("all", path.name)
    else:
        asset = context.data_sources.add_pandas("files").add_csv_asset("train", path, **reading)
        batch = asset.add_batch_definition_whole_dataframe("all")
    action = fxe.RepairAction(output=tmp_path / "out.csv")
    checkpoint = checkpoint_of(context, fxe.default_suite("y"), [action], {"train": batch})
    run = store.get_run(meta_of(checkpoint)["fitgate_repair"]["run_id"])
    assert pd.read_csv("out.csv").dropna().shape == (250, 5)
    assert run.data.tags["fitgate.input_path"] == str(path)

    checkpoint.actions = [fxe.RepairAction(output=path)]
    checkpoint.save()
    with pytest.raises(FitgateError, match="is the input"):
        checkpoint.run()


def test_the_repair_meets_the_suite_s_limit_and_spares_what_it_excludes(context):
    table = labelled().assign(near=lambda t: t["a"] + 1.5 * t["b"], spared=lambda t: t["c"])
    table = table.drop(columns="b")
    assert 0.4 < worst_spearman(table[["a", "near"]]) < 0.7
    expectation = fxe.ExpectCorrelationToBeBelow(
        threshold={"$PARAMETER": "limit"}, exclude=["y", "spared"]
    )
    action = fxe.RepairAction(target="y", output="out.csv", impute=None, keep=("a",), track=False)
    checkpoint = checkpoint_of(context, gx.ExpectationSuite("own", [expectation]), [action])
    meta_of(checkpoint, table, expectation_parameters={"limit": 0.4})
    assert list(pd.read_csv("out.csv")) == ["a", "c", "d", "y", "spared"]


@pytest.mark.parametrize(("fail_on", "is_repaired"), [("critical", False), ("warning", True)])
def test_a_warning_alone_is_repaired_only_on_request(context, fail_on, is_repaired):
    actions = [fxe.RepairAction(fail_on=fail_on, track=False)]
    meta = meta_of(checkpoint_of(context, fxe.default_suite("y"), actions), labelled().assign(k=1))
    assert ("fitgate_repair" in meta) == is_repaired


@pytest.mark.parametrize("result_format", ["BOOLEAN_ONLY", "COMPLETE"])
def test_any_suite_is_recorded_without_its_unexpected_values(context, result_format):
    table = labelled().assign(note=["private"] + ["fine"] * 299, twin=lambda t: t["a"])
    in_set = gx.expectations.ExpectColumnValuesToBeInSet(column="note", value_set=["fine"])
    suite = gx.ExpectationSuite("own", [in_set, fxe.ExpectCorrelationToBeBelow()])
    checkpoint = checkpoint_of(context, suite, [fxe.MLflowAction()], result_format=result_format)
    run_id = meta_of(checkpoint, table)["fitgate_check"]["run_id"]
    checks = set(logged_table(run_id, "findings.json")["check"])
    assert checks == {"correlation", "expect_column_values_to_be_in_set"}
    assert not any("private" in file.read_text() for file in artifacts(run_id).iterdir())


def test_a_boolean_only_checkpoint_is_recorded_with_its_figures(context, store, faulty):
    suite, actions = fxe.default_suite("y"), [fxe.MLflowAction()]
    checkpoint = checkpoint_of(context, suite, actions, result_format="BOOLEAN_ONLY")
    run_id = meta_of(checkpoint, faulty)["fitgate_check"]["run_id"]
    metrics = store.get_run(run_id).data.metrics
    assert metrics["missingness"] == pytest.approx(faulty["b"].isna().mean())
    assert fitgate.verify(run_id, faulty)


def test_the_repair_leaves_out_what_the_default_suite_ignores_as_fix_does(context, faulty):
    table = faulty.assign(leak=faulty["y"], key=[f"k{row}" for row in faulty.index])
    roles, action = {"ignore": ["leak"], "ids": ["key"]}, fxe.RepairAction(output="out.parquet")
    meta_of(checkpoint_of(context, fxe.default_suite("y", **roles), [action]), table)
    written = pd.read_parquet("out.parquet")
    assert "leak" not in written and "key" in written
    pd.testing.assert_frame_equal(written, fix(table, "y", **roles).data)


@pytest.mark.parametrize(
    ("expectations", "rows"),
    [
        ([], 300),
        ([fxe.ExpectCorrelationToBeBelow()], 0),
        ([fxe.ExpectClassImbalanceToBeBelow(column="absent", severity="info")], 300),
    ],
    ids=["empty suite", "empty batch", "a mild check that broke"],
)
def test_what_could_not_be_judged_is_never_recorded_as_a_pass(context, store, expectations, rows):
    suite = gx.ExpectationSuite("own", expectations)
    meta = meta_of(checkpoint_of(context, suite, [fxe.MLflowAction()]), labelled()[:rows])
    metrics = store.get_run(meta["fitgate_check"]["run_id"]).data.metrics
    assert (metrics["passed"], metrics["rows"]) == (0, rows)


@pytest.mark.filterwarnings("ignore:Query string argument")
def test_a_sql_batch_is_recorded_without_its_connection_string(context, store, faulty, tmp_path):
    url = f"sqlite:///{tmp_path}/data.db"
    faulty.to_sql("train", sa.create_engine(url, poolclass=sa.NullPool), index=False)
    source = context.data_sources.add_sqlite("db", connection_string=f"{url}?key=hunter2")
    batch = source.add_table_asset("train", "train").add_batch_definition_whole_table("all")
    suite = fxe.default_suite("y")
    checkpoint = checkpoint_of(context, suite, [fxe.MLflowAction()], {"train": batch})
    run = store.get_run(meta_of(checkpoint)["fitgate_check"]["run_id"])
    assert run.data.metrics["rows"] == 300 and run.data.metrics["correlation"] == pytest.approx(1)
    logged = [str(run), *(file.read_text() for file in artifacts(run.info.run_id).iterdir())]
    assert not any("hunter2" in text or "data.db" in text for text in logged)

    checkpoint.actions = [fxe.RepairAction()]
    checkpoint.save()
    with pytest.raises(FitgateError, match="needs a pandas batch"):
        checkpoint.run()


def test_each_validation_has_its_own_output_and_one_that_gx_loses_is_named(
    context, faulty, caplog, tmp_path
):
    first, second = frame_batch(context, "first"), frame_batch(context, "second")
    action = fxe.RepairAction(output="{validation}.csv", impute="mean", track=False)
    batches = {"lost": first, "one": first, "two": second}
    checkpoint = checkpoint_of(context, fxe.default_suite("y"), [action], batches)
    checkpoint.run({"dataframe": faulty})
    assert sorted(path.name for path in tmp_path.glob("*.csv")) == ["one.csv", "two.csv"]
    assert "no result of the validation 'lost'" in caplog.text

    checkpoint.actions = [fxe.RepairAction(output="same.csv")]
    checkpoint.save()
    with pytest.raises(FitgateError, match=r"Put \{validation\}"):
        checkpoint.run({"dataframe": faulty})


def test_with_the_server_down_the_checkpoint_still_gives_its_result(
    context, faulty, monkeypatch, caplog
):
    checkpoint = checkpoint_of(context, fxe.default_suite("y"), [fxe.MLflowAction()])
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    with reserved_port() as port:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        outcome = meta_of(checkpoint, faulty)["fitgate_check"]
    assert outcome["run_id"] is None and not outcome["passed"]
    assert outcome["recording_error"] in caplog.text


def test_a_wrong_option_is_refused_before_the_checkpoint_is_stored():
    with pytest.raises(FitgateError, match="Did you mean 'impute'"):
        fxe.RepairAction(imput="mean")
    with pytest.raises(FitgateError, match="Did you mean 'smote'"):
        fxe.RepairAction(rebalance="smot")


def test_a_stored_checkpoint_loads_the_plugin_whose_import_leaves_mlflow_out(context):
    checkpoint_of(context, fxe.default_suite(), [fxe.MLflowAction(), fxe.RepairAction(seed=3)])
    script = """
import sys, great_expectations as gx
checkpoint = gx.get_context(mode="file").checkpoints.get("nightly")
print(checkpoint.actions[1].seed, "mlflow" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stdout.split() == ["3", "False"], printed.stderr
