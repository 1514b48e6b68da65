import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.metrics import average_precision_score, f1_score

import fitgate
from fitgate_expectations.checks import labels
from fitgate_expectations.engines.frame import FrameProfile

ONLY_CLEAN = {"clean": ["labels"], "select": False, "track": False}


def clusters(share, rows=1200, classes=3):
    """A table of classes that are easy to learn, and which of its labels were flipped."""
    rng = np.random.default_rng(0)
    true = rng.integers(classes, size=rows)
    table = pd.DataFrame(rng.normal(size=(rows, 5)) + 4 * np.eye(5)[true]).add_prefix("x")
    wrong = rng.random(rows) < share
    given = np.where(wrong, (true + rng.integers(1, classes, rows)) % classes, true)
    return table.assign(y=np.array(["ant", "bee", "fly"])[given]), wrong


def judge(table, threshold=0.03):
    profile = FrameProfile(pd.DataFrame(table))
    return labels.judge_labels(profile, profile.names, threshold, "y")


def test_flipped_labels_of_a_real_table_rank_first_and_get_their_class_back(rng):
    table = datasets.load_digits(as_frame=True).frame
    true, wrong = table.target.copy(), rng.random(len(table)) < 0.1
    table["target"] = (true + wrong * rng.integers(1, 10, len(table))) % 10
    issues = fitgate.label_issues(table, "target")
    assert average_precision_score(wrong, issues.probability) > 0.95
    assert f1_score(wrong, issues.flagged) > 0.9
    assert (issues.suggested == true).mean() > 0.98


def test_every_row_comes_back_with_its_index_and_dtype():
    table, _ = clusters(0.1)
    table = table.assign(y=table.y.astype("category").mask(table.index < 9), leak=table.y)
    table.index = table.index // 2 * -1
    issues = fitgate.label_issues(table, "y", ignore=["leak"])
    assert list(issues) == ["given", "suggested", "probability", "flagged"]
    pd.testing.assert_series_equal(issues.given, table.y, check_names=False)
    assert issues.probability.isna().tolist() == table.y.isna().tolist()
    assert issues.flagged.tolist() == (issues.probability >= 0.4).tolist()
    assert (issues.suggested != issues.given)[9:].tolist() == issues.flagged[9:].tolist()
    assert issues.flagged.sum() > 100


def test_rows_beyond_the_sample_are_judged_as_well(monkeypatch):
    monkeypatch.setattr(labels, "_FOR_ROWS", (600, 3))
    monkeypatch.setattr(labels, "_PREDICTED_AT_ONCE", 1000)
    table, wrong = clusters(0.1, rows=3000)
    assert f1_score(wrong, fitgate.label_issues(table, "y").flagged) > 0.93


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("share", [0.06, 0.1, 0.2, 0.3])
def test_the_check_measures_the_share_and_keeps_sounding_as_it_grows(share, classes):
    table, wrong = clusters(share, classes=classes)
    verdict = judge(table)
    (finding,) = verdict.findings
    assert verdict.observed == finding.value == pytest.approx(wrong.mean(), rel=0.15)
    assert not judge(table, threshold=1.5 * share).findings


def test_flips_of_one_class_alone_are_found():
    table, _ = clusters(0, classes=2)
    table.loc[table.index[table.y == "ant"][:120], "y"] = "bee"
    assert judge(table).findings[0].value == pytest.approx(0.1, abs=0.015)


def test_the_gate_warns_and_leads_to_the_rows():
    table, _ = clusters(0.1)
    report = fitgate.check(table, "y", track=False)
    (finding,) = [one for one in report.findings if one.check == "labels"]
    assert (finding.code, finding.severity, report.passed) == ("wrong_labels", "warning", True)
    assert sorted(finding.cases.row) == list(table.index[fitgate.label_issues(table, "y").flagged])
    assert finding.cases.value.tolist() == table.y[finding.cases.row].tolist()
    relaxed = fitgate.check(table, "y", label_threshold=0.2, track=False)
    assert "labels" not in [one.check for one in relaxed.findings]


def test_sound_labels_pass_with_a_figure():
    verdict = judge(clusters(0)[0])
    assert verdict.observed < 0.01 and not verdict.findings and not verdict.not_assessed


@pytest.mark.parametrize(("slope", "offset"), [(0, 0), (0, -2), (1, 0), (1, -2), (2, 0)])
def test_a_hard_problem_says_so_and_stays_quiet(rng, independent, slope, offset):
    table = independent(2000, "abcd")
    table["y"] = slope * table.a + offset > rng.logistic(size=2000)
    verdict = judge(table)
    assert (verdict.observed, verdict.findings) == (None, ())
    assert [one.cause for one in verdict.not_assessed] == ["not_applicable"]


