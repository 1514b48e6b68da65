"""What a comparison with a reference names, and what it lets pass."""

import json

import numpy as np
import pandas as pd
import pytest

import fitgate
from tests.samples import ACTIVEMQ, check, fix, found


def customers(rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.normal(45, 12, rows)
    return pd.DataFrame(
        {
            "age": age,
            "income": (np.exp(age / 30 + rng.normal(0, 0.2, rows)) * 900).round(2),
            "savings": age + rng.normal(0, 6, rows),
            "price": rng.gamma(9, 3, rows).round(1),
            "celsius": rng.normal(12, 5, rows),
            "visits": rng.poisson(3, rows),
            "plan": rng.choice(["basic", "plus", "team"], rows, p=[0.6, 0.3, 0.1]),
            "paper": rng.choice(["yes", "no"], rows),
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "y": rng.random(rows) < 0.3,
        }
    )


@pytest.fixture(scope="module")
def trained():
    return check(customers(3000, 0), "y")


@pytest.fixture
def batch():
    return customers(600, 1).drop(columns="y")


def some(cells, share, value=np.nan):
    return cells.mask(np.arange(len(cells)) < share * len(cells), value)


def named(report):
    return [(f.code, *f.columns, f.severity) for f in found(report, "drift")]


@pytest.mark.parametrize(
    ("name", "change", "code", "severity", "words"),
    [
        ("price", lambda c: c * 100, "units", "critical", "times 100"),
        ("price", lambda c: c / 2.54, "units", "critical", "divided by 2.54"),
        ("celsius", lambda c: c * 1.8 + 32, "units", "critical", "times 1.8, plus 32"),
        ("price", lambda c: some(c, 0.9), "mostly_empty", "critical", "90% of rows, against 0%"),
        ("price", lambda c: 0.0, "constant", "critical", "is 0 in 100%"),
        ("plan", lambda c: "plus", "constant", "critical", "is 'plus' in 100%"),
        ("price", lambda c: "ask us", "kind", "critical", "should hold numbers"),
        ("joined", lambda c: np.arange(len(c)) / 7, "kind", "critical", "should hold dates"),
        ("paper", lambda c: np.arange(len(c)), "kind", "critical", "should hold flags"),
        ("plan", lambda c: c.str[:2], "new_levels", "critical", "100% of rows"),
        ("price", lambda c: some(c, 0.1), "gaps", "warning", "10% of rows"),
        ("price", lambda c: some(c, 0.1, -1), "stuck", "warning", "is -1 in 10%"),
        ("price", lambda c: c + 4, "location", "warning", "moved up"),
        ("celsius", lambda c: c - 2, "location", "warning", "moved down"),
        ("celsius", lambda c: (c - 12) * 1.5 + 12, "spread", "warning", "spread out"),
        ("plan", lambda c: some(c, 0.05, "free"), "new_levels", "warning", "'free'"),
        ("plan", lambda c: some(c, 0.2, "team"), "shares", "warning", "'team'"),
        ("paper", lambda c: some(c, 0.4, "yes"), "shares", "warning", "is 'yes'"),
        ("income", lambda c: c.to_numpy()[::-1], "relation", "warning", "with 'age'"),
        ("joined", lambda c: c + pd.Timedelta(days=900), "later_dates", "info", "later"),
        ("joined", lambda c: pd.Timestamp(0), "constant", "critical", "1970-01-01"),
    ],
)
def test_each_fault_is_named_alone(trained, batch, name, change, code, severity, words):
    report = check(batch.assign(**{name: change(batch[name])}), against=trained)
    assert named(report) == [(code, name, severity)]
    assert words in report.findings[0].seen and report.passed == (severity != "critical")


def test_absent_new_and_swapped_columns(trained, batch):
    changed = batch.rename(columns={"visits": "calls", "age": "price", "price": "age"})
    assert named(check(changed, against=trained)) == [
        ("absent_columns", "visits", "critical"),
        ("swapped", "age", "price", "critical"),
        ("new_columns", "calls", "info"),
    ]


@pytest.mark.parametrize("rows", [10, 50, 1000])
def test_sound_batches_seldom_alarm(trained, rows):
    reports = [check(customers(rows, seed), against=trained) for seed in range(1, 51)]
    assert sum(bool(report.findings) for report in reports) <= 1


def test_a_slight_shift_in_a_long_table_is_none():
    old, new = (pd.DataFrame({"x": np.random.default_rng(s).normal(size=200_000)}) for s in (0, 1))
    assert not check(new + 0.05, against=old).findings


def test_another_dtype_is_no_change(trained, batch):
    other = batch.astype({"price": "float32", "visits": str, "plan": "category", "joined": str})
    assert not check(other.assign(paper=batch["paper"] == "yes"), against=trained).findings


def test_a_rare_count_that_passed_for_a_flag_may_reach_two():
    old = pd.DataFrame({"fixes": [0] * 480 + [1] * 20})
    assert not check(pd.DataFrame({"fixes": [0] * 190 + [1] * 9 + [2]}), against=old).findings


def test_a_few_rows_say_that_their_values_were_not_compared(trained, batch):
    assert named(check(batch[:3], against=trained)) == [("thin_evidence", "warning")]


def test_the_balance_of_labels_is_judged_where_a_batch_has_them(trained):
    labelled = customers(600, 1)
    labelled["y"] = some(labelled["y"], 0.4, True)
    assert named(check(labelled, against=trained)) == [("shares", "y", "warning")]
    assert not check(labelled.assign(y=np.nan), "y", against=trained).passed
    assert not check(labelled.assign(y=np.nan), against=trained).findings


def test_a_batch_gets_the_comparison_alone_and_a_misspelt_target_is_refused(trained, batch):
    report = check(batch, "y", against=trained)
    assert [one.check for one in report.measurements] == ["drift"] and report.passed
    with pytest.raises(fitgate.FitgateError, match="no column 'Y'"):
        check(customers(100, 1), "Y", against=trained)


@pytest.mark.parametrize("as_report", [True, False])
def test_a_table_with_the_target_is_told_what_is_new_and_what_is_gone(as_report):
    old, new = customers(3000, 0), customers(500, 1)
    old["visits"], new["price"] = some(old["visits"], 0.2), new["y"] + new["price"] / 1000
    report = check(new, "y", against=check(old, "y") if as_report else old)
    assert ("leakage", ("price",)) in [(one.check, one.columns) for one in report.new_findings]
    assert [one.code for one in report.gone_findings] == ["too_many_gaps"]
    assert found(report, "correlation") and "correlation" not in str(report.new_findings)
    assert ("fewer_rows", "warning") in named(report)
    assert report.to_dict()["gone_findings"][0]["columns"] == ["visits"]
    assert "New findings" in report.to_html() and "gone" in repr(report)


def test_a_file_is_read_as_the_reference_was():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 360, 2000), "D")
    codes = rng.choice(["10", "20", "30", "x1"], 2000, p=[0.4, 0.3, 0.29, 0.01])
    table = pd.DataFrame({"day": days.strftime("%d/%m/%Y"), "code": codes})
    table.to_csv("old.csv", index=False)
    doubtful = table[(days.day <= 12) & (codes != "x1")][:60]
    doubtful.to_csv("new.csv", index=False)
    for new in ("new.csv", doubtful):
        report = check(new, against="old.csv")
        assert report.kinds == {"day": "date", "code": "category"} and not named(report)


