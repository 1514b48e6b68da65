"""The Expectations in a user's own GX context."""

import json

import great_expectations as gx
import numpy as np
import pytest
from great_expectations.expectations.row_conditions import Column

import fitgate.expectations as fxe
from fitgate import FitgateError
from fitgate_expectations.stats.collinearity import correlation
from tests.samples import check, independent, labelled, worst_spearman, worst_vif


@pytest.fixture(scope="module")
def faulty():
    table = labelled(600, positive=0.15)
    rng = np.random.default_rng(9)
    for name in ("near", "nearer", "noisy"):
        table[name] = table["a"] + 0.15 * rng.standard_normal(600)
    table.loc[::8, "noisy"] = 2 * rng.standard_normal(75)
    table["gappy"] = table.pop("d").where(table["b"] < 0.5)
    table["town"] = rng.choice(["Oslo", "Lima", "Pune"], 600)
    table = table.assign(region=table["town"].str[0] + "!", one=1, leak=3 * table["y"])
    return table.iloc[[*range(600), *range(100)]]


@pytest.mark.parametrize(
    ("expectation", "culprit"),
    [
        (fxe.ExpectCorrelationToBeBelow(), "near"),
        (fxe.ExpectVarianceInflationToBeBelow(), "near"),
        (fxe.ExpectMissingnessToBeBelow(), "gappy"),
        (fxe.ExpectClassImbalanceToBeBelow(column="y"), "y"),
        (fxe.ExpectAttributeNoiseToBeBelow(), "noisy"),
        (fxe.ExpectMissingnessToBeCompletelyRandom(), "gappy"),
        (fxe.ExpectTargetLeakageToBeBelow(target="y"), "leak"),
        (fxe.ExpectCategoricalAssociationToBeBelow(), "region"),
        (fxe.ExpectColumnsToBeInformative(), "one"),
        (fxe.ExpectDuplicateRowsToBeBelow(), None),
    ],
    ids=lambda value: getattr(value, "check", ""),
)
def test_each_fails_naming_the_column_and_passes_a_sound_table(
    validate, faulty, expectation, culprit
):
    result = validate(faulty, expectation)
    assert not result.success and isinstance(result.result["observed_value"], int | float)
    assert culprit is None or culprit in result.result["details"]["columns"]
    json.dumps(result.to_json_dict())
    assert validate(labelled(), expectation).success


def test_observed_values_match_pandas_and_statsmodels(validate, faulty):
    columns = faulty[["a", "b", "near", "noisy"]]
    for expectation, expected in [
        (fxe.ExpectCorrelationToBeBelow(columns=columns.columns), worst_spearman(columns)),
        (fxe.ExpectVarianceInflationToBeBelow(columns=columns.columns), worst_vif(columns)),
        (fxe.ExpectMissingnessToBeBelow(), faulty["gappy"].isna().mean()),
        (fxe.ExpectDuplicateRowsToBeBelow(), faulty.duplicated().mean()),
    ]:
        assert validate(faulty, expectation).result["observed_value"] == pytest.approx(expected)


def test_a_row_condition_narrows_the_rows(validate):
    table = labelled().assign(b=lambda t: t["b"].where(t["y"] == 0, t["c"]))
    assert validate(table, fxe.ExpectCorrelationToBeBelow()).success
    among_positives = fxe.ExpectCorrelationToBeBelow(row_condition=Column("y") == 1)
    assert validate(table, among_positives).result["observed_value"] == pytest.approx(1)


def test_suite_parameters_set_the_threshold_and_the_columns(validate, faulty):
    expectation = fxe.ExpectMissingnessToBeBelow(
        threshold={"$PARAMETER": "limit"}, exclude={"$PARAMETER": "spared"}
    )
    for limit, spared, passes in [(0.1, [], False), (0.9, [], True), (0.1, ["gappy"], True)]:
        parameters = {"limit": limit, "spared": spared}
        assert validate(faulty, expectation, expectation_parameters=parameters).success == passes


@pytest.mark.parametrize("severity", ["critical", "warning", "info"])
def test_severity_reaches_the_suite_s_result(validate, faulty, severity):
    suite = gx.ExpectationSuite("one", [fxe.ExpectCorrelationToBeBelow(severity=severity)])
    assert validate(faulty, suite).get_max_severity_failure().value == severity


def test_evidence_too_thin_to_assess_anything_fails_as_a_warning(validate):
    suite = gx.ExpectationSuite("one", [fxe.ExpectVarianceInflationToBeBelow()])
    wide = independent(30, [f"x{i}" for i in range(40)])
    assert validate(wide, suite).get_max_severity_failure().value == "warning"


def test_an_empty_batch_or_an_unknown_column_fails_that_expectation_alone(validate):
    assert not validate(independent().head(0), fxe.ExpectCorrelationToBeBelow()).success
    typo = fxe.ExpectCorrelationToBeBelow(columns=["A", "b"])
    suite = gx.ExpectationSuite("two", [typo, fxe.ExpectMissingnessToBeBelow()])
    broken, sound = sorted(validate(independent(), suite).results, key=lambda r: r.success)
    assert "Did you mean 'a'" in broken.exception_info["exception_message"] and sound.success


@pytest.mark.parametrize("threshold", [float("nan"), {"a": 1}, 7, 0])
def test_a_loose_threshold_is_refused(threshold):
    with pytest.raises(ValueError, match="threshold"):
        fxe.ExpectCorrelationToBeBelow(threshold=threshold)


def test_two_thresholds_share_one_matrix(validate, monkeypatch):
    calls, correlate = [], correlation.correlate
    monkeypatch.setattr(correlation, "correlate", lambda *a: calls.append(1) or correlate(*a))
    pair = [
        fxe.ExpectCorrelationToBeBelow(threshold=0.5, columns=list("cba")),
        fxe.ExpectCorrelationToBeBelow(exclude=["d"]),
    ]
    assert validate(independent(), gx.ExpectationSuite("two", pair)).success and len(calls) == 1


def test_the_default_suite_is_the_gate(validate, faulty):
    results = validate(faulty, fxe.default_suite("y")).results
    stored = [finding for r in results for finding in r.result["details"]["findings"]]
    assert {f["message"] for f in stored} == {f.message for f in check(faulty, "y").findings}


def test_check_runs_an_extended_suite_and_its_stored_file(tmp_path):
    context = gx.get_context(mode="file", project_root_dir=tmp_path)
    suite = context.suites.add(fxe.default_suite("y"))
    suite.add_expectation(gx.expectations.ExpectColumnValuesToBeBetween(column="a", min_value=0))
    stored = tmp_path / "gx" / "expectations" / "fitgate.json"
    assert '"threshold": 0.7' in stored.read_text(), "a later default must not change this suite"
    for given in (suite, stored):
        (finding,) = check(labelled(), suite=given).findings
        assert finding.columns == ("a",) and finding.severity == "critical"
        assert finding.value == pytest.approx(100 * (labelled()["a"] < 0).mean())

    stored.write_text(stored.read_text().replace("expect_correlation_", "expect_unknown_"))
    with pytest.raises(FitgateError, match="expect_unknown"):
        check(labelled(), suite=stored)