def test_a_class_that_nothing_predicts_is_not_flagged_whole(rng, independent):
    table = independent(2000, "abcd").assign(y=rng.random(2000) < 0.08)
    assert fitgate.label_issues(table, "y").flagged.mean() < 0.01


def test_the_rest_of_a_class_that_a_leak_marks_is_not_mislabelled(reference):
    assert not judge(pd.read_csv(reference / "cases" / "one_sided_leak.csv")).findings


def test_the_order_of_rows_and_columns_decides_nothing():
    table, _ = clusters(0.1)
    assert (
        judge(table).observed == judge(table.sample(frac=1, random_state=0).iloc[:, ::-1]).observed
    )


def test_a_wide_table_is_judged_on_its_most_related_columns(independent):
    table, wrong = clusters(0.1)
    verdict = judge(independent(len(table), 300).join(table))
    assert verdict.details["fitted_columns"] == 64
    assert verdict.findings[0].value == pytest.approx(wrong.mean(), rel=0.15)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda table: table.assign(y=table.x0), "continuous target"),
        (lambda table: table.assign(y="ant"), "no two classes"),
        (lambda table: table[["y"]].assign(x=1), "No column is a feature"),
    ],
)
def test_what_cannot_be_judged_is_noted_by_the_check_and_refused_elsewhere(change, reason):
    table = change(clusters(0.1)[0])
    assert reason in judge(table).not_assessed[0].reason
    with pytest.raises(fitgate.FitgateError, match=reason):
        fitgate.label_issues(table, "y")


@pytest.mark.parametrize("rows", [2, 3, 6, 30])
def test_a_tiny_table_flags_nothing(independent, rows):
    table = independent(rows, "abc", gaps=0.1).assign(y=np.arange(rows) == 0)
    issues = fitgate.label_issues(table, "y")
    assert issues.probability.between(0, 1).all() and not issues.flagged.any()


def test_cleaning_leaves_out_the_flagged_rows_on_the_record_and_spares_new_data():
    table, _ = clusters(0.1)
    table.loc[:4, "y"], table.loc[10:30, "x4"] = None, np.nan
    flagged = fitgate.label_issues(table, "y").flagged
    result = fitgate.fix(table, "y", **ONLY_CLEAN)
    assert result.data.index.equals(table.index[~flagged & table.y.notna()])
    assert result.changes.row.tolist() == list(table.index[flagged])
    assert result.changes.old.tolist() == table.y[flagged].tolist()
    (decision,) = [one for one in result.decisions if one.step == "clean_labels"]
    assert (decision.action, decision.count) == ("drop_rows", flagged.sum())
    assert "labels" not in [one.check for one in result.after.findings]
    assert len(result.recipe.transform(table)) == len(table)
    assert len(fitgate.fix(table, "y", track=False).data) == len(table) - 5


def test_cleaning_never_takes_most_of_a_class_on_thin_grounds(rng, independent):
    table = independent(2500, "abcd")
    table["y"] = 0.5 * table.a - 2 > rng.logistic(size=2500)
    assert fitgate.label_issues(table, "y").flagged[table.y].mean() > 0.5
    result = fitgate.fix(table, "y", **ONLY_CLEAN)
    assert result.data.y.sum() == table.y.sum()
    assert any("Kept all of class 'True'" in one.reason for one in result.decisions)


def test_cleaning_makes_no_leak_of_a_strong_column_and_excuses_no_real_one(rng, independent):
    table = independent(1500, "abc")
    table["y"] = (table.a > 0) ^ (rng.random(1500) < 0.1)
    result = fitgate.fix(table, "y", **ONLY_CLEAN)
    leaks = [(one.columns, one.severity) for one in result.after.findings if one.check == "leakage"]
    assert result.passed and leaks == [(("a",), "info")]
    assert not fitgate.fix(table.assign(copy=table.y), "y", **ONLY_CLEAN).passed


def test_cleaning_is_refused_where_it_cannot_apply():
    table, _ = clusters(0.1)
    with pytest.raises(fitgate.FitgateError, match="need a target"):
        fitgate.fix(table, **ONLY_CLEAN)
    with pytest.raises(fitgate.FitgateError, match="continuous target"):
        fitgate.fix(table, "x0", **ONLY_CLEAN)
    with pytest.raises(fitgate.FitgateError, match="cannot leave out rows"):
        fitgate.Repair(clean=["labels"]).fit(table.drop(columns="y"), table.y)