def test_a_repair_breaks_only_on_columns_that_it_needs(batch):
    result = fix(
        customers(3000, 0).assign(twin=lambda t: t["price"]), "y", select="autospearman", lean=True
    )
    gone, kept = ("twin", "price") if "price" in result.data else ("price", "twin")
    batch = batch.assign(twin=batch["price"])
    assert check(batch.drop(columns=gone), against=result).passed
    assert not check(batch.drop(columns=kept), against=result).passed


def test_a_break_outlives_a_repair_unless_it_is_accepted(trained):
    table = customers(2000, 1).assign(price=lambda t: t["price"] * 100)
    assert named(fix(table, "y", against=trained).after) == [("units", "price", "critical")]
    assert fix(table, "y", against=trained, accept=["drift:price"]).passed


def test_activemq_s_next_release(example_data):
    old, new = (example_data / f"activemq-{version}.csv" for version in ("5.0.0", "5.1.0"))
    reference = check(old, "RealBug", **ACTIVEMQ)
    changed = {
        name for one in found(check(new, against=reference), "drift") for name in one.columns
    }
    assert "OWN_COMMIT" in changed and len(changed) <= 10
    assert len(json.dumps(reference.summary.to_dict())) < 30_000


def test_a_summary_holds_nothing_that_few_rows_share():
    table = customers(150, 0).assign(
        salary=np.random.default_rng(0).integers(30_000, 90_000, 150),
        phone=np.arange(150) + 555_010_000,
        note="secret",
    )
    table.loc[:3, "plan"] = "bespoke"
    stored = check(table, "y", ids=["phone"], ignore=["note"]).summary.to_dict()
    columns, text = {one["name"]: one for one in stored["columns"]}, json.dumps(stored)
    assert "bespoke" not in text and "secret" not in text and "55501" not in text
    assert stored["others"] == {"phone": "id", "note": "ignored"}
    for name in ("salary", "age", "income"):
        assert len(columns[name]["cuts"]) > 12 and not table[name].isin(columns[name]["cuts"]).any()
    assert json.dumps(fitgate.Summary.from_dict(json.loads(text)).to_dict()) == text


def test_a_level_that_few_rows_of_a_batch_share_is_not_quoted(trained, batch):
    batch.loc[:3, "plan"] = "bespoke"
    report = check(batch[:40], against=trained)
    assert named(report) == [("new_levels", "plan", "warning")]
    assert "bespoke" not in json.dumps(report.to_dict()) + report.to_html()


def test_the_page_draws_the_reference_beside_the_batch(trained, batch):
    report = check(batch.assign(plan=some(batch["plan"], 0.5, "team")), against=trained)
    shares = {label: now for label, _, now in report.measurements[0].details["shares"]["plan"]}
    expected = (300 + (batch["plan"][300:] == "team").sum()) / 600
    assert shares["'team'"] == pytest.approx(expected, abs=1e-4)
    assert f"→ {expected:.1%}" in report.to_html()


def test_shared_rows_and_ids_are_found():
    old = customers(1000, 0).assign(key=[f"k{row}" for row in range(1000)])
    fresh = customers(300, 1).assign(key=[f"k{row}" for row in range(950, 1250)])
    new = pd.concat([fresh, old[:100].assign(key=[f"n{row}" for row in range(100)])])
    rows, ids = found(check(new, against=old, ids=["key"]), "overlap")
    assert rows.code == "shared_rows" and rows.cases["row"].tolist() == list(range(300, 400))
    assert ids.columns == ("key",) and ids.cases["row"].tolist() == list(range(50))


def test_rows_that_coincide_by_chance_and_row_numbers_are_no_overlap():
    old, new = (customers(800, s)[["visits", "plan", "paper"]].reset_index() for s in (0, 1))
    report = check(new, against=old)
    assert not report.findings and report.measurements[-1].details["shared_rows"] > 700
