"""A team lives with a known finding, while a new one still fails."""

import json
from pathlib import Path

import pytest

from fitgate import FitgateError
from tests.samples import check, fix, found, independent, labelled


@pytest.fixture
def twins():
    return independent().assign(b=lambda t: t["a"] + 0.7 * t["b"])


def test_an_accepted_finding_stays_as_a_remark_with_its_reason(twins):
    assert not check(twins)
    report = check(twins, accept={"correlation": "Both are audited"}, fail_on="warning")
    (finding,) = report.findings
    assert report.passed and (finding.severity, finding.accepted) == ("info", "Both are audited")
    assert "'a' and 'b' are correlated" in finding.message and "audited" in report.to_html()


def test_accepted_columns_do_not_cover_a_new_offender(twins):
    known = ["correlation:a", "correlation:b"]
    assert check(twins, accept=known) and not check(twins, accept=known[:1])
    joined = twins.assign(c=twins["a"] + 0.7 * twins["c"])
    apart = twins.assign(d=twins["c"] + 0.7 * twins["d"])
    for table in (joined, apart):
        assert found(check(table, accept=known), "correlation", "critical")


def test_a_check_that_broke_cannot_be_accepted(twins, monkeypatch):
    monkeypatch.setattr("fitgate_expectations.checks.correlation.judge_pairs", None)
    report = check(twins, accept=["correlation"])
    assert not report.passed and report.findings[0].code == "could_not_run"


def test_a_repair_passes_with_what_was_accepted(twins):
    assert not fix(twins, select=False) and fix(twins, select=False, accept="correlation")


@pytest.mark.parametrize(
    "text",
    [
        'accept = [{ finding = "correlation", reason = "By design" }, "vif"]',
        '[accept]\ncorrelation = "By design"',
    ],
)
def test_a_config_file_gives_the_reason(twins, run, text):
    twins.to_csv("table.csv", index=False)
    Path("fitgate.toml").write_text(text)
    ended = run("check", "table.csv", "--json", "--no-track")
    assert ended.status == 0 and json.loads(ended.out)["findings"][0]["accepted"] == "By design"


@pytest.mark.parametrize(
    ("accept", "message"), [(["corelation"], "Did you mean 'correlation'"), ([{"why": 1}], "CHECK")]
)
def test_a_bad_entry_is_named(twins, accept, message):
    with pytest.raises(FitgateError, match=message):
        check(twins, accept=accept)


@pytest.mark.parametrize(
    ("share", "severity"), [(0.04, None), (0.05, "warning"), (0.2, "critical")]
)
def test_rows_lost_for_want_of_a_label_stay_a_finding_until_accepted(share, severity):
    table = labelled()
    table["y"] = table["y"].mask(table.index < share * len(table))
    lost = [f.severity for f in fix(table, "y").after.findings if f.code == "rows_lost"]
    assert lost == ([severity] if severity else [])
    assert fix(table, "y", accept="missingness:y", fail_on="warning")
